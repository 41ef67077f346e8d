//! Reading and writing modules.

use std::{
    borrow::Cow,
    ffi::{CString, c_char},
    ptr,
};

use encoding_rs::Encoding;
use inkwell::{context::Context, module::Module};
use llvm_sys::prelude::*;

use super::{c_string, machine::Machine, take_message};

unsafe extern "C" {
    fn lanepack_parse_text(
        context: LLVMContextRef,
        text: *const u8,
        length: usize,
        name: *const c_char,
        default_triple: *const c_char,
        place: &mut [u32; 2],
        error: &mut *mut c_char,
    ) -> LLVMModuleRef;
    fn lanepack_parse_bitcode(
        context: LLVMContextRef,
        bytes: *const u8,
        length: usize,
        name: *const c_char,
        default_triple: *const c_char,
        error: &mut *mut c_char,
    ) -> LLVMModuleRef;
    fn lanepack_verify(module: LLVMModuleRef, forgive_debug_info: bool) -> *mut c_char;
}

/// Plain bitcode, and bitcode in Apple's wrapper.
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];

/// The verifier reports every consequence of a fault; the first lines name the fault.
const VERIFIER_LINES: usize = 4;

/// Source lines longer than this are not quoted in a syntax error.
const LONGEST_QUOTE: usize = 200;

/// Parses and verifies text or bitcode. `name` stands in messages. A missing triple stays missing.
///
/// LLVM can crash on damaged bitcode: see [`super::crash`].
pub fn parse<'context>(context: &'context Context, bytes: &[u8], name: &str) -> Result<Module<'context>, String> {
    parse_with_default_triple(context, bytes, name, "")
}

/// Parses like [`parse`], and then [stamps](Machine::stamp) the module.
pub fn parse_for<'context>(
    context: &'context Context,
    bytes: &[u8],
    name: &str,
    machine: &Machine,
) -> Result<Module<'context>, String> {
    let module = parse_with_default_triple(context, bytes, name, &machine.default_triple()?)?;
    machine.stamp((&module).into()).map_err(|problem| format!("{name}: {problem}"))?;
    Ok(module)
}

fn parse_with_default_triple<'context>(
    context: &'context Context,
    bytes: &[u8],
    name: &str,
    triple: &str,
) -> Result<Module<'context>, String> {
    super::register_targets();
    // A file may be cut off within the magic number too.
    let is_bitcode =
        !bytes.is_empty() && BITCODE_MAGIC.iter().any(|magic| magic.iter().zip(bytes).all(|(a, b)| a == b));
    let parse = if is_bitcode { parse_bitcode } else { parse_text };
    let module = unsafe { Module::new(parse(context, bytes, name, c_string(triple))?) };
    run_verifier((&module).into(), true).map_err(|problem| format!("{name}: invalid IR: {problem}"))?;
    Ok(module)
}

fn parse_bitcode(context: &Context, bytes: &[u8], name: &str, triple: CString) -> Result<LLVMModuleRef, String> {
    let mut error = ptr::null_mut();
    let (c_name, start) = (c_string(name), bytes.as_ptr());
    let module = unsafe {
        lanepack_parse_bitcode(context.raw(), start, bytes.len(), c_name.as_ptr(), triple.as_ptr(), &mut error)
    };
    if module.is_null() {
        let cause = unsafe { take_message(error) };
        return Err(format!("{name}: the bitcode is cut off, damaged or newer than LLVM 22: {cause}"));
    }
    Ok(module)
}

fn parse_text(context: &Context, bytes: &[u8], name: &str, triple: CString) -> Result<LLVMModuleRef, String> {
    let mut text = clean_text(bytes);
    let length = text.len();
    text.push(0);
    let (c_name, mut place, mut error) = (c_string(name), [0; 2], ptr::null_mut());
    let module = unsafe {
        lanepack_parse_text(
            context.raw(),
            text.as_ptr(),
            length,
            c_name.as_ptr(),
            triple.as_ptr(),
            &mut place,
            &mut error,
        )
    };
    if module.is_null() {
        return Err(syntax_error(name, &text[..length], place, &unsafe { take_message(error) }));
    }
    Ok(module)
}

/// Drops what editors add: a byte-order mark, the encoding that it names, and carriage returns at line ends.
pub fn clean_text(bytes: &[u8]) -> Vec<u8> {
    // With no mark the bytes stay as they are, since IR's strings need not be UTF-8.
    let decoded = match Encoding::for_bom(bytes) {
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => Cow::from(&bytes[mark..]),
        Some((encoding, _)) => encoding.decode_with_bom_removal(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    };
    let lines = decoded.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    lines.collect::<Vec<_>>().join(&b'\n')
}

fn syntax_error(name: &str, text: &[u8], [line, column]: [u32; 2], problem: &str) -> String {
    if text.contains(&0) {
        return format!("{name}: holds binary data that is neither LLVM bitcode nor text in UTF-8");
    }
    let Some(index) = line.checked_sub(1) else { return format!("{name}: {problem}") };
    let source = text.split(|&byte| byte == b'\n').nth(index as usize).unwrap_or_default();
    let mut message = format!("{name}:{line}:{column}: {problem}");
    let (before, after) = source.split_at(source.len().min(column.saturating_sub(1) as usize));
    let [before, after] = [before, after].map(String::from_utf8_lossy);
    // A no-break space or a colour code, pasted from a page or a terminal, does not show in the quote.
    if let Some(found) = after.chars().next().filter(|found| !found.is_ascii_graphic() && !found.is_ascii_whitespace())
    {
        message += &format!(", but found the character U+{:04X}", u32::from(found));
    }
    if !source.is_empty() && source.len() <= LONGEST_QUOTE {
        let quote = format!("{before}{after}").replace(char::is_control, " ");
        message += &format!("\n{quote}\n{}^", " ".repeat(before.chars().count()));
    }
    message
}

/// Verifies a module that inkwell owns.
pub fn verify(module: &Module) -> Result<(), String> {
    super::Module::from(module).verify()
}

impl super::Module<'_> {
    /// Runs LLVM's verifier, on debug info too.
    pub fn verify(self) -> Result<(), String> {
        run_verifier(self, false)
    }
}

fn run_verifier(module: super::Module, forgive_debug_info: bool) -> Result<(), String> {
    let problems = unsafe { lanepack_verify(module.0, forgive_debug_info) };
    if problems.is_null() {
        return Ok(());
    }
    Err(unsafe { take_message(problems) }.lines().take(VERIFIER_LINES).collect::<Vec<_>>().join("\n"))
}

pub fn to_text(module: &Module) -> Vec<u8> {
    module.print_to_string().to_bytes().to_vec()
}

pub fn to_bitcode(module: &Module) -> Vec<u8> {
    unsafe { super::take_buffer(llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(module.as_mut_ptr())) }
}

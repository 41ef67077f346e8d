//! Refusing a host that is built on another major version of LLVM.
//!
//! The host's own check looks only at the version of the plugin interface, which spans several of LLVM's. And it comes
//! too late: before LLVM 22 the host leaves no room for all of the answer.

use std::{
    ffi::{CStr, c_uint, c_void},
    io::{self, Write},
    mem, process,
};

const SUPPORTED: c_uint = 22;

pub fn refuse_other_versions() {
    let found = match major_version() {
        Some(SUPPORTED) => return,
        Some(major) => format!("LLVM {major}"),
        None => "an LLVM older than 16".to_owned(),
    };
    writeln!(
        io::stderr(),
        "error: the lanepack plugin is for LLVM {SUPPORTED}, but this program uses {found}. Use clang-{SUPPORTED}, \
         opt-{SUPPORTED} or ld.lld-{SUPPORTED}, or pass its IR through `lanepack lower`."
    )
    .ok();
    process::exit(1);
}

/// `None` if the host's LLVM has no `LLVMGetVersion`. A host that exports none of LLVM's C API passes for supported.
fn major_version() -> Option<c_uint> {
    // A search of the whole process meets the host's LLVM before the one that the plugin brought along.
    let (_, host_llvm) = find(c"LLVMContextCreate")?;
    let (function, _) = find(c"LLVMGetVersion").filter(|&(_, library)| library == host_llvm)?;
    let [mut major, mut minor, mut patch] = [0; 3];
    type GetVersion = extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint);
    (unsafe { mem::transmute::<*mut c_void, GetVersion>(function) })(&mut major, &mut minor, &mut patch);
    Some(major)
}

/// The address of a symbol, and that of the program or library which holds it.
fn find(name: &CStr) -> Option<(*mut c_void, *mut c_void)> {
    unsafe {
        let (address, mut place) = (libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()), mem::zeroed());
        (libc::dladdr(address, &mut place) != 0).then_some((address, place.dli_fbase))
    }
}

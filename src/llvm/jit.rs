//! Running generated code in this process.
//!
//! Such code can do anything, so only a child process that exists to run it may use this.

use std::{ffi::c_void, marker::PhantomData, ops::Range, ptr};

use llvm_sys::{
    core::LLVMCreateMemoryBufferWithMemoryRangeCopy,
    error::LLVMErrorRef,
    orc2::{lljit::*, *},
};
use region::{Allocation, Protection};

use super::{c_string, harness::check};

/// An object file, linked against this process.
pub struct Jit {
    raw: LLVMOrcLLJITRef,
    /// What the linker said. Its address is registered with ORC.
    complaint: Box<Option<String>>,
}

/// A function of a [`Jit`] that takes one pointer.
#[derive(Clone, Copy)]
pub struct Entry<'jit>(unsafe extern "C" fn(*mut u8), PhantomData<&'jit Jit>);

impl Jit {
    pub fn load(object: &[u8]) -> Result<Jit, String> {
        extern "C" fn hear(complaint: *mut c_void, error: LLVMErrorRef) {
            unsafe { *complaint.cast::<Option<String>>() = check(error).err() }
        }
        super::register_targets();
        let mut raw = ptr::null_mut();
        unsafe {
            check(LLVMOrcCreateLLJIT(&mut raw, ptr::null_mut()))?;
            let mut jit = Jit { raw, complaint: Box::default() };
            let session = LLVMOrcLLJITGetExecutionSession(raw);
            LLVMOrcExecutionSessionSetErrorReporter(session, hear, (&raw mut *jit.complaint).cast());
            let file = LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"".as_ptr());
            check(LLVMOrcLLJITAddObjectFile(raw, LLVMOrcLLJITGetMainJITDylib(raw), file))?;
            Ok(jit)
        }
    }

    /// The first call links the object.
    pub fn entry(&self, name: &str) -> Result<Entry<'_>, String> {
        let mut address = 0;
        unsafe {
            check(LLVMOrcLLJITLookup(self.raw, &mut address, c_string(name).as_ptr()))
                .map_err(|consequence| (*self.complaint).clone().unwrap_or(consequence))?;
            Ok(Entry(std::mem::transmute::<usize, unsafe extern "C" fn(*mut u8)>(address as usize), PhantomData))
        }
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        unsafe { check(LLVMOrcDisposeLLJIT(self.raw)).ok() };
    }
}

impl Entry<'_> {
    /// Calls the function `times` times with the start of `memory`.
    pub fn call(self, memory: &mut Slots, times: u64) {
        let start = memory.pages.as_mut_ptr();
        for _ in 0..times {
            unsafe { (self.0)(start) }
        }
    }
}

/// Runs of whole pages, each followed by a page on which any access faults.
pub struct Slots {
    pages: Allocation,
    slots: Vec<Range<usize>>,
}

impl Slots {
    /// Makes a slot of at least each size.
    pub fn new(sizes: impl IntoIterator<Item = usize>) -> Result<Slots, region::Error> {
        let (page, mut end) = (region::page::size(), 0);
        let place = |size: usize| {
            let slot = end..end + size.max(1).next_multiple_of(page);
            end = slot.end + page;
            slot
        };
        let slots: Vec<_> = sizes.into_iter().map(place).collect();
        let pages = region::alloc(end, Protection::READ_WRITE)?;
        for slot in &slots {
            unsafe { region::protect(pages.as_ptr::<u8>().add(slot.end), page, Protection::NONE)? };
        }
        Ok(Slots { pages, slots })
    }

    /// A slot's distance from the start of the first, and its bytes.
    pub fn slot(&mut self, index: usize) -> (usize, &mut [u8]) {
        let Range { start, end } = self.slots[index];
        (start, unsafe { std::slice::from_raw_parts_mut(self.pages.as_mut_ptr::<u8>().add(start), end - start) })
    }
}

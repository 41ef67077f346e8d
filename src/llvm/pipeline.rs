//! LLVM's pipelines: the points at which they call lanepack, and the passes that lanepack borrows from them.

use std::{
    borrow::Cow,
    ffi::{CStr, c_char, c_void},
    panic::{self, AssertUnwindSafe},
};

use llvm_sys::{LLVMAttributeFunctionIndex, core::*, prelude::*};

use super::{Function, Module};

unsafe extern "C" {
    fn lanepack_register_passes(builder: *mut c_void, hook: RawHook);
    fn lanepack_optimize(module: LLVMModuleRef, hook: RawHook);
    fn lanepack_run_passes(function: LLVMValueRef, pipeline: *const c_char, needs_costs: bool);
}

/// A point in a pipeline.
pub enum Stage<'m> {
    /// Before any pass of LLVM's, at every optimization level.
    Start(Module<'m>),
    /// After each of several runs of InstCombine, the first of which precede the unroller.
    Peephole(Function<'m>),
    /// After inlining, and before the loop and SLP vectorizers.
    BeforeVectorizers(Function<'m>),
    /// After the optimizer, or wherever a user names the pass.
    End {
        module: Module<'m>,
        /// Whether the pipeline is one that unrolls loops.
        unrolls: bool,
        /// The value of `-lanepack-options`.
        flag: String,
        /// What stands between the brackets of `lanepack<...>`.
        parameters: String,
    },
}

/// What a host's pipelines call at each stage. It tells whether it changed the IR.
pub type Hook = for<'m> fn(Stage<'m>) -> bool;

/// Puts a hook in the pipelines that a host will build.
///
/// # Safety
///
/// `builder` points to an `llvm::PassBuilder`.
pub unsafe fn register(builder: *mut c_void, hook: &'static Hook) {
    extern "C" fn relay(state: *mut c_void, visit: &Visit) -> Outcome {
        visit.answer(unsafe { *state.cast::<Hook>() })
    }
    unsafe { lanepack_register_passes(builder, RawHook { state: std::ptr::from_ref(hook).cast_mut().cast(), relay }) }
}

impl<'m> Module<'m> {
    /// Runs the pipeline of `clang -O2`, with `hook` where the plugin would be.
    pub fn optimize<F: FnMut(Stage<'m>) -> bool>(self, mut hook: F) {
        extern "C" fn relay<'m, F: FnMut(Stage<'m>) -> bool>(state: *mut c_void, visit: &Visit) -> Outcome {
            visit.answer(unsafe { &mut *state.cast::<F>() })
        }
        super::register_targets();
        unsafe { lanepack_optimize(self.0, RawHook { state: (&raw mut hook).cast(), relay: relay::<F> }) }
    }
}

/// The passes of LLVM's that lanepack runs on a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Turns stack slots into values.
    PromoteSlots,
    /// Moves each loop's test to its end.
    RotateLoops,
    /// Gives each loop a preheader, one latch, and exits of its own, with a phi for each value that leaves it.
    SimplifyLoops,
    /// Unrolls loops as the function's CPU likes. It does nothing where that is unknown.
    Unroll,
}

impl Function<'_> {
    /// Whether the function lacks `optnone`.
    pub fn is_optimized(self) -> bool {
        !self.has_flag("optnone")
    }

    pub fn is_optimized_for_size(self) -> bool {
        self.has_flag("optsize") || self.has_flag("minsize")
    }

    /// Whether the function has `noimplicitfloat`: vector registers work, but only its own code may ask for them.
    pub fn forbids_new_vectors(self) -> bool {
        self.has_flag("noimplicitfloat")
    }

    fn has_flag(self, name: &str) -> bool {
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
            !LLVMGetEnumAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, kind).is_null()
        }
    }

    /// Runs a pass, which may erase any instruction or block.
    pub fn run(self, pass: Pass) {
        let pipeline = match pass {
            Pass::PromoteSlots => c"sroa<preserve-cfg>",
            Pass::RotateLoops => c"loop(loop-rotate)",
            Pass::SimplifyLoops => c"loop-simplify,lcssa",
            Pass::Unroll => c"loop-unroll<O2>",
        };
        super::register_targets();
        unsafe { lanepack_run_passes(self.0, pipeline.as_ptr(), pass == Pass::Unroll) }
    }
}

#[repr(C)]
struct RawHook {
    state: *mut c_void,
    relay: extern "C" fn(*mut c_void, &Visit) -> Outcome,
}

#[repr(u8)]
#[expect(dead_code, reason = "the shim makes these")]
enum Point {
    Start,
    Peephole,
    BeforeVectorizers,
    End,
}

#[repr(u8)]
enum Outcome {
    Unchanged,
    Changed,
    /// The hook panicked, on which the shim stops the process.
    Failed,
}

#[repr(C)]
struct Visit {
    point: Point,
    unrolls: bool,
    module: LLVMModuleRef,
    function: LLVMValueRef,
    flag: *const c_char,
    parameters: *const c_char,
}

impl Visit {
    fn answer<'m>(&self, hook: impl FnOnce(Stage<'m>) -> bool) -> Outcome {
        let text = |text: *const c_char| Cow::into_owned(unsafe { CStr::from_ptr(text) }.to_string_lossy());
        let module = Module::new(self.module);
        let stage = match self.point {
            Point::Start => Stage::Start(module),
            Point::Peephole => Stage::Peephole(Function::new(self.function)),
            Point::BeforeVectorizers => Stage::BeforeVectorizers(Function::new(self.function)),
            Point::End => {
                Stage::End { module, unrolls: self.unrolls, flag: text(self.flag), parameters: text(self.parameters) }
            }
        };
        match panic::catch_unwind(AssertUnwindSafe(|| hook(stage))) {
            Ok(false) => Outcome::Unchanged,
            Ok(true) => Outcome::Changed,
            Err(_) => Outcome::Failed,
        }
    }
}

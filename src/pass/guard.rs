//! Turns a bug in the pass into one message that names the function: a panic, or IR that LLVM's verifier rejects.

use std::{
    any::Any,
    fmt,
    panic::{self, AssertUnwindSafe},
};

use rustc_hash::FxHashSet;

use crate::llvm::{Function, Module, pipeline::Stage};

/// What every internal error ends with.
pub const HOW_TO_REPORT: &str = "This is a bug in lanepack. Please report it to lanepack's maintainers, with this \
    message, the command line and the input (for C or C++, the output of `clang -E`).";

/// A bug in the pass. The module is half rewritten, and must not be used.
#[derive(Debug)]
pub struct Bug {
    /// `None` for work on the module as a whole.
    function: Option<String>,
    cause: String,
}

impl Bug {
    fn from_panic(payload: Box<dyn Any + Send>) -> Bug {
        payload.downcast().map(|bug| *bug).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            Bug { function: None, cause: text.unwrap_or("a panic").to_owned() }
        })
    }

    /// `problem` is what the verifier says of the function's module.
    fn invalid(function: Function, problem: &str) -> Bug {
        let name = function.name();
        let problem = problem.strip_prefix(&format!("in @{name}: ")).unwrap_or(problem);
        Bug { cause: format!("the lowered function is invalid: {problem}"), function: Some(name) }
    }

    /// Unwinds to [`catch`]. Unlike a panic, this prints nothing.
    fn raise(self) -> ! {
        panic::resume_unwind(Box::new(self))
    }
}

impl fmt::Display for Bug {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(function) = &self.function {
            write!(formatter, "in @{function}: ")?;
        }
        formatter.write_str(&self.cause)
    }
}

/// Runs `work`, which may run the pass.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Bug> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(Bug::from_panic)
}

/// Runs `work`, and blames a panic in it on `function`.
pub fn within<T>(function: Function, work: impl FnOnce() -> T) -> T {
    // The work may erase the function.
    let name = function.name();
    catch(work).unwrap_or_else(|bug| Bug { function: bug.function.or(Some(name)), ..bug }.raise())
}

/// Does the work of one stage in a pipeline of LLVM's. No unwinding crosses that, so a bug becomes an error of the
/// host's here, before the pipeline is stopped.
pub fn at_stage<'m>(stage: Stage<'m>, work: impl FnOnce(Stage<'m>) -> bool) -> bool {
    let (module, function) = match stage {
        Stage::Start(module) | Stage::End { module, .. } => (module, None),
        Stage::Peephole(function) | Stage::BeforeVectorizers(function) => (function.module(), Some(function)),
    };
    let checked_work = || {
        let Some(function) = function else { return work(stage) };
        let changed = within(function, || work(stage));
        if changed && !function.is_valid() {
            Bug::invalid(function, &module.verify().err().unwrap_or_default()).raise();
        }
        changed
    };
    catch(checked_work).unwrap_or_else(|bug| {
        module.context().emit_error(&format!("lanepack: internal error: {bug}\n{HOW_TO_REPORT}"));
        bug.raise()
    })
}

/// The functions that the pass has changed.
#[derive(Default)]
pub struct Edits<'m> {
    changed: FxHashSet<Function<'m>>,
}

impl<'m> Edits<'m> {
    /// Runs an edit of one function, which tells whether it changed anything, and gives that answer.
    pub fn apply(&mut self, function: Function<'m>, edit: impl FnOnce() -> bool) -> bool {
        let changed = within(function, edit);
        if changed {
            self.changed.insert(function);
        }
        changed
    }

    /// Notes functions that were changed together.
    pub fn note(&mut self, functions: &[Function<'m>]) {
        self.changed.extend(functions);
    }

    /// Raises a [`Bug`] if a changed function is invalid. A fault that the host left in another is not ours to report.
    pub fn verify(&self, module: Module<'m>) {
        // Verifying a function walks all the debug info that it can reach, so one walk of the module comes first.
        if self.changed.is_empty() {
            return;
        }
        let Err(problem) = module.verify() else { return };
        if let Some(broken) = module.functions().find(|found| self.changed.contains(found) && !found.is_valid()) {
            Bug::invalid(broken, &problem).raise();
        }
    }
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use super::*;
    use crate::llvm::{Value, io};

    /// The bug that an edit of `@f`, given its three instructions, ends in.
    fn bug_of(edit: impl for<'m> FnOnce([Value<'m>; 3])) -> Option<String> {
        let context = Context::create();
        let ir = "define i8 @f(i8 %a) { %b = add i8 %a, 1  %c = mul i8 %b, %b  ret i8 %c }";
        let owned = io::parse(&context, ir.as_bytes(), "test").unwrap();
        let (module, mut edits) = (Module::from(&owned), Edits::default());
        let function = module.functions().next().unwrap();
        let outcome = catch(|| {
            edits.apply(function, || {
                edit(function.instructions().collect::<Vec<_>>().try_into().unwrap());
                true
            });
            edits.verify(module);
        });
        outcome.err().map(|bug| bug.to_string())
    }

    #[test]
    fn a_panic_names_the_function() {
        assert_eq!(bug_of(|_| panic!("no plan")).unwrap(), "in @f: no plan");
    }

    #[test]
    fn invalid_ir_names_the_function() {
        let bug = bug_of(|[add, mul, _]| add.set_operand(0, mul)).unwrap();
        assert!(bug.starts_with("in @f: the lowered function is invalid: Instruction does not dominate"), "{bug}");
    }

    #[test]
    fn only_what_is_unused_may_be_erased() {
        let bug = bug_of(|[add, ..]| add.erase()).unwrap();
        assert_eq!(bug, "in @f: cannot erase `%b = add i8 %a, 1`, which `%c = mul i8 %b, %b` still uses");
        assert!(bug_of(|[add, mul, _]| Value::erase_together(&[add, mul])).unwrap().contains("`ret i8 %c` still"));
        let bypass = bug_of(|[add, mul, ret]| {
            ret.set_operand(0, add.operand(0));
            Value::erase_together(&[add, mul]);
        });
        assert_eq!(bypass, None);
    }
}

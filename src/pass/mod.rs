//! The module pass.

mod prepare;
pub mod report;
pub mod scalars;

use crate::llvm::Module;
pub use report::Report;

/// What a user may choose about the pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Computes on packed fields even where the cost model would keep one lane in each element.
    pub force_pack: bool,
    /// Whether odd-width scalars are widened too; `None` means on for SPIR-V alone.
    pub scalars: Option<bool>,
}

/// Lowers every function of a module that passes LLVM's verifier.
pub fn run(module: Module, options: Options) -> Report {
    let mut changed = prepare::run(module);
    if options.scalars.unwrap_or_else(|| module.triple().starts_with("spir")) {
        for function in module.functions().collect::<Vec<_>>() {
            changed |= scalars::run(function);
        }
    }
    Report { changed, ..Report::default() }
}

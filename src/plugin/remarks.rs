//! The pass's report, told to the host as remarks.

use crate::{
    llvm::{
        Module,
        remark::{Remark, WORDS},
    },
    pass::Report,
};

pub fn emit(module: Module, report: &Report) {
    if !module.context().wants_remarks() {
        return;
    }
    for outcome in &report.functions {
        let function = outcome.function;
        for lowered in &outcome.lowered {
            let parts = &[
                (WORDS, "lowered "),
                ("Operation", &*lowered.operation),
                (WORDS, " on "),
                ("Shape", &lowered.shape),
                (WORDS, " (form: "),
                ("Form", &lowered.form),
                (WORDS, ", recipe: "),
                ("Recipe", &lowered.recipe),
                (WORDS, ")"),
            ];
            Remark { missed: false, name: "Lowered", location: lowered.location.as_ref(), parts }.emit(function);
        }
        for missed in &outcome.missed {
            let parts = &[
                (WORDS, "left narrow: "),
                ("Instruction", &*missed.instruction),
                (WORDS, ": "),
                ("Reason", &missed.reason),
            ];
            Remark { missed: true, name: "LeftNarrow", location: missed.location.as_ref(), parts }.emit(function);
        }
        for slow in &outcome.slow {
            let parts = &[
                ("Kind", slow.kind.heading()),
                (WORDS, ": "),
                ("Reason", slow.reason),
                (WORDS, "; "),
                ("Advice", slow.advice),
            ];
            Remark { missed: true, name: "Slow", location: slow.location.as_ref(), parts }.emit(function);
        }
    }
}

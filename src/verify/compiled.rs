//! The real thing: the pass's output for each operation, compiled and run on every combination of operands.

use anyhow::Result;

use super::{Failure, Subject};
use crate::{
    diff::{job::Outcome, pairs, run::platform},
    lane::{Op, Shape},
};

/// One operation as a function of IR.
pub struct Kernel {
    name: String,
    text: String,
}

impl Kernel {
    /// `None` unless the operation is a lane-wise one of LLVM's, on narrow lanes.
    pub fn new(subject: Subject, width: u32) -> Option<Kernel> {
        // The widest carrier; or, where there are many cases, just more lanes than an integer holds.
        let shape = Shape::new(if width <= 4 { 512 / width.next_power_of_two() } else { 9 }, width);
        let byte = shape.with_width(8);
        let (operands, result, body) = match subject {
            _ if !shape.is_narrow() => return None,
            Subject::Lanes(op) => {
                let operands = (0..op.arity()).map(|index| shape.with_width(op.operand_width(index, width))).collect();
                (operands, shape.with_width(op.result_width(width)), lanewise(op, shape))
            }
            Subject::Extend(_) => (vec![shape], byte, format!("%r = {subject} {shape} %a to {byte}")),
            Subject::Truncate => (vec![byte], shape, format!("%r = trunc {byte} %a to {shape}")),
            _ => return None,
        };
        let parameters: Vec<String> =
            operands.iter().zip('a'..).map(|(shape, name)| format!("{shape} %{name}")).collect();
        let name = format!("{subject}.i{width}");
        let text = format!("define {result} @{name}({}) {{\n  {body}\n  ret {result} %r\n}}\n", parameters.join(", "));
        Some(Kernel { name, text })
    }
}

/// Instructions that compute `%r`.
fn lanewise(op: Op, shape: Shape) -> String {
    let (ty, wide) = (shape, shape.with_width(8));
    let call = |arguments: String| format!("%r = call {ty} @llvm.{op}({arguments})");
    let widened = |steps: String| {
        format!("%x = zext {ty} %a to {wide}\n  %y = zext {ty} %b to {wide}\n  {steps}\n  %r = trunc {wide} %z to {ty}")
    };
    let halved = format!("%z = lshr {wide} %sum, splat (i8 1)");
    match op {
        Op::Compare(_) => format!("%r = {} {ty} %a, %b", op.to_string().replace('.', " ")),
        Op::Select => format!("%r = select {} %a, {ty} %b, {ty} %c", shape.with_width(1)),
        Op::Abs | Op::Ctlz | Op::Cttz => call(format!("{ty} %a, i1 false")),
        Op::AverageDown => widened(format!("%sum = add {wide} %x, %y\n  {halved}")),
        Op::AverageUp => widened(format!("%s = add {wide} %x, %y\n  %sum = add {wide} %s, splat (i8 1)\n  {halved}")),
        Op::Distance => widened(format!("%d = sub {wide} %x, %y\n  %z = call {wide} @llvm.abs({wide} %d, i1 false)")),
        _ if op.is_bitwise() || op.is_shift() || op.is_division() || matches!(op, Op::Add | Op::Sub | Op::Mul) => {
            format!("%r = {op} {ty} %a, %b")
        }
        _ => call(('a'..).take(op.arity()).map(|name| format!("{ty} %{name}")).collect::<Vec<_>>().join(", ")),
    }
}

/// What the runs showed.
#[derive(Default)]
pub struct Runs {
    pub cpus: Vec<&'static str>,
    pub functions: usize,
    /// Lanes that were compared, in all builds together.
    pub lanes: u64,
    pub failures: Vec<Failure>,
}

/// `progress` hears how many more kernels are done.
pub fn check(kernels: &[Kernel], progress: impl Fn(usize) + Sync) -> Result<Runs> {
    let mut runs = Runs { cpus: platform::host_levels(), functions: kernels.len(), ..Runs::default() };
    let module: String = kernels.iter().map(|kernel| kernel.text.as_str()).collect();
    let mut failed = None;
    for pairs::Checked { function, flags, outcome } in pairs::check_every_pair(&module, progress)? {
        let detail = match outcome {
            Outcome::Agrees(tally) => {
                runs.lanes += tally.compared;
                continue;
            }
            Outcome::Skipped(reason) => reason,
            Outcome::Failed(failure) => format!("{}\n{}", failure.kind, failure.detail),
        };
        // The first build that fails is enough for one kernel.
        if failed.replace(function.clone()).as_ref() != Some(&function) {
            let text = kernels.iter().find(|kernel| kernel.name == function).map_or("", |kernel| &kernel.text);
            let detail = format!("{}\n`lanepack diff {flags}` repeats it, on:\n{text}", detail.trim_end());
            runs.failures.push(Failure { title: format!("the compiled code of @{function} fails"), detail });
        }
    }
    Ok(runs)
}

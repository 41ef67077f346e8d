//! `lanepack explain`: how one operation is done, step by step.

use anyhow::{Result, bail};
use clap::{Args, value_parser};
use inkwell::context::Context;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Outcome, Verdict, files, flags::TargetFlags, verify};
use crate::{
    lane::{NARROW_WIDTHS, Shape, ones},
    llvm::Module,
    pass::{self, Catalogs, Preview},
    recipe::{Fact, Form, Job, Operand, Task},
    target::Target,
    verify::{
        Subject,
        claim::Claim,
        listing::{self, View},
        trial::{self, Bytes},
    },
};

const EXAMPLES: &str = "\
Examples:
  lanepack explain add --width 4
  lanepack explain icmp.slt --width 2 --cpu x86-64-v3
  lanepack explain mul --width 3 --target aarch64 --cpu neoverse-v2";

/// How many of each word's low bits are shown.
const SHOWN_BITS: u32 = 32;

/// Show how an operation is lowered: its steps on example bits, and its cost beside the alternatives
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A lane-wise operation such as add or icmp.slt, a reduction such as reduce.umax, or zext, sext or trunc
    op: String,

    /// The bits in a lane
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(i64::from(*NARROW_WIDTHS.start())..=i64::from(*NARROW_WIDTHS.end())))]
    width: u32,

    #[command(flatten)]
    target: TargetFlags,
}

pub fn run(arguments: Arguments) -> Outcome {
    let subject = match verify::subjects(&arguments.op)?[..] {
        [subject] => subject,
        ref family => bail!("'{}' is a family of operations; name one, such as {}", arguments.op, family[0]),
    };
    let context = Context::create();
    let stub = files::parse_module(&context, b"define void @f() { ret void }", "explain", &arguments.target.machine())?;
    let module = Module::from(&stub);
    let catalog = Catalogs::default().of(module.functions().next().expect("it defines one"));

    let task = task(subject, arguments.width, catalog.target)?;
    let preview = pass::preview(&task, &catalog);
    let forms: Vec<Form> = task.operands.iter().map(|operand| Form::natural(operand.shape)).collect();
    let claim = Claim::new(&task, &forms, &preview.outputs.iter().map(|&id| preview.carriers.word(id)).collect());

    let (shape, cpu) = (task.operands[task.operands.len() - 1].shape, arguments.target.cpu.as_deref());
    let machine = format!("{} for {}", module.triple(), cpu.unwrap_or("its baseline CPU"));
    let mut text = format!("{subject} of {shape} to {}, from memory to memory, on {machine}\n\n", task.result);
    for (job, recipe) in &preview.chosen {
        text += &format!("The recipe {} does {job}.\n", recipe.name);
    }
    files::print(text + &example(&claim, arguments.width) + &costs(&preview))?;
    Ok(Verdict::Success)
}

/// The operation on as many lanes as the target's widest carrier holds.
fn task(subject: Subject, width: u32, target: Target) -> Result<Task> {
    let shape = Shape::new(target.vector_bits.unwrap_or(target.word_bits) / width.next_power_of_two(), width);
    let (job, operands, result) = match subject {
        Subject::Lanes(op) => {
            let operands = (0..op.arity()).map(|index| shape.with_width(op.operand_width(index, width))).collect();
            (Job::Lanes(op), operands, shape.with_width(op.result_width(width)))
        }
        Subject::Extend(signedness) => (Job::Extend(signedness), vec![shape], shape.with_width(8)),
        Subject::Truncate => (Job::Truncate { fits: None }, vec![shape.with_width(8)], shape),
        Subject::Reduce(op) => (Job::Reduce(op), vec![shape], Shape::scalar(width)),
        _ => bail!("{subject} depends on more than a width; `lanepack lower --report text` names a kernel's recipes"),
    };
    let operands: Vec<Operand> = operands.into_iter().map(Operand::from).collect();
    let form = Form::natural(if job.consumes() { shape } else { result });
    let mut task = Task::new(target, job, &operands, result, form);
    task.operands.iter_mut().for_each(|operand| operand.fact = Fact::InMemory);
    Ok(task)
}

/// Seeded operands for which every lane is defined.
fn operands(claim: &Claim) -> Vec<Vec<Bytes>> {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    let mut lane = || loop {
        let x: Vec<u64> = claim.operands.iter().map(|value| random.random::<u64>() & ones(value.shape.width)).collect();
        if !matches!(claim.job, Job::Lanes(op) if op.evaluate(claim.operands[x.len() - 1].shape.width, &x).is_none()) {
            return x;
        }
    };
    let lanes: Vec<Vec<u64>> = (0..claim.operands[0].lanes()).map(|_| lane()).collect();
    let pack = |(index, &value)| trial::pack(value, &lanes.iter().map(|x| x[index]).collect::<Vec<u64>>(), || 0);
    claim.operands.iter().enumerate().map(pack).collect()
}

fn example(claim: &Claim, width: u32) -> String {
    let (operands, shown) = (operands(claim), (SHOWN_BITS / width.next_power_of_two()).min(8) as usize);
    let values = trial::evaluate(claim, &operands);
    let words: Vec<Bytes> = claim.outputs.iter().map(|id| values[id.index()].clone()).collect();
    let row = |name: &str, lanes: Vec<u64>| {
        format!("{name:>8} {}\n", lanes.iter().take(shown).rev().map(|lane| format!("{lane:4}")).collect::<String>())
    };

    let mut text = format!("\nLanes {} to 0 of an example:\n", shown - 1);
    for ((&value, words), name) in claim.operands.iter().zip(&operands).zip(["a", "b", "c"]) {
        text += &row(name, trial::unpack(value, words));
    }
    text += &row("result", trial::unpack(claim.result, &words));
    // Odd fields straddle a vector's bytes, so its steps work on those.
    let is_by_bytes = width == 1 || !width.is_power_of_two() && claim.operands[0].kind.is_vector;
    let view = View { stride: if is_by_bytes { 8 } else { width }, bits: SHOWN_BITS };
    text + "\nThe steps, with the low bits of each word:\n" + &listing::steps(claim, &values, view)
}

fn costs(preview: &Preview) -> String {
    let mut text =
        format!("\nThey cost {:.1} simple instructions, with the reads.", preview.carriers.cost(&preview.outputs));
    text += " Each recipe for the operation costs at best:\n";
    text += &format!("  {:26}{:24}{:>7}{:>18}\n", "recipe", "form", "alone", "with conversions");
    for alternative in &preview.alternatives {
        let is_chosen = preview.chosen.iter().any(|(_, recipe)| recipe.name == alternative.recipe.name);
        let (mark, name) = (if is_chosen { '*' } else { ' ' }, alternative.recipe.name);
        text += &format!("{mark} {name:26}{:24}{:7.1}{:18.1}\n", alternative.form, alternative.cost, alternative.total);
    }
    text
}

//! Planted faults. The search and the proof must each catch every one alone, and pass the recipe without the fault.

use super::{prover, target};
use crate::{
    lane::{
        Op, Predicate, Shape,
        Signedness::{Signed, Unsigned},
    },
    pass::scalars::rules::{self, Rule},
    recipe::{
        Catalog, Fact, Fill, Form, Job, Layout, Operand, Task, Term, Words,
        carrier::{Code, Graph, Word},
    },
    verify::{
        Means, Tally,
        checker::Checker,
        claim::{self, Claim},
        scalars::{self, Instance},
    },
};

/// A vector carrier and an integer one.
const CPUS: [&str; 2] = ["x86-64-v3", "riscv64"];

/// What the search alone finds, and what the proof alone finds if Z3 is to be run.
fn findings(check: impl Fn(Means) -> Option<String>) -> Vec<Option<String>> {
    let prover = prover();
    let proof = prover.as_ref().map(|prover| Means { search: false, prover: Some(prover) });
    [Means { search: true, prover: None }].into_iter().chain(proof).map(check).collect()
}

#[track_caller]
fn assert_caught(sound: &Claim, faulty: &Claim, symptom: &str) {
    let check = |claim: &Claim| findings(|means| Checker::new(means).check(claim.clone()).unwrap());
    assert_eq!(check(sound).into_iter().flatten().next(), None);
    for finding in check(faulty) {
        let text = finding.expect("the fault went unnoticed");
        assert!(text.contains(symptom), "{symptom:?} is not in:\n{text}");
    }
}

/// `op` on a whole carrier of lanes of `width` bits, in fields of `stride`.
fn lanewise(cpu: &str, op: Op, width: u32, stride: u32, fill: Fill) -> Task {
    let layout = Layout::in_order(stride);
    let shape = Shape::new(layout.lanes_per_word(layout.kind(target(cpu), 512)), width);
    let result = shape.with_width(op.result_width(width));
    let operands = vec![shape.into(); op.arity()];
    Task::new(target(cpu), Job::Lanes(op), &operands, result, Form::new(layout, fill, result.width))
}

/// The claim of a recipe of the table.
fn real(cpu: &str, task: &Task, recipe: &str) -> Claim {
    let catalog = Catalog::new(target(cpu));
    let candidate = catalog
        .candidates(task)
        .into_iter()
        .find(|candidate| candidate.recipe.name == recipe)
        .expect("it makes an offer");
    Claim::of(&catalog, task, &candidate)
}

/// The claim of a recipe on two words with `fill`.
fn written(cpu: &str, task: &Task, fill: Fill, recipe: impl for<'g> Fn(Word<'g>, Word<'g>) -> Word<'g>) -> Claim {
    let (graph, form) = (Graph::new(target(cpu)), Form::new(task.form.layout, fill, task.operands[0].shape.width));
    let word = |index: usize| claim::stand_in(&graph, index as u32, claim::operand(graph.target, task, index, form))[0];
    let result: Words = vec![recipe(word(0).by(16), word(1).by(16))];
    Claim::new(task, &[form; 2], &result)
}

fn nibble_sum<'g>(a: Word<'g>, b: Word<'g>) -> Word<'g> {
    let (low, top) = (a.splat(4, 7), a.splat(4, 8));
    ((a & low) + (b & low)) ^ ((a ^ b) & top)
}

#[test]
fn a_borrow_that_is_computed_by_xor_alone() {
    for cpu in CPUS {
        let task = lanewise(cpu, Op::Compare(Predicate::Ult), 4, 4, Fill::High);
        let faulty = written(cpu, &task, Fill::Low, |a, b| {
            let kept = (a | a.splat(4, 8)) - (b & a.splat(4, 7));
            !kept ^ a ^ b
        });
        assert_caught(&real(cpu, &task, "order.mean"), &faulty, "and should be");
    }
}

#[test]
fn a_logical_shift_of_wide_lanes_that_is_done_as_an_arithmetic_one() {
    for width in [16, 32] {
        let sound = real("x86-64-v3", &lanewise("x86-64-v3", Op::LShr, width, width, Fill::Low), "native");
        let mut faulty = sound.clone();
        faulty.nodes[faulty.outputs[0].index()].code = Code::Each { op: Op::AShr, element: width };
        assert_caught(&sound, &faulty, "and should be");
    }
}

#[test]
fn a_signed_operation_on_a_widened_nibble_without_sign_extension() {
    for op in [Op::Compare(Predicate::Slt), Op::AShr, Op::SDiv, Op::SRem] {
        let sound = real("x86-64-v3", &lanewise("x86-64-v3", op, 4, 8, Fill::Low), "promote.extended");
        let mut faulty = sound.clone();
        faulty.operands[0].form.fill = Fill::Zero;
        assert_caught(&sound, &faulty, "and should be");
    }
}

#[test]
fn a_signed_operation_on_a_widened_scalar_without_sign_extension() {
    for op in [Op::Compare(Predicate::Slt), Op::AShr, Op::SDiv, Op::SRem] {
        let rule = scalars::rules(op).next().expect("it has a rule");
        let check = |rule: Rule, width: u32| {
            findings(|means| Instance { rule, op, width }.check(means, &mut Tally::default()).unwrap())
                .iter()
                .map(Option::is_some)
                .collect::<Vec<_>>()
        };
        let faulty = Rule { operands: &[rules::Form::Zero; 2], ..rule };
        assert!(!check(rule, 4).contains(&true) && !check(faulty, 4).contains(&false), "{op}");
        // Only the proof reaches this width.
        assert!(!check(rule, 24)[1..].contains(&true) && !check(faulty, 24)[1..].contains(&false), "{op}");
    }
}

#[test]
fn a_scalar_rule_that_lacks_the_promise_which_it_needs() {
    for op in [Op::Add, Op::Mul, Op::Shl] {
        let rule = scalars::rules(op).find(|rule| rule.promise.is_some()).expect("it has such a rule");
        let faulty = Instance { rule: Rule { promise: None, ..rule }, op, width: 5 };
        assert!(findings(|means| faulty.check(means, &mut Tally::default()).unwrap()).iter().all(Option::is_some));
    }
}

#[test]
fn an_unsigned_zero_point_that_is_read_as_signed() {
    let (shape, layout) = (Shape::new(32, 4), Layout::in_order(8));
    let extend = |signedness| {
        let form = Form::new(layout, Fill::Low, 8);
        real(
            "x86-64-v3",
            &Task::new(target("x86-64-v3"), Job::Extend(signedness), &[shape.into()], shape.with_width(8), form),
            "cast",
        )
    };
    assert_caught(&extend(Unsigned), &Claim { job: Job::Extend(Unsigned), ..extend(Signed) }, "and should be");

    let product = |signedness| {
        let (job, form) = (Job::Sum(Term::Product(signedness, Signed)), Form::new(layout, Fill::Low, 2));
        let operands = [Shape::new(1, 2), Shape::new(1, 8)].map(Operand::from);
        Task::new(target("x86-64-v3"), job, &operands, Shape::scalar(32), form)
    };
    let faulty = Claim { job: product(Unsigned).job, ..real("x86-64-v3", &product(Signed), "dot.biased") };
    assert_caught(&real("x86-64-v3", &product(Unsigned), "dot.mixed"), &faulty, "and should be");
}

#[test]
fn a_carry_that_leaks_into_the_next_field() {
    for cpu in CPUS {
        let task = lanewise(cpu, Op::Add, 4, 4, Fill::Low);
        let (sound, faulty) =
            (written(cpu, &task, Fill::Low, nibble_sum), written(cpu, &task, Fill::Low, |a, b| a + b));
        assert_caught(&sound, &faulty, "lane 1 is");
    }
}

#[test]
fn a_result_that_is_wrong_for_one_pair_in_one_lane() {
    for (cpu, lane) in [("x86-64-v3", 45), ("riscv64", 13)] {
        let task = lanewise(cpu, Op::Add, 4, 4, Fill::Low);
        let faulty = written(cpu, &task, Fill::Low, |a, b| {
            let differs = (a ^ a.splat(4, 11)) | (b ^ a.splat(4, 6));
            let is_other = differs | differs >> 1 | differs >> 2 | differs >> 3;
            nibble_sum(a, b) ^ (!is_other & a.graph.fields(a.kind, 4, |field| (field == lane).into()))
        });
        let symptom = format!("lane {lane} is 0, and should be 1");
        assert_caught(&written(cpu, &task, Fill::Low, nibble_sum), &faulty, &symptom);
    }
}

#[test]
fn a_result_that_is_wrong_only_beside_an_over_wide_amount() {
    let task = lanewise("x86-64-v3", Op::Shl, 4, 16, Fill::Low);
    let shift =
        |mask: u64| written("x86-64-v3", &task, Fill::Zero, move |a, b| a.each(Op::Shl, &[b & b.splat(16, mask)]));
    let spilling = written("x86-64-v3", &task, Fill::Zero, |a, b| {
        a.each(Op::Shl, &[b & b.splat(16, 3)]) ^ ((b & b.splat(16, 8)).by(32) << 13)
    });
    assert_caught(&shift(3), &spilling, "lane 1 is");
}

#[test]
fn a_carrier_operation_that_can_be_poison() {
    let task = lanewise("x86-64-v3", Op::Shl, 5, 16, Fill::Low);
    let shift =
        |mask: u64| written("x86-64-v3", &task, Fill::Zero, move |a, b| a.each(Op::Shl, &[b & b.splat(16, mask)]));
    assert_caught(&shift(15), &shift(31), "is undefined");
}

#[test]
fn a_fill_that_is_promised_but_not_given() {
    let task = lanewise("x86-64-v3", Op::Add, 4, 8, Fill::Zero);
    let sum = |mask: u64| written("x86-64-v3", &task, Fill::Zero, move |a, b| (a + b) & a.splat(8, mask));
    assert_caught(&sum(0x0F), &sum(0xFF), "lacks the promised fill");
}

#[test]
fn a_result_that_trusts_the_fill_of_the_padding_above_it() {
    let trusting = |lanes: u32| {
        let task = lanewise("x86-64-v3", Op::Or, 4, 8, Fill::Low).with_lanes(lanes);
        written("x86-64-v3", &task, Fill::Zero, |a, b| a | b | (a & a.splat(16, 0xF000)) >> 12)
    };
    assert_caught(&trusting(32), &trusting(3), "and should be");
}

#[test]
fn a_sum_that_counts_its_padding() {
    let sum = |lanes: u32| {
        let (shape, job) = (Shape::new(lanes, 4), Job::Sum(Term::Lane(Unsigned)));
        let task = Task::new(target("riscv64"), job, &[shape.into()], Shape::scalar(32), Form::natural(shape));
        real("riscv64", &task, "total.lanes")
    };
    assert_caught(&sum(3), &Claim { operands: sum(3).operands, ..sum(4) }, "and should be");
}

#[test]
fn a_read_past_the_end_of_an_operand() {
    let shape = Shape::new(13, 4);
    let operands = [Operand { shape, fact: Fact::InMemory }];
    let task = Task::new(target("riscv64"), Job::Extract(12), &operands, Shape::scalar(4), Form::natural(shape));
    let sound = real("riscv64", &task, "extract");
    let mut faulty = sound.clone();
    for node in &mut faulty.nodes {
        if let Code::Read { bytes, .. } = &mut node.code {
            *bytes += 1;
        }
    }
    assert_caught(&sound, &faulty, "is ill-typed");
}

#[test]
fn a_counterexample_shows_every_intermediate() {
    let task = lanewise("x86-64-v3", Op::Add, 4, 4, Fill::Low);
    let faulty = written("x86-64-v3", &task, Fill::Low, |a, b| (a + b) ^ a.splat(16, 1));
    let finding = Checker::new(Means { search: true, prover: None }).check(faulty).unwrap().unwrap();
    let expected = [
        "lane 0 is 1, and should be 0",
        "a is <4 x i4> [0, 0, 0, 0]",
        "t1 = add.16 a, b  0000 0000 0000 0000",
        "t2 = xor t1, k1   0000 0000 0000 0001",
    ];
    assert!(expected.iter().all(|line| finding.contains(line)), "{finding}");
}

#[test]
#[cfg(feature = "z3-tests")]
fn a_time_out_is_no_proof() {
    let hasty = crate::verify::Prover::new(std::time::Duration::from_millis(1)).unwrap();
    let claim = real("riscv64", &lanewise("riscv64", Op::SRem, 8, 8, Fill::Low), "divide.magnitudes");
    let finding = Checker::new(Means { search: false, prover: Some(&hasty) }).check(claim).unwrap();
    assert!(finding.expect("no divider is proved in a millisecond").contains("ran out of time"));
}

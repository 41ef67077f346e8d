//! Checks the rules for widening odd-width scalars: on every input where the container is a byte, and by Z3 at all widths.

use anyhow::Result;

use super::{
    Checked, Failure, Means, Subject, Tally,
    prover::{Answer, Logic, Query},
    smt,
};
use crate::{
    lane::{Op, Signedness, container, ones},
    pass::scalars::rules::{Form, Promise, RULES, Rule},
};

/// One rule, for one of its operations, at one width.
#[derive(Clone, Copy)]
pub struct Instance {
    pub rule: Rule,
    pub op: Op,
    pub width: u32,
}

/// The rules for `op`.
pub fn rules(op: Op) -> impl Iterator<Item = Rule> {
    let name = op.to_string().replace("icmp.", "icmp ");
    RULES.iter().copied().filter(move |rule| rule.operations.contains(&name.as_str()))
}

pub fn check(subject: Subject, width: u32, means: Means) -> Result<Checked> {
    let mut checked = Checked::default();
    let Subject::Lanes(op) = subject else { return Ok(checked) };
    for rule in rules(op) {
        if let Some(detail) = (Instance { rule, op, width }).check(means, &mut checked.tally)? {
            let title = format!("the scalar rule {:?} -> {:?} fails for {op} i{width}", rule.operands, rule.result);
            checked.failures.push(Failure { title, detail });
        }
    }
    Ok(checked)
}

impl Instance {
    /// What is wrong with the rule. An error is Z3's.
    pub fn check(self, means: Means, tally: &mut Tally) -> Result<Option<String>> {
        if means.search && container(self.width) == 8 {
            let cases = 1 << (8 * self.op.arity());
            if let Some(fault) = (0..cases).find_map(|bytes: u64| self.judge(&[bytes & 0xFF, bytes >> 8])) {
                return Ok(Some(fault));
            }
            tally.cases += cases;
        }
        let Some(prover) = means.prover else { return Ok(None) };
        for query in [Some(self.query()), self.op.is_division().then(|| self.quotient_fits())].into_iter().flatten() {
            match prover.ask(&query)? {
                Answer::Proved => {}
                Answer::TimedOut => return Ok(Some("Z3 ran out of time, which proves nothing\n".to_owned())),
                Answer::Refuted(values) => return Ok(self.judge(&values).or(Some("Z3 refutes it\n".to_owned()))),
            }
        }
        tally.proved += 1;
        Ok(None)
    }

    /// How the promise, or else the operation, reads the operands.
    fn reading(self) -> Signedness {
        match self.rule.promise {
            Some(Promise::NoUnsignedWrap) => Signedness::Unsigned,
            Some(Promise::NoSignedWrap) => Signedness::Signed,
            None => self.op.signedness(),
        }
    }

    /// What goes wrong on these inputs, each of which is an operand with the noise for its container above it.
    fn judge(self, inputs: &[u64]) -> Option<String> {
        let Instance { rule, op, width } = self;
        let narrow = [0, 1].map(|index| inputs.get(index).map_or(0, |input| input & ones(width)));
        let wide = [0, 1].map(|index| {
            rule.operands.get(index).map_or(0, |form| form.place(narrow[index], width, inputs[index] >> width))
        });
        let expected = op.evaluate(width, &narrow)?;
        if rule.promise.is_some() {
            let [a, b] = narrow.map(|operand| self.reading().read(operand, width));
            let exact = match op {
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a * b,
                _ => a << narrow[1],
            };
            if exact != self.reading().read(expected, width) {
                return None;
            }
        }
        let (room, actual) = (container(width), op.evaluate(container(width), &wide));
        let holds = |actual: u64| match rule.result {
            Some(form) => actual == form.place(expected, width, if form.is_top() { actual } else { actual >> width }),
            None => actual == expected,
        };
        (!actual.is_some_and(holds)).then(|| {
            let (narrow, wide) = (&narrow[..op.arity()], &wide[..op.arity()]);
            let actual = actual.map_or("no value".to_owned(), |actual| format!("{actual:#x}"));
            format!("  i{width} operands {narrow:x?} give {expected:#x}\n  i{room} operands {wide:x?} give {actual}\n")
        })
    }

    /// [`Form::place`] as a term.
    fn place(self, form: Form, value: &str, noise: &str) -> String {
        let spare = container(self.width) - self.width;
        let fill = match form {
            Form::Sign => return smt::extend(value, spare, Signedness::Signed),
            Form::Any | Form::Top => noise.to_owned(),
            Form::Zero | Form::TopZero => smt::number(0, spare),
            Form::Ones | Form::TopOnes => smt::number(u64::MAX, spare),
        };
        if form.is_top() { format!("(concat {value} {fill})") } else { format!("(concat {fill} {value})") }
    }

    /// That the rule fails, with variables as for [`Instance::judge`].
    fn query(self) -> Query {
        let (Instance { rule, op, width }, room, reading) = (self, container(self.width), self.reading());
        let (spare, mut names) = (room - width, (0..op.arity()).map(|index| format!("x{index}")).collect::<Vec<_>>());
        let narrow: Vec<String> = names.iter().map(|name| smt::extract(name, 0, width)).collect();
        let place =
            |index: usize| self.place(rule.operands[index], &narrow[index], &smt::extract(&names[index], width, spare));
        let wide: Vec<String> = (0..op.arity()).map(place).collect();
        let fits = |exact: &str, size: u32| {
            format!("(= {exact} {})", smt::extend(&smt::extract(exact, 0, width), size - width, reading))
        };

        let (mut expected, mut actual) = (smt::apply(op, width, &narrow), smt::apply(op, room, &wide));
        let mut given = vec![smt::defined(op, width, &narrow)];
        if op.is_division() || op == Op::Mul && rule.promise.is_some() {
            // Z3 cannot match up two wide multipliers or dividers. It is told only that the exact result fits, and that
            // the same numbers give the same result.
            let same = |index: usize| format!("(= {} {})", wide[index], smt::extend(&narrow[index], spare, reading));
            given.extend([fits("exact", room), format!("(=> (and {} {}) (= actual exact))", same(0), same(1))]);
            (expected, actual) = (smt::extract("exact", 0, width), "actual".to_owned());
            names.extend(["exact", "actual"].map(str::to_owned));
        } else if rule.promise.is_some() {
            let second = if op.is_shift() { Signedness::Unsigned } else { reading };
            let operands = [smt::extend(&narrow[0], width, reading), smt::extend(&narrow[1], width, second)];
            given.push(fits(&format!("(bv{op} {})", operands.join(" ")), 2 * width));
        }
        let holds = rule.result.map_or(expected.clone(), |form| {
            self.place(form, &expected, &smt::extract(&actual, if form.is_top() { 0 } else { width }, spare))
        });
        Query {
            logic: Logic::Bits,
            variables: names.into_iter().map(|name| (name, format!("(_ BitVec {room})"))).collect(),
            formula: format!(
                "(and {} (not (and {} (= {actual} {holds}))))",
                given.join(" "),
                smt::defined(op, room, &wide)
            ),
        }
    }

    /// That a defined quotient or remainder does not fit the width, as a formula about the operands' magnitudes.
    fn quotient_fits(self) -> Query {
        let (least, greatest) = self.op.signedness().limits(self.width);
        let result = if matches!(self.op, Op::UDiv | Op::SDiv) { "(div a b)" } else { "(mod a b)" };
        // Only the least value has a magnitude beyond the greatest. Over 1 it stays negative, and over -1 it is undefined.
        let formula = format!(
            "(and (<= 0 a {}) (<= 1 b {0}) (> {result} {greatest}) (not (and (= a {}) (= b 1) (= {result} a))))",
            greatest.max(-least),
            greatest + 1
        );
        Query {
            logic: Logic::Integers,
            variables: ["a", "b"].map(|name| (name.to_owned(), "Int".to_owned())).to_vec(),
            formula,
        }
    }
}

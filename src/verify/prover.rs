//! Asking Z3 for counterexamples.

use std::{
    fmt::Write,
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use anyhow::{Context as _, Result, bail};
use easy_smt::{Context, ContextBuilder};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    circuit::{Bit, Gate, Slice},
    smt,
};

/// easy-smt keeps every term, so a process is replaced after this much text.
const MOST_TEXT: usize = 16 << 20;

/// What a formula is about. Told this, Z3 answers a small query in a tenth of the time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Logic {
    Bits,
    Integers,
}

/// A formula to refute. All is SMT-LIB text, because a slice nests too deeply for easy-smt's own printer.
pub struct Query {
    pub logic: Logic,
    /// Each has a name and a sort.
    pub variables: Vec<(String, String)>,
    pub formula: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    Proved,
    /// The formula holds for these values of the variables.
    Refuted(Vec<u64>),
    TimedOut,
}

/// Z3 processes, one for each logic and each thread that asks at once.
pub struct Prover {
    limit: Duration,
    idle: Mutex<FxHashMap<Logic, Vec<Solver>>>,
    /// Many operations have slices in common.
    proved: Mutex<FxHashSet<String>>,
}

impl Prover {
    /// `limit` is the time for one query.
    pub fn new(limit: Duration) -> Result<Prover> {
        let idle = FxHashMap::from_iter([(Logic::Bits, vec![Solver::start(Logic::Bits)?])]);
        Ok(Prover { idle: Mutex::new(idle), ..Prover::idle(limit) })
    }

    /// Starts no process until it is asked, so a missing Z3 shows only then.
    pub fn idle(limit: Duration) -> Prover {
        Prover { limit, idle: Mutex::default(), proved: Mutex::default() }
    }

    pub fn ask(&self, query: &Query) -> Result<Answer> {
        self.ask_within(query, self.limit)
    }

    pub fn ask_within(&self, query: &Query, limit: Duration) -> Result<Answer> {
        if locked(&self.proved).contains(&query.formula) {
            return Ok(Answer::Proved);
        }
        let idle = locked(&self.idle).entry(query.logic).or_default().pop();
        let mut solver = idle.map_or_else(|| Solver::start(query.logic), Ok)?;
        let answer = solver.ask(query, limit).context("z3 failed")?;
        // No proof rests on the state that an interrupted search leaves.
        if answer != Answer::TimedOut && solver.sent < MOST_TEXT {
            locked(&self.idle).entry(query.logic).or_default().push(solver);
        }
        locked(&self.proved).extend((answer == Answer::Proved).then(|| query.formula.clone()));
        Ok(answer)
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no holder panics")
}

/// One Z3 process.
struct Solver {
    z3: Context,
    /// The bytes of all its formulas.
    sent: usize,
    /// The time that it has been told to take for a query.
    limit: Option<Duration>,
}

impl Solver {
    fn start(logic: Logic) -> Result<Solver> {
        let mut z3 = (ContextBuilder::new().with_z3_defaults().build())
            .context("cannot run z3, which proofs need; install it with `apt install z3` or `brew install z3`")?;
        let logic = match logic {
            Logic::Bits => "QF_BV",
            Logic::Integers => "QF_NIA",
        };
        // One reply to a query, rather than one to each command, saves most of the time of a small one.
        z3.raw_send(z3.atom(format!("(set-option :print-success false)(set-logic {logic})")))?;
        Ok(Solver { z3, sent: 0, limit: None })
    }

    fn ask(&mut self, query: &Query, limit: Duration) -> Result<Answer> {
        if self.limit.replace(limit) != Some(limit) {
            // To Z3, zero means no limit.
            self.z3.raw_send(self.z3.atom(format!("(set-option :timeout {})", limit.as_millis().max(1))))?;
        }
        let declare = |(name, sort): &(String, String)| format!("(declare-const {name} {sort})");
        let (z3, declarations) = (&mut self.z3, query.variables.iter().map(declare).collect::<String>());
        z3.raw_send(z3.atom(format!("(push){declarations}(assert {})(check-sat)", query.formula)))?;
        self.sent += query.formula.len();
        let reply = z3.raw_recv()?;
        let answer = match z3.get_atom(reply) {
            Some("unsat") => Answer::Proved,
            Some("unknown") => Answer::TimedOut,
            Some("sat") => {
                let values = z3.get_value(query.variables.iter().map(|(name, _)| z3.atom(name)).collect())?;
                let number = |&(_, value)| z3.get_u64(value).unwrap_or((value == z3.true_()).into());
                Answer::Refuted(values.iter().map(number).collect())
            }
            _ => bail!("it said {}", z3.display(reply)),
        };
        z3.raw_send(z3.atom("(pop)"))?;
        Ok(answer)
    }
}

impl Query {
    /// That the slice's goal fails.
    pub fn against(slice: &Slice) -> Query {
        let name =
            |bit: Bit| if bit.is_inverted() { format!("(not g{})", bit.gate()) } else { format!("g{}", bit.gate()) };
        let (mut formula, mut depth) = (String::new(), 0);
        for (index, gate) in slice.gates.iter().enumerate() {
            let value = match *gate {
                Gate::Input(_) => continue,
                Gate::Zero => "false".to_owned(),
                Gate::And(a, b) => format!("(and {} {})", name(a), name(b)),
                Gate::Xor(a, b) => format!("(xor {} {})", name(a), name(b)),
                Gate::Cell(ref cell) => {
                    let number =
                        |bits: &Vec<Bit>| smt::join(bits.iter().map(|&bit| format!("(ite {} #b1 #b0)", name(bit))));
                    let names: Vec<String> = (0..cell.operands.len()).map(|operand| format!("x{operand}")).collect();
                    let bound =
                        names.iter().zip(&cell.operands).map(|(name, bits)| format!("({name} {})", number(bits)));
                    format!("(let ({}) {})", bound.collect::<String>(), smt::apply(cell.op, cell.width(), &names))
                }
                Gate::Output { cell, bit } => smt::is_set(&name(cell), bit),
            };
            write!(formula, "(let ((g{index} {value}))").expect("a string takes any text");
            depth += 1;
        }
        let differences =
            slice.goal.iter().map(|&(actual, expected)| format!("(xor {} {})", name(actual), name(expected)));
        formula += &format!("(or {}){}", differences.collect::<String>(), ")".repeat(depth));
        let variables = slice.inputs().map(|(index, _)| (format!("g{index}"), "Bool".to_owned())).collect();
        Query { logic: Logic::Bits, variables, formula }
    }
}

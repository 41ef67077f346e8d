//! Checks claims, and each distinct slice of them once.

use anyhow::Result;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;

use super::{
    Tally,
    circuit::{Findings, Goals, Slice},
    claim::Claim,
    listing::{self, View},
    prover::{Answer, Prover, Query},
    search::{Reach, search},
    trial, types,
};
use crate::{
    lane::{Op, Shape},
    recipe::{Job, Term, carrier::Id},
};

/// The ways to check a slice.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    pub search: bool,
    pub prover: Option<&'a Prover>,
}

pub struct Checker<'a> {
    means: Means<'a>,
    claims: FxHashSet<Claim>,
    slices: FxHashSet<Slice>,
    carries: Findings,
    pub tally: Tally,
}

impl Checker<'_> {
    pub fn new(means: Means) -> Checker {
        Checker {
            means,
            claims: FxHashSet::default(),
            slices: FxHashSet::default(),
            carries: Findings::default(),
            tally: Tally::default(),
        }
    }

    /// What is wrong with a claim, unless an equal claim or slice was checked before. An error is Z3's.
    pub fn check(&mut self, whole: Claim) -> Result<Option<String>> {
        if let Some(node) = types::first_ill_typed(&whole) {
            let steps = listing::steps(&whole, &[], View::whole(&whole));
            return Ok(Some(format!("{} is ill-typed\n{steps}", listing::name(&whole, Id(node as u32)))));
        }
        whole.periods().into_iter().find_map(|claim| self.check_part(claim).transpose()).transpose()
    }

    fn check_part(&mut self, claim: Claim) -> Result<Option<String>> {
        if self.claims.contains(&claim) {
            return Ok(None);
        }
        self.tally.graphs += 1;
        let fault = match self.check_slices(&claim)? {
            None if self.means.search => self.run_once(&claim),
            fault => fault,
        };
        self.claims.insert(claim);
        Ok(fault)
    }

    fn check_slices(&mut self, claim: &Claim) -> Result<Option<String>> {
        let goals = Goals::of(claim, &mut self.carries);
        for (slice, inputs) in goals.slices() {
            if self.slices.contains(&slice) {
                continue;
            }
            let show = |values: Vec<bool>| {
                let set: Vec<usize> =
                    inputs.iter().zip(values).filter_map(|(&gate, is_set)| is_set.then_some(gate)).collect();
                Ok(Some(listing::counterexample(claim, &goals.operands(&set))))
            };
            self.tally.slices += 1;
            if self.means.search {
                match search(&slice, claim.is_lanewise()) {
                    Ok((reach, cases)) => {
                        self.tally.cases += cases;
                        self.tally.sampled += u64::from(reach == Reach::Sampled);
                    }
                    Err(values) => return show(values),
                }
            }
            if let Some(prover) = self.means.prover.filter(|_| is_provable(claim)) {
                match prover.ask(&Query::against(&slice))? {
                    Answer::Proved => self.tally.proved += 1,
                    Answer::Refuted(values) => return show(values.iter().map(|&value| value == 1).collect()),
                    Answer::TimedOut => return Ok(Some("Z3 ran out of time, which proves nothing\n".to_owned())),
                }
            } else {
                self.tally.unproved += 1;
            }
            self.slices.insert(slice);
        }
        Ok(None)
    }

    /// Runs the graph itself on random bits, so that no claim rests on its circuit alone.
    fn run_once(&mut self, claim: &Claim) -> Option<String> {
        let operands = trial::random_operands(claim, &mut ChaCha8Rng::seed_from_u64(self.tally.graphs));
        self.tally.cases += 1;
        trial::judge(claim, &operands).is_err().then(|| listing::counterexample(claim, &operands))
    }
}

/// SAT solvers cannot match up two large multipliers or trees, and take seconds over arithmetic on 64 bits.
fn is_provable(claim: &Claim) -> bool {
    let Shape { lanes, width } = claim.operands[0].shape;
    match claim.job {
        Job::Lanes(op) if op == Op::Mul || op.is_division() || matches!(op, Op::Fshl | Op::Fshr) => width <= 8,
        Job::Lanes(Op::Ctpop | Op::Ctlz | Op::Cttz) => width <= 16,
        Job::Lanes(_) => claim.operands.iter().all(|operand| operand.shape.width <= 32),
        Job::Reduce(Op::And | Op::Or) => true,
        Job::Dot(..) => false,
        Job::Sum(Term::Product(..)) => lanes == 1 && width <= 4,
        Job::Reduce(Op::Mul) => lanes <= 3 && width <= 4,
        Job::Reduce(_) | Job::Sum(_) => lanes <= 3 && width <= 8,
        _ => true,
    }
}

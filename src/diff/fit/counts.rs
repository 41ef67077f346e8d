//! The search for the integer arguments that take a kernel through its loops.
//!
//! Random counts are negative or huge. So each open argument tries the powers of two, first all together and then one
//! at a time, and keeps the one with which the blocks run most often, up to a point.

use rand::Rng;

use crate::diff::{
    annotation::Given,
    eval::{Kind, Leaf, Notes},
    image::{Image, Request, Role},
    inputs::{self, Pattern},
    reference::Reference,
};

/// A run that evaluates more lanes than this is stopped, and its counts are given up.
pub const MOST_WORK: u64 = 1 << 21;
/// Counts grow no further once a run evaluates this many lanes, and has been in every loop on packed data.
const ENOUGH_WORK: u64 = 1 << 15;
/// Enough rounds for a loop whose rounds are joined or unrolled to go round too.
const ENOUGH_ROUNDS: u32 = 32;
const GREATEST_POWER: u32 = 16;
/// Of two values that do as well, the one nearer to this power is kept. It makes a fair stride or index.
const USUAL_POWER: u32 = 5;

/// The positions of the arguments that may be counts.
pub fn candidates(requests: &[Request]) -> Vec<usize> {
    let is_open_integer = |request: &Request| {
        let is_integer =
            matches!(request.shape.leaves[..], [Leaf { kind: Kind::Integer, is_vector: false, width: 8..=64, .. }]);
        request.role == Role::Argument && request.given.is_none() && is_integer
    };
    (0..requests.len()).filter(|&index| is_open_integer(&requests[index])).collect()
}

/// Gives the reference an image of `requests`, with a range for each of the `open` arguments that is a count.
pub fn search(reference: &mut Reference, mut requests: Vec<Request>, open: &[usize]) -> Option<()> {
    // No cure may change a value that is being tried.
    open.iter().for_each(|&index| requests[index].given = Some(Given::Between(0, 0)));
    reference.image = Image::new(reference.image.order, requests.clone());
    let input = inputs::make(&reference.image, Pattern::Random(0), reference.seed).0;
    let search = Search { reference, open, input };

    let mut best = search.climb(None, |value| vec![value; open.len()]);
    for position in (0..open.len()).filter(|_| open.len() > 1) {
        let values = best.as_ref().map_or(vec![1; open.len()], |best| best.values.clone());
        best = search.climb(best, |value| replaced(&values, position, value));
    }
    let best = best?;
    for (position, &index) in open.iter().enumerate() {
        requests[index].given = search.range(&best, position);
    }
    reference.image = Image::new(reference.image.order, requests);
    Some(())
}

struct Search<'a, 'm> {
    reference: &'a Reference<'m>,
    open: &'a [usize],
    input: Vec<u8>,
}

/// A run that ended well.
struct Attempt {
    /// For each open argument.
    values: Vec<u64>,
    notes: Notes,
}

impl Attempt {
    fn rounds(&self) -> u32 {
        self.notes.visits.iter().map(|&visits| visits.min(ENOUGH_ROUNDS)).sum()
    }

    fn oddness(&self) -> u32 {
        self.values.iter().map(|value| value.ilog2().abs_diff(USUAL_POWER)).sum()
    }
}

impl Search<'_, '_> {
    fn attempt(&self, values: Vec<u64>) -> Option<Attempt> {
        let (image, mut input) = (&self.reference.image, self.input.clone());
        for (&index, &value) in self.open.iter().zip(&values) {
            image.order.put(&mut input, image.buffers[index].fields[0].bits.clone(), &value.into());
        }
        let run = self.reference.run_until_cured(&mut input, &mut inputs::generator(self.reference.seed), false);
        run.ending.ok().map(|()| Attempt { values, notes: run.notes })
    }

    /// The best of `best` and of the arguments that `values` gives for each power of two.
    fn climb(&self, mut best: Option<Attempt>, values: impl Fn(u64) -> Vec<u64>) -> Option<Attempt> {
        let mut has_run = false;
        for power in 0..=GREATEST_POWER {
            let values = values(1 << power);
            let fits = |(&index, value): (&usize, &u64)| {
                value.ilog2() as usize + 1 < self.reference.image.buffers[index].fields[0].bits.len()
            };
            if !self.open.iter().zip(&values).all(fits) {
                break;
            }
            let Some(attempt) = self.attempt(values) else {
                // A count may be too small for the kernel, but once one has run, the next to fail is too large.
                if has_run {
                    break;
                }
                continue;
            };
            has_run = true;
            let is_enough = attempt.notes.work > ENOUGH_WORK
                && self.reference.program.flow.unentered(&attempt.notes.visits).is_none();
            let merit = |attempt: &Attempt| (attempt.rounds(), std::cmp::Reverse(attempt.oddness()));
            if best.as_ref().is_none_or(|best| merit(&attempt) > merit(best)) {
                best = Some(attempt);
            }
            if is_enough {
                break;
            }
        }
        best
    }

    /// The values that an argument may take, up to its best. `None` if any value will do, as for one that is only data.
    fn range(&self, best: &Attempt, position: usize) -> Option<Given> {
        let with = |value: u64| self.attempt(replaced(&best.values, position, value));
        let mut random = inputs::generator(self.reference.seed);
        let runs_alike = |value| with(value).is_some_and(|attempt| attempt.notes.visits == best.notes.visits);
        if [u64::MAX / 3, u64::MAX, random.random(), random.random()].into_iter().all(runs_alike) {
            return None;
        }
        // A loop such as `for (i = 0; i != n; i += 32)` takes only multiples, and a `do` loop no zero.
        let last = best.values[position];
        let mut steps = (0..last.ilog2()).map(|power| 1 << power);
        let step = steps.find(|&step| with(last - step).is_some()).unwrap_or(last);
        let first = [0, step].into_iter().find(|&first| with(first).is_some()).unwrap_or(last);
        Some(Given::Multiples { first, last, step })
    }
}

fn replaced(values: &[u64], position: usize, value: u64) -> Vec<u64> {
    let mut values = values.to_vec();
    values[position] = value;
    values
}

//! The inputs that a kernel is tried on. Each depends only on the layout, the seed and its own [`Pattern`].

use dashu_int::IBig;
use rand::{Rng, RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{
    annotation::Given,
    eval::Kind,
    image::{Buffer, Field, Image},
    job::{Depth, Plan},
};

const EDGES: u8 = 7;
/// Operands are enumerated together while they have no more bits than this in all.
const MOST_ENUMERATED_BITS: usize = 16;
/// What makes an enumeration feasible at [`Depth::Full`]: few enough trials, and few enough lanes to evaluate.
const MOST_TRIALS: usize = 1 << 10;
const MOST_WORK: usize = 1 << 21;

#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    /// One edge value in all lanes of every other input, and another in the rest.
    Edges(u8, u8),
    /// A step of the walk that brings every combination of operands to every lane.
    EveryLane(u32),
    /// A step of the walk that brings every combination to some lane.
    SomeLane(u32),
    /// The first has uniform lanes, zero padding and the last value of each range.
    Random(u32),
}

impl Pattern {
    /// Whether floats are kept finite, so that no NaN hides a result. One in four random trials has any floats.
    pub fn prefers_finite(self) -> bool {
        !matches!(self, Pattern::Random(trial) if trial % 4 == 3)
    }
}

/// The trials of a plan, for a kernel of which one run evaluates `work` lanes.
pub fn patterns(image: &Image, plan: &Plan, work: usize) -> Vec<Pattern> {
    let mut inputs = image.buffers.iter().filter(|buffer| buffer.request.is_input).peekable();
    if inputs.peek().is_some() && inputs.all(|buffer| matches!(buffer.request.given, Some(Given::Exactly(_)))) {
        return vec![Pattern::Random(0)];
    }
    let random = (0..plan.trials).map(Pattern::Random);
    if plan.depth == Depth::Quick {
        return [(0, 1), (1, 1), (2, 3), (4, 5), (5, 1), (1, 5)]
            .map(|(a, b)| Pattern::Edges(a, b))
            .into_iter()
            .chain(random)
            .collect();
    }
    let operands = enumerated(image);
    let (combinations, lanes) = (1_usize << total_width(&operands), fewest_lanes(&operands));
    let feasible =
        |trials: usize| plan.depth == Depth::Exhaustive || trials <= MOST_TRIALS && trials * work <= MOST_WORK;
    let pairs: Vec<Pattern> = match (combinations, combinations.div_ceil(lanes)) {
        (1, _) => Vec::new(),
        (trials, _) if feasible(trials) => (0..trials as u32).map(Pattern::EveryLane).collect(),
        (_, trials) if feasible(trials.div_ceil(4)) => (0..trials as u32).map(Pattern::SomeLane).collect(),
        _ => Vec::new(),
    };
    let edges = (0..EDGES).flat_map(|first| (0..EDGES).map(move |second| Pattern::Edges(first, second)));
    edges.chain(pairs).chain(random).collect()
}

/// The first inputs of small integers, as many as can be enumerated together.
fn enumerated(image: &Image) -> Vec<&Buffer> {
    let mut operands = Vec::new();
    for buffer in image.buffers.iter().filter(|buffer| buffer.varies()) {
        let Some(Field { bits, kind: Kind::Integer }) = buffer.fields.first() else { continue };
        if bits.len() <= 8 && total_width(&operands) + bits.len() <= MOST_ENUMERATED_BITS {
            operands.push(buffer);
        }
    }
    operands
}

fn total_width(operands: &[&Buffer]) -> usize {
    operands.iter().map(|buffer| buffer.fields[0].bits.len()).sum()
}

fn fewest_lanes(operands: &[&Buffer]) -> usize {
    operands.iter().map(|buffer| buffer.fields.len()).min().unwrap_or(1)
}

/// A source of random numbers that is the same on every machine.
pub fn generator(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Also gives the generator, for any further choices about this trial.
pub fn make(image: &Image, pattern: Pattern, seed: u64) -> (Vec<u8>, ChaCha8Rng) {
    let mut random = generator(seed);
    random.set_stream(match pattern {
        Pattern::Edges(first, second) => u64::from(first * EDGES + second) << 2,
        Pattern::EveryLane(step) | Pattern::SomeLane(step) => u64::from(step) << 2 | 1,
        Pattern::Random(index) => u64::from(index) << 2 | 2,
    });
    let mut input = Input { bytes: vec![0; image.size], image, random };
    input.random.fill_bytes(&mut input.bytes);
    image.put_offsets(&mut input.bytes, image.buffers.iter().map(|buffer| buffer.bytes.start));

    let varying: Vec<&Buffer> = image.buffers.iter().filter(|buffer| buffer.varies()).collect();
    for (index, buffer) in varying.iter().enumerate() {
        match pattern {
            Pattern::Edges(first, second) => {
                buffer.fields.iter().for_each(|field| input.set(field, &edge([first, second][index % 2], field)));
            }
            Pattern::Random(trial) => {
                input.randomize(buffer, index.checked_sub(1).map(|before| varying[before]), trial)
            }
            _ => input.randomize(buffer, None, 0),
        }
    }
    input.enumerate(pattern);
    let is_free = matches!(pattern, Pattern::Edges(..) | Pattern::Random(1..));
    let dirty = is_free && input.random.random();
    for buffer in image.buffers.iter().filter(|buffer| buffer.request.is_input) {
        if let Some(Given::Exactly(bytes)) = &buffer.request.given {
            input.bytes[buffer.bytes.clone()].copy_from_slice(bytes);
            continue;
        }
        input.fix(buffer, pattern);
        for leaf in buffer.leaves().filter(|leaf| !dirty || !leaf.is_vector) {
            image.order.fill(&mut input.bytes, leaf.padding(image.order), false);
        }
    }
    (input.bytes, input.random)
}

/// Zeros, ones, alternating bits both ways, the greatest signed value, the top bit alone, and one.
fn edge(which: u8, field: &Field) -> IBig {
    if let Kind::Float(format) = field.kind {
        return format.encode([0.0, -1.0, 0.5, -2.5, 7.75, -0.0, 1.0][usize::from(which)]).into();
    }
    let top = IBig::ONE << (field.bits.len() - 1);
    let even_bits = || (IBig::ONE << (2 * field.bits.len())) / 3;
    match which {
        0 => IBig::ZERO,
        1 => (top << 1) - 1,
        2 => even_bits(),
        3 => even_bits() << 1,
        4 => top - 1,
        5 => top,
        _ => IBig::ONE,
    }
}

struct Input<'a> {
    bytes: Vec<u8>,
    image: &'a Image,
    random: ChaCha8Rng,
}

impl Input<'_> {
    fn set(&mut self, field: &Field, value: &IBig) {
        self.image.order.put(&mut self.bytes, field.bits.clone(), value);
    }

    /// Uniform bits seldom make lanes equal, a vector nearly empty or a wide integer small, so odd trials lean that
    /// way.
    fn randomize(&mut self, buffer: &Buffer, before: Option<&Buffer>, trial: u32) {
        let style = if trial.is_multiple_of(2) { 0 } else { self.random.random_range(0..6) };
        let is_wild = !Pattern::Random(trial).prefers_finite() && self.random.random();
        let exceptions = self.random.random_range(0.0..3.0) / buffer.fields.len().max(4) as f64;
        let like = before.map_or(&[][..], |before| &before.fields);
        for (lane, field) in buffer.fields.iter().enumerate() {
            let value = match (style, field.kind) {
                (1 | 2, _) if !self.random.random_bool(exceptions) => edge(style - 1, field),
                (3, _) => edge(self.random.random_range(0..EDGES), field),
                (4, _)
                    if lane < like.len() && like[lane].kind == field.kind && !self.random.random_bool(exceptions) =>
                {
                    self.image.order.get(&self.bytes, like[lane].bits.clone())
                }
                (_, Kind::Float(format)) if is_wild && self.random.random_bool(0.25) => {
                    format.encode([f64::NAN, f64::INFINITY, -1e30, 1e10][self.random.random_range(0..4)]).into()
                }
                (_, Kind::Float(format)) => {
                    let reach = 4 << self.random.random_range(1..9);
                    format.encode(f64::from(self.random.random_range(-reach..=reach)) / 4.0).into()
                }
                (5, _) => self.random.random_range(-20..20).into(),
                _ => continue,
            };
            self.set(field, &value);
        }
    }

    fn enumerate(&mut self, pattern: Pattern) {
        let operands = enumerated(self.image);
        let (lanes, mut shift) = (fewest_lanes(&operands), 0);
        // An odd factor permutes the combinations. Each lane has its own, so that its neighbours keep changing.
        let combination = |lane: usize| match pattern {
            Pattern::EveryLane(step) => Some((step as usize).wrapping_mul(lane * 40_502 + 1).wrapping_add(lane * 7919)),
            Pattern::SomeLane(step) => Some((step as usize * lanes + lane).wrapping_mul(40_503)),
            Pattern::Edges(..) | Pattern::Random(_) => None,
        };
        for buffer in operands {
            for (lane, field) in buffer.fields.iter().enumerate() {
                let Some(combination) = combination(lane) else { return };
                self.set(field, &(combination >> shift & 0xFF).into());
            }
            shift += buffer.fields[0].bits.len();
        }
    }

    /// Sets an argument that is given.
    fn fix(&mut self, buffer: &Buffer, pattern: Pattern) {
        let (Some(given), [field]) = (&buffer.request.given, &buffer.fields[..]) else { return };
        let value = match (given, field.kind) {
            (&Given::Between(first, last), _) => self.draw(first, last, pattern).into(),
            (&Given::Multiples { first, last, step }, _) => {
                (self.draw((first / step).into(), (last / step).into(), pattern) * i128::from(step)).into()
            }
            (&Given::Float(value), Kind::Float(format)) => format.encode(value).into(),
            _ => return,
        };
        self.set(field, &value);
    }

    /// A value of a range, which is most often a count. Extreme lanes need the most rounds to overflow, and a loop's
    /// guards need the fewest.
    fn draw(&mut self, first: i128, last: i128, pattern: Pattern) -> i128 {
        match (pattern, self.random.random_range(0..8)) {
            (Pattern::Edges(..), 0..5) | (Pattern::EveryLane(_) | Pattern::SomeLane(_) | Pattern::Random(0), _) => last,
            (Pattern::Random(_), 0) => first,
            (Pattern::Random(_), 1 | 2) => self.random.random_range(first..=last.min(first.saturating_add(9))),
            _ => self.random.random_range(first..=last),
        }
    }
}

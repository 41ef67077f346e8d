//! The tasks for which every candidate is checked. A recipe that is a candidate for none of them fails `verify`.

mod gpu;
mod moves;

use std::array::from_fn;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Subject;
use crate::{
    lane::{
        Op, Shape,
        Signedness::{Signed, Unsigned},
        container, ones,
    },
    recipe::{Fact, Form, Job, Layout, Operand, Table, Task, Term},
    target::Target,
};

const STRIDES: [u32; 11] = [1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64];
/// Part of the smallest carrier, and several carriers with padding in the last.
const LANE_COUNTS: [u32; 2] = [3, 77];
/// A reduction gets just over this many bits at most, which is more than the widest carrier has.
const MOST_BITS: u32 = 512;
/// Enough lanes for the widest carrier of any layout.
const MANY_LANES: u32 = 512;

pub fn tasks(subject: Subject, width: u32, target: Target) -> Vec<Task> {
    let mut list = List { target, width, tasks: Vec::new(), random: ChaCha8Rng::seed_from_u64(width.into()) };
    match subject {
        Subject::Lanes(op) => list.lanewise(op),
        Subject::Extend(_) | Subject::Truncate => list.casts(subject),
        Subject::Table => {
            list.casts(subject);
            list.lookups();
        }
        Subject::Convert => list.conversions(),
        Subject::Decode => list.decodings(),
        Subject::Bitcast => list.bitcasts(),
        Subject::Splat | Subject::Extract | Subject::Insert => list.elements(subject),
        Subject::Move => list.moves(),
        Subject::Shuffle => list.shuffles(),
        Subject::Reduce(op) => list.consumers(&Job::Reduce(op), &[width], Shape::scalar(width)),
        Subject::FirstSet if width == 1 => list.consumers(&Job::FirstSet, &[width], Shape::scalar(32)),
        Subject::FirstSet => {}
        Subject::Sum | Subject::Dot => list.sums(subject),
    }
    list.tasks
}

/// Every layout that the planner can choose.
pub fn layouts() -> Vec<Layout> {
    let powers = || (0..=5).map(|log| 1 << log);
    let planes =
        powers().flat_map(|base| powers().filter(move |&stride| base < stride).map(move |stride| (stride, base)));
    STRIDES.into_iter().map(Layout::in_order).chain(planes.map(|(stride, base)| Layout { stride, base })).collect()
}

/// The values at which arithmetic changes its ways.
fn edges(width: u32) -> Vec<u64> {
    let mut values =
        [0, 1, 3, ones(width - 1), 1 << (width - 1), ones(width)].map(|value| value & ones(width)).to_vec();
    values.sort_unstable();
    values.dedup();
    values
}

fn in_memory(shape: Shape) -> Operand {
    Operand { shape, fact: Fact::InMemory }
}

struct List {
    target: Target,
    width: u32,
    tasks: Vec<Task>,
    random: ChaCha8Rng,
}

impl List {
    fn add(&mut self, job: &Job, operands: &[Operand], result: Shape, form: Form) {
        self.tasks.push(Task::new(self.target, job.clone(), operands, result, form));
    }

    /// Each in-order form, with lane counts for a part of its smallest carrier and for all of its widest. A wordwise
    /// recipe sees one word, and so cannot tell planes from lanes in order.
    fn words(&self, result_width: u32) -> Vec<(Form, [u32; 2])> {
        let strides = STRIDES.into_iter().filter(|&stride| stride >= self.width);
        let forms = Form::all(&strides.map(Layout::in_order).collect::<Vec<_>>(), result_width);
        let full = |layout: Layout| layout.lanes_per_word(layout.kind(self.target, MANY_LANES));
        forms.into_iter().map(|form| (form, [3.min(full(form.layout)), full(form.layout)])).collect()
    }

    fn lanewise(&mut self, op: Op) {
        let (job, width, last) = (Job::Lanes(op), self.width, op.arity() - 1);
        for (form, [few, full]) in self.words(op.result_width(width)) {
            let mut add = |lanes: u32, constant: Option<(usize, u64)>| {
                let operand = |index: usize| Operand {
                    shape: Shape::new(lanes, op.operand_width(index, width)),
                    fact: constant
                        .filter(|&(at, _)| at == index)
                        .map_or(Fact::Unknown, |(_, value)| Fact::Splat(value)),
                };
                let operands: Vec<Operand> = (0..=last).map(operand).collect();
                self.add(&job, &operands, Shape::new(lanes, op.result_width(width)), form);
            };
            add(few, None);
            add(full, None);

            // A constant changes the graph, so each is a claim of its own.
            let stride = form.layout.stride;
            if last == 0 || stride != width && stride != container(width) {
                continue;
            }
            let mut constants = edges(width);
            match op {
                _ if width <= 4 && stride == width => constants = (0..1 << width).collect(),
                Op::Shl | Op::LShr | Op::AShr | Op::Fshl | Op::Fshr if width <= 8 => {
                    constants = (0..=width.into()).collect()
                }
                _ => {}
            }
            constants.into_iter().for_each(|value| add(full, Some((last, value))));
            if stride == width {
                [0, ones(op.operand_width(0, width))].into_iter().for_each(|value| add(full, Some((0, value))));
            }
            if stride == width && (2..=8).contains(&width) && op.gains_from_small_operands() {
                let shape = Shape::new(full, width);
                let small = |bits: u32| Operand { shape, fact: Fact::Small(bits) };
                for operands in [
                    [small(width - 1); 2],
                    [shape.into(), small(1)],
                    [small(1), shape.into()],
                    [small(width / 2), Operand { shape, fact: Fact::Splat(3) }],
                ] {
                    self.add(&job, &operands, shape, form);
                }
            }
        }
    }

    /// From this width to the others.
    fn casts(&mut self, subject: Subject) {
        let width = self.width;
        for to in STRIDES {
            let jobs = match subject {
                Subject::Extend(signedness) if to > width => vec![Job::Extend(signedness)],
                Subject::Truncate if to < width => {
                    [None, Some(Unsigned), Some(Signed)].map(|fits| Job::Truncate { fits }).to_vec()
                }
                Subject::Table if width <= Table::MOST_INDEX_BITS && to <= if width <= 4 { 32 } else { 8 } => {
                    let count = 1_u64 << width;
                    let any: Vec<u64> = (0..count).map(|_| self.random.random()).collect();
                    // GFNI can do the second, and the third has its sign in the index's top bit.
                    let affine = (0..count).map(|index| index ^ index >> 1 ^ 0x55).collect();
                    let signed = (0..count).map(|at| any[(at % (count / 2)) as usize] ^ (2 * at / count) << (to - 1));
                    let job = |table: Vec<u64>| {
                        Job::Lookup(Table::Constant(table.iter().map(|entry| entry & ones(to)).collect()))
                    };
                    [affine]
                        .into_iter()
                        .chain((to == 32).then(|| signed.collect()))
                        .chain([any.clone()])
                        .map(job)
                        .collect()
                }
                _ => continue,
            };
            for (form, [_, lanes]) in self.words(to) {
                let from = Shape::new(lanes, width);
                jobs.iter().for_each(|job| self.add(job, &[from.into()], from.with_width(to), form));
            }
        }
    }

    /// In tables that are known only at run time.
    fn lookups(&mut self) {
        for entry in [8, 16, 32].into_iter().filter(|_| self.width <= Table::MOST_INDEX_BITS).collect::<Vec<_>>() {
            let table = Shape::new(1 << self.width, entry);
            for (lanes, table) in [(3, table.into()), (MOST_BITS / entry, in_memory(table))] {
                let (index, result) = (Shape::new(lanes, self.width), Shape::new(lanes, entry));
                self.add(&Job::Lookup(Table::Operand), &[index.into(), table], result, Form::natural(result));
            }
        }
    }

    /// Of neighbouring bytes or halfwords, with the facts that keep `pmaddubsw` from saturating.
    fn dots(&mut self) {
        let facts = [
            [Fact::Unknown; 2],
            [Fact::Small(7), Fact::Unknown],
            [Fact::Splat(128), Fact::Unknown],
            [Fact::Splat(1), Fact::Unknown],
            [Fact::SmallSigned(7), Fact::Unknown],
            [Fact::Negatable, Fact::Unknown],
        ];
        let width = self.width;
        for group in [2, 4].into_iter().filter(|group| matches!(width, 8 | 16) && group * width <= 32) {
            for (a, b) in [(Unsigned, Unsigned), (Unsigned, Signed), (Signed, Unsigned), (Signed, Signed)] {
                for (facts, lanes) in facts.into_iter().zip([MOST_BITS / width + group, 2 * group].into_iter().cycle())
                {
                    let operands = facts.map(|fact| Operand { shape: Shape::new(lanes, width), fact });
                    let result = Shape::new(lanes / group, width * group);
                    self.add(&Job::Dot(a, b), &operands, result, Form::natural(result));
                }
            }
        }
    }

    fn conversions(&mut self) {
        let forms = Form::all(&layouts(), self.width);
        for (&from, &to) in forms.iter().flat_map(|from| forms.iter().map(move |to| (from, to))) {
            for lanes in LANE_COUNTS.into_iter().filter(|_| from != to) {
                let shape = Shape::new(lanes, self.width);
                self.add(&Job::Convert(from), &[shape.into()], shape, to);
                if from == Form::natural(shape) {
                    for shape in [1, 13, 32, 200].map(|lanes| Shape::new(lanes, self.width)) {
                        self.add(&Job::Convert(from), &[in_memory(shape)], shape, to);
                    }
                }
            }
        }
    }

    fn bitcasts(&mut self) {
        for lanes in
            [1, 3, 8, 13, 24, 65, 210].into_iter().filter(|_| STRIDES.contains(&self.width)).collect::<Vec<_>>()
        {
            let shape = Shape::new(lanes, self.width);
            let vectors = STRIDES.into_iter().filter(|&width| shape.bits().is_multiple_of(width));
            let scalar = Some(Shape::scalar(shape.bits())).filter(|scalar| scalar.width <= 64);
            for other in vectors.map(|width| Shape::new(shape.bits() / width, width)).chain(scalar) {
                self.add(&Job::Bitcast, &[shape.into()], other, Form::natural(other));
                self.add(&Job::Bitcast, &[other.into()], shape, Form::natural(shape));
                for form in Form::all(&[Layout::in_order(32)], other.width)
                    .into_iter()
                    .filter(|_| lanes <= 24 && !other.is_scalar())
                {
                    self.add(&Job::Bitcast, &[shape.into()], other, form);
                }
            }
        }
    }

    /// The forms for jobs that look across lanes: packed, in bytes and in the widest element, each in order and as planes.
    fn forms(&self, width: u32) -> Vec<Form> {
        let (room, byte) = (width.next_power_of_two(), container(width));
        let is_wanted = |layout: &Layout| match layout.is_in_order() {
            true => [width, room, 2 * room, byte, 2 * byte, 64].contains(&layout.stride),
            false => layout.base == room && [2 * room, byte].contains(&layout.stride),
        };
        Form::all(&layouts().into_iter().filter(is_wanted).collect::<Vec<_>>(), width)
    }

    fn elements(&mut self, subject: Subject) {
        let scalar = Shape::scalar(self.width);
        for (form, lanes) in self.forms(self.width).into_iter().flat_map(|form| LANE_COUNTS.map(|lanes| (form, lanes)))
        {
            let (shape, indices) = (Shape::new(lanes, self.width), [0, lanes / 2, lanes - 1]);
            match subject {
                Subject::Splat => {
                    self.add(&Job::Splat, &[scalar.into()], shape, form);
                    self.add(&Job::Splat, &[in_memory(scalar)], shape, form);
                }
                Subject::Insert => indices
                    .iter()
                    .for_each(|&at| self.add(&Job::Insert(at), &[shape.into(), scalar.into()], shape, form)),
                _ => {
                    indices.iter().for_each(|&at| self.add(&Job::Extract(at), &[shape.into()], scalar, form));
                    indices.iter().for_each(|&at| self.add(&Job::Extract(at), &[in_memory(shape)], scalar, form));
                    self.add(&Job::ExtractAt, &[shape.into(), Shape::scalar(8).into()], scalar, form);
                }
            }
        }
    }

    fn shuffles(&mut self) {
        for lanes in [3, 16, 77] {
            let scattered = |_| self.random.random_ratio(7, 8).then(|| self.random.random_range(0..2 * lanes));
            let masks: [(usize, Vec<Option<u32>>); 5] = [
                (2, (0..lanes).map(scattered).collect()),
                (1, (0..lanes).rev().map(Some).collect()),
                (1, (0..lanes).step_by(2).map(Some).collect()),
                (1, (0..70).map(|lane| (lane < lanes).then_some(lane)).collect()),
                (2, (0..2 * lanes).map(|lane| Some(lane / 2 + lane % 2 * lanes)).collect()),
            ];
            for (count, mask) in masks {
                let (operand, result) = (Shape::new(lanes, self.width), Shape::new(mask.len() as u32, self.width));
                let job = Job::Shuffle(mask.into());
                for form in self.forms(self.width) {
                    self.add(&job, &vec![operand.into(); count], result, form);
                }
            }
        }
    }

    /// A job that boils down operands of these widths.
    fn consumers(&mut self, job: &Job, widths: &[u32], result: Shape) {
        let is_roomy = |form: &Form| form.layout.stride >= widths[widths.len() - 1];
        let packed = Form::natural(Shape::new(1, self.width));
        for form in self.forms(self.width).into_iter().filter(|form| is_roomy(form) || *form == packed) {
            // Z3 can do the product of one lane, but no sum of products.
            let few = if matches!(job, Job::Sum(Term::Product(..))) { 1 } else { LANE_COUNTS[0] };
            for lanes in [few, LANE_COUNTS[1]].map(|lanes| lanes.min(MOST_BITS / form.layout.stride + 1)) {
                let operands: Vec<Operand> = widths.iter().map(|&width| Shape::new(lanes, width).into()).collect();
                self.add(job, &operands, result, form);
                if form == packed && operands.len() == 2 {
                    self.add(job, &[in_memory(operands[0].shape), operands[1]], result, form);
                }
            }
        }
    }

    fn sums(&mut self, subject: Subject) {
        let width = self.width;
        let mut terms = Vec::new();
        if subject == Subject::Dot {
            self.dots();
            self.dots_in_words();
            let readings = [(Unsigned, Unsigned), (Unsigned, Signed), (Signed, Unsigned), (Signed, Signed)];
            terms.extend(readings.map(|(a, b)| (Term::Product(a, b), vec![width, width.max(8)])));
        } else {
            terms.extend([Unsigned, Signed].map(|signedness| (Term::Lane(signedness), vec![width])));
            terms.push((Term::Distance, vec![width, width]));
            // Entries of one digit, and of several.
            for range in [-20..40, -300..700].into_iter().filter(|_| width <= 4) {
                terms.push((Term::Table(from_fn(|_| self.random.random_range(range.clone())).into()), vec![width]));
            }
        }
        // A loop's accumulator is a word of partial sums.
        let partial = self.target.vector_bits.map(|_| Shape::new(4, 32));
        for result in
            [Shape::scalar(64), partial.unwrap_or(Shape::scalar(32))].into_iter().filter(|sum| sum.width >= width)
        {
            terms.iter().for_each(|(term, widths)| self.consumers(&Job::Sum(term.clone()), widths, result));
            // The sums of pairs of products, several words of which fit halfwords.
            let small = Operand { shape: Shape::new(LANE_COUNTS[1], width), fact: Fact::SmallSigned(14) };
            if subject == Subject::Sum && width == 16 {
                self.add(&Job::Sum(Term::Lane(Signed)), &[small], result, Form::natural(small.shape));
            }
        }
    }
}

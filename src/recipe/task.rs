//! What a recipe is asked to do.

use std::{fmt, rc::Rc};

use smallvec::SmallVec;

use super::{
    Fill, Form, Layout,
    carrier::{Word, WordType},
};
use crate::{
    lane::{BitMap, Op, Shape, Signedness, ones},
    target::Target,
};

/// An operation on whole vectors.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Job {
    Lanes(Op),
    Extend(Signedness),
    /// `fits` promises that each lane, read that way, keeps its value.
    Truncate {
        fits: Option<Signedness>,
    },
    /// Each lane, of at most [`Table::MOST_INDEX_BITS`], replaced by its entry.
    Lookup(Table),
    /// Each narrow lane replaced by its entry, of 8, 16 or 32 bits. Unlike a lookup, it unpacks the lanes as it goes.
    Decode(Rc<[u64]>),
    /// The same lanes, which come in this form.
    Convert(Form),
    /// A bitcast.
    Bitcast,
    /// A scalar in every lane.
    Splat,
    /// For each lane, the one that it takes from the joined operands, if it matters.
    Shuffle(Rc<[Option<u32>]>),
    /// Each bit of the result from some bit of some operand, or zero. The operands come in their [`Form::plain`].
    Move(BitMap),
    Extract(u32),
    /// `vector, index`. An index past the end gives any value.
    ExtractAt,
    /// `vector, scalar`.
    Insert(u32),
    Reduce(Op),
    /// The index of a mask's first set lane, or its lane count.
    FirstSet,
    /// `a, b`, read these ways: each lane is the wrapping sum of the exact products in one group of neighbouring lanes.
    Dot(Signedness, Signedness),
    /// The wrapping sum of a term of each lane: as an `i32` or `i64`, or as one word of those that add up to it.
    Sum(Term),
}

/// The entries of a [`Job::Lookup`], one for each value of an index.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    Constant(Rc<[u64]>),
    /// The lanes of the second operand.
    Operand,
}

impl Table {
    pub const MOST_INDEX_BITS: u32 = 6;
}

/// What a [`Job::Sum`] adds up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Lane(Signedness),
    /// The entry for a lane of at most four bits.
    Table(Rc<[i64; 16]>),
    /// The exact product of two operands' lanes.
    Product(Signedness, Signedness),
    /// The absolute difference of two operands' unsigned lanes.
    Distance,
}

/// What is known about an operand before it exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    Unknown,
    /// Every lane has this value.
    Splat(u64),
    /// Every lane fits this many bits, which are fewer than it has.
    Small(u32),
    /// Every lane is the sign extension of this many bits, which are fewer than it has. Only sums and dot products ask for this.
    SmallSigned(u32),
    /// No lane is the least signed value, so each has a negation. Only dot products ask for this.
    Negatable,
    /// It comes straight from memory, so reading a part of it is cheap.
    InMemory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub shape: Shape,
    pub fact: Fact,
}

impl Operand {
    /// Tells the carrier graph which bits of the operand's words are zero, unless padding may set them.
    pub fn mark_zeros(self, words: &[Word], form: Form) {
        let (Shape { lanes, width }, stride) = (self.shape, form.layout.stride);
        let bits = if let Fact::Small(bits) = self.fact { bits } else { width };
        let possible = match form.fill {
            Fill::Zero => ones(bits),
            Fill::Sign if bits < width => ones(bits),
            Fill::High => ones(stride - width + bits),
            _ => ones(bits) | !ones(width),
        };
        if lanes > 0 && stride.is_power_of_two() && lanes % form.layout.lanes_per_chunk(words[0].kind) == 0 {
            words.iter().for_each(|word| word.mark_possible_ones(stride, possible));
        }
    }
}

impl From<Shape> for Operand {
    fn from(shape: Shape) -> Operand {
        Operand { shape, fact: Fact::Unknown }
    }
}

/// A job at one shape, in one form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Task {
    pub job: Job,
    pub operands: SmallVec<[Operand; 3]>,
    pub result: Shape,
    /// The form of the result; or of the first operand, where the job [consumes](Job::consumes) it.
    pub form: Form,
    /// The carrier of `form`.
    pub kind: WordType,
}

impl Job {
    /// Whether the job boils a vector down to a result that has only its natural form.
    pub fn consumes(&self) -> bool {
        matches!(self, Job::Extract(_) | Job::ExtractAt | Job::Reduce(_) | Job::FirstSet | Job::Sum(_))
    }

    /// Whether each lane of the result depends on the same lane of the operands, and on nothing else.
    pub fn is_lanewise(&self) -> bool {
        matches!(self, Job::Lanes(_) | Job::Extend(_) | Job::Truncate { .. } | Job::Lookup(Table::Constant(_)))
    }

    /// The fact to price an operand with. Most wide constants cost the same, and telling them apart would take time.
    pub fn relevant(&self, operand: Operand) -> Operand {
        let width = operand.shape.width;
        let matters = match (self, operand.fact) {
            (Job::Lanes(op), Fact::Splat(value)) => {
                width <= 8 || value <= width.into() || value == ones(width) || op.is_division()
            }
            (Job::Move(_), Fact::InMemory) => true,
            (Job::Decode(_), Fact::InMemory) => !width.is_power_of_two(),
            (Job::Lanes(op), Fact::Small(_)) => width <= 8 && op.gains_from_small_operands(),
            (Job::Dot(..), Fact::Splat(_) | Fact::Small(_) | Fact::SmallSigned(_) | Fact::Negatable) => width == 8,
            (Job::Sum(Term::Lane(Signedness::Signed)), Fact::SmallSigned(_) | Fact::Small(_)) => width == 16,
            (Job::Lookup(Table::Operand), Fact::InMemory) => true,
            (Job::Convert(_) | Job::Extract(_) | Job::Splat | Job::Sum(Term::Product(..)), Fact::InMemory) => true,
            _ => false,
        };
        if matters { operand } else { operand.shape.into() }
    }
}

impl Task {
    pub fn new(target: Target, job: Job, operands: &[Operand], result: Shape, form: Form) -> Task {
        let lanes = if job.consumes() { operands[0].shape.lanes } else { result.lanes };
        let operands = operands.iter().map(|&operand| job.relevant(operand)).collect();
        Task { job, operands, result, form, kind: form.layout.kind(target, lanes) }
    }

    /// The shape that `form` holds.
    pub fn shape(&self) -> Shape {
        if self.job.consumes() { self.operands[0].shape } else { self.result }
    }

    pub fn result_form(&self) -> Form {
        if self.job.consumes() { Form::natural(self.result) } else { self.form }
    }

    /// The carrier of an operand or result of `shape` in `layout`.
    pub fn kind_of(&self, target: Target, shape: Shape, layout: Layout) -> WordType {
        let is_own = layout == self.form.layout && shape.lanes == self.shape().lanes;
        if is_own { self.kind } else { layout.kind(target, shape.lanes) }
    }

    /// Whether each word of the result depends only on the same word of each operand.
    pub fn is_wordwise(&self) -> bool {
        match self.job {
            Job::Convert(from) => from.layout == self.form.layout,
            ref job => job.is_lanewise(),
        }
    }

    /// What a wordwise task does to each word.
    pub fn for_one_word(&self) -> Task {
        let layout = Layout::in_order(self.form.layout.stride);
        let mut task = self.with_lanes(layout.lanes_per_word(self.kind));
        task.form.layout = layout;
        if let Job::Convert(from) = &mut task.job {
            from.layout = layout;
        }
        task
    }

    /// The same task on the same carriers, with another lane count wherever it has its own.
    pub fn with_lanes(&self, lanes: u32) -> Task {
        let mut task = self.clone();
        let result = (!self.job.consumes()).then_some(&mut task.result);
        let shapes = task.operands.iter_mut().map(|operand| &mut operand.shape).chain(result);
        shapes.filter(|shape| !shape.is_scalar()).for_each(|shape| shape.lanes = lanes);
        task
    }
}

impl fmt::Display for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Job::Lanes(op) => return op.fmt(formatter),
            Job::Reduce(op) => return write!(formatter, "reduce.{op}"),
            Job::Extend(Signedness::Unsigned) => "zext",
            Job::Extend(Signedness::Signed) => "sext",
            Job::Truncate { .. } => "trunc",
            Job::Lookup(_) => "table",
            Job::Decode(_) => "decode",
            Job::Convert(_) => "convert",
            Job::Bitcast => "bitcast",
            Job::Move(_) => "move",
            Job::Splat => "splat",
            Job::Shuffle(_) => "shufflevector",
            Job::Extract(_) | Job::ExtractAt => "extractelement",
            Job::Insert(_) => "insertelement",
            Job::FirstSet => "cttz.elts",
            Job::Dot(..) => "dot",
            Job::Sum(_) => "reduce.add",
        })
    }
}

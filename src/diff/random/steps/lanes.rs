//! Work that is written one lane at a time, in a loop or unrolled, and lookups in tables of every kind.

use rand::Rng;

use crate::diff::random::{
    builder::{Builder, Step, Value},
    program::{Id, Kind},
    shape::{Element, Shape, Type},
};

pub const STEPS: &[Step] = &[(3, arithmetic), (5, lookup)];

/// Where the lanes' results go.
#[derive(Clone, Copy)]
enum Sink {
    Vector,
    /// Adjacent memory.
    Buffer(Id),
    /// A reduction by this opcode.
    Total(&'static str),
}

/// The order in which lanes are read.
#[derive(Clone, Copy)]
enum Order {
    Same,
    Reversed,
    /// High bits first, within each pair of lanes.
    Swapped,
    Rotated,
}

/// A narrow vector that is short enough to spell out.
fn source(b: &mut Builder, most_width: u32) -> Value {
    let x = b.narrow();
    if x.shape.lanes() <= 32 && x.shape.width() <= most_width {
        return b.defined(x);
    }
    let width = if x.shape.width() <= most_width { x.shape.width() } else { 4 };
    b.input(Shape::vector(x.shape.lanes().min(32), width))
}

/// `out[lane] = (x[lane] - 8) * y[lane]` and its kin.
fn arithmetic(b: &mut Builder) {
    let x = source(b, 31);
    let (width, signed) = (b.one_of(&[x.shape.width(), 8, 16, 32, 32]), b.chance(0.3));
    let lane = Shape::scalar(width);
    let (first, constant) = (b.one_of(&["add", "sub", "mul", "xor", "and"]), b.constant_between(lane, 1, 17));
    let (second, other) = (b.one_of(&["add", "mul", "mul", "sub", "or"]), b.one_of(&[x.shape.width(), 8]));
    let vector = b.chance(0.4).then(|| b.input(x.shape.with_width(other)));
    let array = (vector.is_none() && b.chance(0.4)).then(|| b.buffer(x.shape.lanes()));
    let (is_clamped, result) = (b.chance(0.25), b.one_of(&[width, width, x.shape.width(), 8]));
    let has_branch = b.chance(0.5);
    let (sink, order) = (sink(b, x.shape.with_width(result)), order(b, x.shape));
    each_lane(b, x, x.shape.with_width(result), order, sink, |b, own, at| {
        let own = b.resize(own, width, signed);
        let mut value = b.binary(first, own, constant);
        let from_vector = vector.map(|vector| b.emit(vector.shape.lane(), format!("extractelement {vector}, {at}")));
        let from_array = array.map(|array| {
            let address = b.element("i8", array, at);
            b.load_from(address, Shape::scalar(8))
        });
        if let Some(other) = from_vector.or(from_array) {
            let other = b.resize(other, width, true);
            value = b.binary(second, value, other);
        }
        if is_clamped {
            let is_small = b.compare("slt", value, constant);
            value = match has_branch {
                true => b.when(is_small, constant, |b| b.binary("xor", value, constant)),
                false => b.select(is_small, value, constant),
            };
        }
        b.resize(value, result, signed)
    });
}

fn lookup(b: &mut Builder) {
    let mut indices = source(b, 6);
    if b.chance(0.25) {
        let lanes = indices.shape.lanes();
        indices = b.pick(indices, [0, 1].into_iter().flat_map(|first| (first..lanes).step_by(2)));
    }
    let element = b.one_of(&[8, 8, 8, 16, 32, 0]);
    let entry = if element == 0 { Shape { count: None, element: Element::Float } } else { Shape::scalar(element) };
    let mut entries = entry.with_lanes(1 << indices.shape.width());
    // A table that is shorter than its indices allow.
    if entries.lanes() > 2 && b.chance(0.2) {
        entries = entries.with_lanes(b.between(2, entries.lanes() - 1));
        let last = b.splat(indices.shape, (entries.lanes() - 1).into());
        indices = b.intrinsic("umin", indices.shape, &[indices, last]);
    }
    let (table, shape) = (Table::any(b, entries), entry.with_lanes(indices.shape.lanes()));
    let (sink, order) = (sink(b, shape), order(b, shape));
    let found = table.look_up(b, indices, order, sink);
    if let Some(found) = found.filter(|_| element == 8 && b.chance(0.4)) {
        let (width, signed) = (b.one_of(&[16, 32]), b.chance(0.5));
        b.resize(found, width, signed);
    }
}

/// A signed byte for each code, from a constant table.
pub fn look_up_levels(b: &mut Builder, codes: Value) -> Value {
    let table = Table::constant(b, Shape::vector(1 << codes.shape.width(), 8));
    table.look_up(b, codes, Order::Same, Sink::Vector).expect("the lanes go to a vector")
}

#[derive(Clone, Copy)]
enum Table {
    Vector(Value),
    /// An address, and the type of an entry.
    Array(Id, Shape),
}

impl Table {
    fn any(b: &mut Builder, entries: Shape) -> Table {
        let address = match b.between(0, 8) {
            0..3 => return Table::constant(b, entries),
            3 => return Table::Vector(b.input(entries)),
            4 => b.buffer(entries.bytes()),
            5 | 6 => b.buffer_with(entries.bytes(), &format!("noalias dereferenceable({})", entries.bytes())),
            7 if b.regions.is_empty() => {
                let (contents, array) = (b.input(entries), format!("[{} x {}]", entries.lanes(), entries.lane()));
                let address = b.add(Type::Pointer, Kind::Instruction(format!("alloca {array}")));
                b.store_to(address, contents);
                address
            }
            _ => Table::global(b, entries, "global"),
        };
        Table::Array(address, entries.lane())
    }

    fn constant(b: &mut Builder, entries: Shape) -> Table {
        if b.chance(0.6) {
            return Table::Array(Table::global(b, entries, "internal constant"), entries.lane());
        }
        let values = Table::values(b, entries);
        Table::Vector(b.literal(entries, entries.constant(|at| values[at as usize].clone())))
    }

    fn global(b: &mut Builder, entries: Shape, kind: &str) -> Id {
        let entry = entries.lane();
        let values: Vec<String> = Table::values(b, entries).iter().map(|value| format!("{entry} {value}")).collect();
        b.add(Type::Pointer, Kind::Variable(format!("{kind} [{} x {entry}] [{}]", values.len(), values.join(", "))))
    }

    /// Small numbers of either sign, small positive ones, any, or a few runs of consecutive letters.
    fn values(b: &mut Builder, entries: Shape) -> Vec<String> {
        if entries.is_integer() && entries.lanes() > 16 && b.chance(0.4) {
            let (length, starts) = (b.between(10, 26), [(); 7].map(|()| b.between(0, 100)));
            return (0..entries.lanes()).map(|at| (starts[(at / length) as usize] + at % length).to_string()).collect();
        }
        let greatest = (entries.ones() / 2) as i64;
        let (range, mut random) = (b.one_of(&[[-12, 12], [-128, 127], [0, 127], [-greatest - 1, greatest]]), b.fork());
        let value = |_| match (random.random_range(range[0]..=range[1]), entries.element) {
            (whole, Element::Integer(_)) => whole.to_string(),
            (whole, _) => format!("{:?}", (whole % 100_000) as f64 / 2.0),
        };
        (0..entries.lanes()).map(value).collect()
    }

    fn look_up(self, b: &mut Builder, indices: Value, order: Order, sink: Sink) -> Option<Value> {
        let entry = match self {
            Table::Vector(vector) => vector.shape.lane(),
            Table::Array(_, entry) => entry,
        };
        let (shape, index_width) = (entry.with_lanes(indices.shape.lanes()), b.one_of(&[32, 64, 64]));
        if let (Table::Array(array, _), Sink::Vector) = (self, sink)
            && b.chance(0.4)
        {
            let (offsets, all) = (b.resize(indices, 32, false), b.splat(shape.with_width(1), 1));
            let pointers = Shape { element: Element::Pointer, ..shape };
            let addresses = b.emit(pointers, format!("getelementptr inbounds {entry}, ptr {array}, {offsets}"));
            let gather =
                format!("call {shape} @llvm.masked.gather({pointers} align 1 {}, {all}, {shape} poison)", addresses.id);
            return Some(b.emit(shape, gather));
        }
        each_lane(b, indices, shape, order, sink, |b, index, _| {
            let index = b.resize(index, index_width, false);
            match self {
                Table::Vector(vector) => b.emit(entry, format!("extractelement {vector}, {index}")),
                Table::Array(array, _) => {
                    let address = b.element(entry, array, index);
                    b.load_from(address, entry)
                }
            }
        })
    }
}

fn sink(b: &mut Builder, shape: Shape) -> Sink {
    match b.between(0, 4) {
        0 | 1 if matches!(shape.width(), 8 | 16 | 32) => {
            let attributes = b.one_of(&["", "noalias"]);
            Sink::Buffer(b.buffer_with(shape.bytes(), attributes))
        }
        2 if shape.is_integer() => Sink::Total(b.one_of(&["add", "add", "add", "xor", "or"])),
        _ => Sink::Vector,
    }
}

fn order(b: &mut Builder, shape: Shape) -> Order {
    let swapped = if shape.lanes().is_multiple_of(2) { Order::Swapped } else { Order::Same };
    b.one_of(&[Order::Same, Order::Same, Order::Same, swapped, swapped, Order::Reversed, Order::Rotated])
}

impl Order {
    /// The lane to read for the result at a position. An unrolled position is `known`.
    fn lane(self, b: &mut Builder, at: Value, known: Option<u32>, lanes: u32) -> Value {
        if let Some(at_lane) = known {
            let lane = match self {
                Order::Same => at_lane,
                Order::Reversed => lanes - 1 - at_lane,
                Order::Swapped => at_lane ^ 1,
                Order::Rotated => (at_lane + 1) % lanes,
            };
            return b.splat(at.shape, lane.into());
        }
        let [one, last, count] = [1, lanes - 1, lanes].map(|value| b.splat(at.shape, value.into()));
        match self {
            Order::Same => at,
            Order::Reversed => b.binary("sub", last, at),
            Order::Swapped => b.binary("xor", at, one),
            Order::Rotated => {
                let next = b.binary("add", at, one);
                b.binary("urem", next, count)
            }
        }
    }
}

/// Computes each lane of a `shape` from a lane of `x` and its own position. Gives what the sink made, if anything.
///
/// `body` makes no random choice, so that the lanes are alike when they are unrolled.
fn each_lane(
    b: &mut Builder,
    x: Value,
    shape: Shape,
    order: Order,
    sink: Sink,
    body: impl Fn(&mut Builder, Value, Value) -> Value,
) -> Option<Value> {
    let lanes = shape.lanes();
    let turn = |b: &mut Builder, at: Value, known: Option<u32>, so_far: &[Value]| {
        let from = order.lane(b, at, known, lanes);
        let own = b.emit(x.shape.lane(), format!("extractelement {x}, {from}"));
        let value = body(b, own, at);
        match sink {
            Sink::Vector => vec![b.emit(shape, format!("insertelement {}, {value}, {at}", so_far[0]))],
            Sink::Total(opcode) => vec![b.binary(opcode, so_far[0], value)],
            Sink::Buffer(buffer) => {
                let address = b.element(value.shape, buffer, at);
                b.store_to(address, value);
                Vec::new()
            }
        }
    };
    let start = match sink {
        Sink::Vector => {
            let blank = b.one_of(&["poison", "poison", "zeroinitializer"]);
            vec![b.literal(shape, blank.into())]
        }
        Sink::Total(_) => vec![b.splat(shape.lane(), 0)],
        Sink::Buffer(_) => Vec::new(),
    };
    let outer_scope = b.scope.len();
    let end = if b.chance(0.6) {
        let form = b.fixed_loop(lanes);
        b.repeat(form, &start, |b, at, so_far| turn(b, at, None, so_far))
    } else {
        (0..lanes).fold(start, |so_far, lane| {
            let at = b.splat(Shape::scalar(64), lane.into());
            turn(b, at, Some(lane), &so_far)
        })
    };
    // The vectors on the way have poison lanes, and are kept from other steps.
    b.scope.truncate(outer_scope);
    b.scope.extend(&end);
    end.first().copied()
}

//! Operations that compute each lane from the same lane of their operands. Most serve scalars too.

use crate::diff::random::{
    builder::{Builder, Step, Value},
    program::Kind,
    shape::{Shape, Type},
};

pub const STEPS: &[Step] = &[(24, narrow), (8, compare), (6, select), (3, rare), (1, joined_tests)];

pub const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

pub fn narrow(b: &mut Builder) {
    let x = b.narrow();
    compute(b, x);
}

/// One operation on `x` that gives the same type.
pub fn compute(b: &mut Builder, x: Value) -> Value {
    let shape = x.shape;
    match b.between(0, 19) {
        0..7 => {
            let (opcode, flag) = b.one_of(&[
                ("add", "nuw"),
                ("add", "nsw"),
                ("sub", "nuw"),
                ("sub", "nsw"),
                ("mul", "nsw"),
                ("and", ""),
                ("or", "disjoint"),
                ("xor", ""),
            ]);
            let ([left, right], dares) = (pair(b, x), b.dares() && !flag.is_empty());
            let result = b.binary(&flagged(opcode, flag, dares), left, right);
            b.poisoned(result, dares)
        }
        7..11 => {
            let (opcode, flag) = b.one_of(&[("shl", "nuw"), ("lshr", "exact"), ("ashr", "exact")]);
            let (by, dares) = (amount(b, shape), b.dares());
            let result = b.binary(&flagged(opcode, flag, dares), x, by);
            b.poisoned(result, dares)
        }
        11..15 => {
            let name = b.one_of(&["umin", "umax", "smin", "smax", "uadd.sat", "sadd.sat", "usub.sat", "ssub.sat"]);
            let operands = pair(b, x);
            b.intrinsic(name, shape, &operands)
        }
        15 => divide(b, x),
        16 => {
            let (name, dares) = (b.one_of(&["abs", "ctlz", "cttz"]), b.dares());
            let result = b.emit(shape, format!("call {shape} @llvm.{name}({x}, i1 {dares})"));
            b.poisoned(result, dares)
        }
        17 => match b.one_of(&["ctpop", "bitreverse", "freeze"]) {
            "freeze" => b.emit(shape, format!("freeze {x}")),
            name => b.intrinsic(name, shape, &[x]),
        },
        18 => {
            let (name, low, by) = (b.one_of(&["fshl", "fshr"]), b.operand(shape), b.operand(shape));
            b.intrinsic(name, shape, &[x, low, by])
        }
        _ => {
            let (name, by) = (b.one_of(&["ushl.sat", "sshl.sat"]), amount(b, shape));
            b.intrinsic(name, shape, &[x, by])
        }
    }
}

fn flagged(opcode: &str, flag: &str, is_set: bool) -> String {
    if is_set { format!("{opcode} {flag}") } else { opcode.to_owned() }
}

/// `x` and another operand, in either order.
fn pair(b: &mut Builder, x: Value) -> [Value; 2] {
    b.mark_used(x);
    let other = b.operand(x.shape);
    if b.chance(0.25) { [other, x] } else { [x, other] }
}

/// A shift amount, which is over-wide in some lanes only where the program makes poison.
fn amount(b: &mut Builder, shape: Shape) -> Value {
    let greatest = u64::from(shape.width() - 1);
    if shape.lanes() > 1 && b.dares() {
        let any = if b.chance(0.5) { b.variable(shape) } else { b.constant_between(shape, 0, greatest + 1) };
        return b.poisoned(any, true);
    }
    if b.chance(0.5) {
        return b.constant_between(shape, 0, greatest);
    }
    let (any, limit) = (b.variable(shape), b.splat(shape, greatest));
    if shape.width().is_power_of_two() {
        b.binary("and", any, limit)
    } else {
        b.intrinsic("umin", shape, &[any, limit])
    }
}

/// A signed divisor is never -1, so no quotient overflows. An `i1` has no other.
fn divide(b: &mut Builder, x: Value) -> Value {
    let shape = x.shape;
    let signed = shape.width() > 1 && b.chance(0.5);
    let divisor = if b.chance(0.5) {
        b.constant_between(shape, 1, shape.ones() - u64::from(signed))
    } else {
        let (any, one) = (b.variable(shape), b.splat(shape, 1));
        let any = b.defined(any);
        if signed {
            let next = b.binary("add", any, one);
            let is_safe = b.compare("ugt", next, one);
            b.select(is_safe, any, one)
        } else {
            b.intrinsic("umax", shape, &[any, one])
        }
    };
    let opcode = b.one_of(if signed { &["sdiv", "srem"] } else { &["udiv", "urem"] });
    b.binary(opcode, x, divisor)
}

fn compare(b: &mut Builder) {
    let x = b.narrow();
    compared(b, x);
}

pub fn compared(b: &mut Builder, x: Value) -> Value {
    let (predicate, [left, right], dares) = (b.one_of(&PREDICATES), pair(b, x), b.dares());
    let mask = b.compare(&format!("{}{predicate}", if dares { "samesign " } else { "" }), left, right);
    b.poisoned(mask, dares)
}

/// `a == b && c == d`, its inverse, and what only looks like them.
fn joined_tests(b: &mut Builder) {
    let (x, (predicate, opcode)) = (b.narrow(), b.one_of(&[("eq", "and"), ("ne", "or"), ("eq", "or"), ("ne", "and")]));
    let [first, second] = [(); 2].map(|()| {
        let [left, right] = pair(b, x);
        b.compare(predicate, left, right)
    });
    b.binary(opcode, first, second);
}

/// A mask for vectors of this shape: an earlier one, bits from outside or from an integer, or a compare of any lanes.
pub fn mask(b: &mut Builder, like: Shape) -> Value {
    let shape = like.with_width(1);
    if let Some(earlier) = b.find(|value| value.shape == shape).filter(|_| b.chance(0.7)) {
        return earlier;
    }
    let width = match b.between(0, 7) {
        0 => return b.operand(shape),
        1 => {
            let bits = b.variable(Shape::scalar(shape.lanes()));
            return b.cast("bitcast", bits, shape);
        }
        2 => b.ordinary_width(like),
        3 => b.width(),
        _ => like.width(),
    };
    let x = b.variable(like.with_width(width));
    compared(b, x)
}

pub fn select(b: &mut Builder) {
    let mut x = b.narrow();
    if x.shape.width() == 1 && b.chance(0.7) {
        let width = b.width();
        x = b.variable(x.shape.with_width(width));
    }
    let condition = if b.chance(0.2) { b.variable(Shape::scalar(1)) } else { mask(b, x.shape) };
    let [yes, no] = pair(b, x);
    b.select(condition, yes, no);
}

/// The intrinsics that the pass restates before it lowers them.
fn rare(b: &mut Builder) {
    let x = b.narrow();
    let (shape, [left, right]) = (x.shape, pair(b, x));
    match b.between(0, 5) {
        0..3 => {
            let (name, flags) = (b.one_of(&["uadd", "sadd", "usub", "ssub", "umul", "smul"]), shape.with_width(1));
            let ty = format!("{{ {shape}, {flags} }}");
            let call = format!("call {ty} @llvm.{name}.with.overflow({left}, {right})");
            let both = b.add(Type::Aggregate(ty.clone()), Kind::Instruction(call));
            b.emit(flags, format!("extractvalue {ty} {both}, 1"));
            b.emit(shape, format!("extractvalue {ty} {both}, 0"));
        }
        3 => {
            let (name, width) = (b.one_of(&["ucmp", "scmp"]), b.one_of(&[2, 2, 3, 4, 8]));
            b.intrinsic(name, shape.with_width(width), &[left, right]);
        }
        4 => {
            // These may round either way, which the evaluator takes as poison.
            let (name, scale) = (b.one_of(&["umul.fix.sat", "smul.fix.sat"]), b.between(0, shape.width() - 1));
            let product = b.emit(shape, format!("call {shape} @llvm.{name}({left}, {right}, i32 {scale})"));
            b.poisoned(product, scale > 0);
        }
        _ => {
            b.intrinsic("clmul", shape, &[left, right]);
        }
    }
}

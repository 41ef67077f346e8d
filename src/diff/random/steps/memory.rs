//! Loads and stores: plain, volatile, atomic and masked; of buffers, the stack and variables; alone and in aggregates.

use super::lanewise;
use crate::diff::random::{
    builder::{Builder, Step},
    program::Kind,
    shape::{Shape, Type},
};

pub const STEPS: &[Step] = &[(1, masked), (2, revisit), (2, aggregate)];

fn masked(b: &mut Builder) {
    let mut x = b.narrow();
    // Most targets branch on each byte.
    if x.shape.lanes() > 32 {
        x = b.input(x.shape.with_lanes(12));
    }
    b.mark_used(x);
    let (shape, mask, (address, _)) = (x.shape, lanewise::mask(b, x.shape), b.place(x.shape));
    let mask = b.defined(mask);
    match b.one_of(&["load", "load", "store", "store", "expandload", "compressstore"]) {
        name @ ("load" | "expandload") => {
            b.emit(shape, format!("call {shape} @llvm.masked.{name}(ptr align 1 {address}, {mask}, {x})"));
        }
        name => b.effect(format!("call void @llvm.masked.{name}({x}, ptr align 1 {address}, {mask})")),
    }
}

/// Reads what the program itself has put in memory, perhaps as another type.
fn revisit(b: &mut Builder) {
    let x = b.narrow();
    let shape = x.shape;
    let contents = b.constant_between(shape, 0, shape.ones());
    let Kind::Constant(contents) = b.program.node(contents.id).kind.clone() else { unreachable!("it is a constant") };
    let kind = b.between(0, 3);
    let address = match kind {
        0 => b.add(Type::Pointer, Kind::Variable(format!("internal constant {shape} {contents}"))),
        1 => b.add(Type::Pointer, Kind::Variable(format!("global {shape} {contents}"))),
        2 => b.add(Type::Pointer, Kind::Instruction(format!("alloca {shape}"))),
        _ => b.buffer(shape.bytes()),
    };
    if kind == 1 {
        b.emit(shape, format!("load {shape}, ptr {address}, align 1"));
    }
    if kind > 0 {
        b.effect(format!("store {x}, ptr {address}, align 1"));
    }
    // Only whole bytes that hold no poison mean the same in every type.
    let width = b.one_of(&[1, 2, 4, 8]);
    let is_recast = shape.bits().is_multiple_of(8) && shape.bits() <= 256 && !b.may_be_poison(x) && b.chance(0.5);
    let read = if is_recast { Shape::vector(shape.bits() / width, width) } else { shape };
    let loaded = b.emit(read, format!("load {read}, ptr {address}, align 1"));
    b.poisoned(loaded, b.may_be_poison(x));
}

/// Puts a vector in a struct or an array, takes that through memory or a `select`, and takes the members out again.
fn aggregate(b: &mut Builder) {
    let x = b.narrow();
    let shape = x.shape;
    let (ty, other, paths) = match b.between(0, 2) {
        0 => (format!("[2 x {shape}]"), shape, ["1", "0"]),
        1 => (format!("{{ i8, {shape} }}"), Shape::scalar(8), ["1", "0"]),
        _ => (format!("<{{ <3 x i2>, [1 x {shape}] }}>"), Shape::vector(3, 2), ["1, 0", "0"]),
    };
    let emit = |b: &mut Builder, text: String| b.add(Type::Aggregate(ty.clone()), Kind::Instruction(text));
    let size = 2 * shape.bytes().next_power_of_two().max(8);
    let start = if b.chance(0.5) {
        b.add(Type::Aggregate(ty.clone()), Kind::ANY_PARAMETER)
    } else {
        b.add(Type::Aggregate(ty.clone()), Kind::Constant("zeroinitializer".into()))
    };
    let mut whole = emit(b, format!("insertvalue {ty} {start}, {x}, {}", paths[0]));
    match b.between(0, 3) {
        0 => {
            let condition = b.variable(Shape::scalar(1));
            whole = emit(b, format!("select {condition}, {ty} {whole}, {ty} {start}"));
        }
        1 => whole = emit(b, format!("freeze {ty} {whole}")),
        _ => {
            let address = b.buffer(size);
            b.effect(format!("store {ty} {whole}, ptr {address}, align 1"));
            whole = emit(b, format!("load {ty}, ptr {address}, align 1"));
        }
    }
    b.emit(other, format!("extractvalue {ty} {whole}, {}", paths[1]));
    let member = b.emit(shape, format!("extractvalue {ty} {whole}, {}", paths[0]));
    b.poisoned(member, b.may_be_poison(x));
}

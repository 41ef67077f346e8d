//! Loads and stores: plain, volatile, atomic and masked; of buffers, the stack and variables; alone and in aggregates.

use super::{
    super::{
        builder::{Builder, MOST_ROUNDS, Value},
        program::{Id, Kind},
        shape::{Shape, Type},
    },
    lanewise,
};

fn buffer(b: &mut Builder, bytes: u32) -> Id {
    b.add(Type::Pointer, Kind::Parameter(Some(format!("{bytes} bytes"))))
}

/// The address of a value in a new buffer, which is another in each round of a loop. Also says whether it is aligned.
fn place(b: &mut Builder, shape: Shape) -> (Id, bool) {
    let is_aligned = b.chance(0.3);
    let Some(round) = b.round() else { return (buffer(b, shape.bytes()), is_aligned) };
    let (element, stride) = match is_aligned {
        // No target aligns a type beyond that, but for small vectors on some.
        true => (shape.to_string(), shape.bytes().next_power_of_two().max(8)),
        false => (format!("[{} x i8]", shape.bytes()), shape.bytes()),
    };
    let start = buffer(b, stride * MOST_ROUNDS);
    (b.add(Type::Pointer, Kind::Instruction(format!("getelementptr {element}, ptr {start}, i32 {round}"))), is_aligned)
}

/// The words of a load or a store that go before its operands, and its address with the words after that.
fn access(b: &mut Builder, shape: Shape) -> (&'static str, String) {
    let (address, is_aligned) = place(b, shape);
    match b.between(0, 19) {
        0 => ("volatile ", format!("ptr {address}, align 1")),
        1..6 if shape.is_narrow_vector() && is_aligned && [8, 16, 32].contains(&shape.bits()) => {
            ("atomic ", format!("ptr {address} monotonic, align {}", shape.bytes()))
        }
        _ if is_aligned => ("", format!("ptr {address}")),
        _ => ("", format!("ptr {address}, align 1")),
    }
}

pub fn load(b: &mut Builder, shape: Shape) -> Value {
    let (manner, address) = access(b, shape);
    b.emit(shape, format!("load {manner}{shape}, {address}"))
}

pub fn store(b: &mut Builder, value: Value) {
    let (manner, address) = access(b, value.shape);
    b.effect(format!("store {manner}{value}, {address}"));
}

pub fn masked(b: &mut Builder) {
    let mut x = b.narrow();
    // Most targets branch on each byte.
    if x.shape.lanes() > 32 {
        x = b.input(x.shape.with_lanes(12));
    }
    b.mark_used(x);
    let (shape, mask, (address, _)) = (x.shape, lanewise::mask(b, x.shape), place(b, x.shape));
    let mask = b.defined(mask);
    match b.one_of(&["load", "load", "store", "store", "expandload", "compressstore"]) {
        name @ ("load" | "expandload") => {
            b.emit(shape, format!("call {shape} @llvm.masked.{name}(ptr align 1 {address}, {mask}, {x})"));
        }
        name => b.effect(format!("call void @llvm.masked.{name}({x}, ptr align 1 {address}, {mask})")),
    }
}

/// Reads what the program itself has put in memory, perhaps as another type.
pub fn revisit(b: &mut Builder) {
    let x = b.narrow();
    let shape = x.shape;
    let contents = b.constant_between(shape, 0, shape.ones());
    let Kind::Constant(contents) = b.program.node(contents.id).kind.clone() else { unreachable!("it is a constant") };
    let kind = b.between(0, 3);
    let address = match kind {
        0 => b.add(Type::Pointer, Kind::Variable(format!("internal constant {shape} {contents}"))),
        1 => b.add(Type::Pointer, Kind::Variable(format!("global {shape} {contents}"))),
        2 => b.add(Type::Pointer, Kind::Instruction(format!("alloca {shape}"))),
        _ => buffer(b, shape.bytes()),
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
pub fn aggregate(b: &mut Builder) {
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
        b.add(Type::Aggregate(ty.clone()), Kind::Parameter(None))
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
            let address = buffer(b, size);
            b.effect(format!("store {ty} {whole}, ptr {address}, align 1"));
            whole = emit(b, format!("load {ty}, ptr {address}, align 1"));
        }
    }
    b.emit(other, format!("extractvalue {ty} {whole}, {}", paths[1]));
    let member = b.emit(shape, format!("extractvalue {ty} {whole}, {}", paths[0]));
    b.poisoned(member, b.may_be_poison(x));
}

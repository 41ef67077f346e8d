//! Loads and stores, each with a buffer of its own.

use super::{Builder, Value};
use crate::diff::random::{
    program::{Id, Kind},
    shape::{Shape, Type},
};

impl Builder {
    /// A pointer argument.
    pub fn buffer(&mut self, bytes: u32) -> Id {
        self.buffer_with(bytes, "")
    }

    /// A pointer argument with attributes, such as `noalias`.
    pub fn buffer_with(&mut self, bytes: u32, attributes: &str) -> Id {
        let attributes = attributes.split_whitespace().map(|attribute| format!("{attribute} ")).collect();
        self.add(Type::Pointer, Kind::Parameter { given: Some(format!("{bytes} bytes")), attributes })
    }

    /// The address of an element of an array. `index` is an operand with its type.
    pub fn element(&mut self, element: impl std::fmt::Display, array: Id, index: impl std::fmt::Display) -> Id {
        self.add(Type::Pointer, Kind::Instruction(format!("getelementptr inbounds {element}, ptr {array}, {index}")))
    }

    /// The address of a value in a new buffer, which is another in each round of a loop. Also says whether it is
    /// aligned.
    pub fn place(&mut self, shape: Shape) -> (Id, bool) {
        let is_aligned = self.chance(0.3);
        let Some((round, most_rounds)) = self.innermost_loop() else { return (self.buffer(shape.bytes()), is_aligned) };
        let (element, stride) = match is_aligned {
            // No target aligns a type beyond that, but for small vectors on some.
            true => (shape.to_string(), shape.bytes().next_power_of_two().max(8)),
            false => (format!("[{} x i8]", shape.bytes()), shape.bytes()),
        };
        let start = self.buffer(stride * most_rounds);
        (self.element(element, start, round), is_aligned)
    }

    pub fn load(&mut self, shape: Shape) -> Value {
        let (manner, address) = self.access(shape);
        self.emit(shape, format!("load {manner}{shape}, {address}"))
    }

    pub fn store(&mut self, value: Value) {
        let (manner, address) = self.access(value.shape);
        self.effect(format!("store {manner}{value}, {address}"));
    }

    pub fn load_from(&mut self, address: Id, shape: Shape) -> Value {
        self.emit(shape, format!("load {shape}, ptr {address}, align 1"))
    }

    pub fn store_to(&mut self, address: Id, value: Value) {
        self.effect(format!("store {value}, ptr {address}, align 1"));
    }

    /// The words of a load or a store that go before its operands, and its address with the words after that.
    fn access(&mut self, shape: Shape) -> (&'static str, String) {
        let (address, is_aligned) = self.place(shape);
        match self.between(0, 19) {
            0 => ("volatile ", format!("ptr {address}, align 1")),
            1..6 if shape.is_narrow_vector() && is_aligned && [8, 16, 32].contains(&shape.bits()) => {
                ("atomic ", format!("ptr {address} monotonic, align {}", shape.bytes()))
            }
            _ if is_aligned => ("", format!("ptr {address}")),
            _ => ("", format!("ptr {address}, align 1")),
        }
    }
}

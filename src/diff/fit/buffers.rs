//! The buffers of a kernel: first with room to spare, and then as it was seen to use them.

use std::ops::Range;

use crate::{
    diff::{
        annotation::{Given, sigil},
        eval::{Kind, Leaf, Program, Shape, Usage},
        image::{self, Buffer, Request, Role},
        kernel::{self, Kernel},
    },
    llvm::{Function, TypeKind, inspect},
};

/// The buffers of a kernel, with `room` bytes in those whose size is not given.
pub fn requests(function: Function, kernel: &Kernel, program: &Program, room: usize) -> Result<Vec<Request>, String> {
    let by_value = |label: String, role: Role, ty, given| {
        let (shape, is_input) = (program.layout.shape(ty)?, role == Role::Argument);
        if is_input && shape.leaves.iter().any(|leaf| leaf.kind == Kind::Pointer) {
            return Err(format!("{label} holds pointers within a vector or an aggregate"));
        }
        Ok(Request { label, role, shape, alignment: 1, is_input, given })
    };
    let mut requests = Vec::new();
    for ((parameter, label), given) in
        function.parameters().zip(kernel::parameter_names(function)).zip(kernel.given.clone())
    {
        requests.push(if parameter.ty().kind() == TypeKind::Pointer {
            let size = given.as_ref().and_then(Given::size).unwrap_or(room);
            let shape = Shape {
                leaves: array(Leaf { lanes: size.max(1), is_vector: true, ..Leaf::BYTE }, 0..size).collect(),
                size,
            };
            Request { label, role: Role::Pointee, shape, alignment: image::ALIGNMENT / 2, is_input: true, given }
        } else {
            by_value(label, Role::Argument, parameter.ty(), given)?
        });
    }
    if inspect::return_type(function).kind() != TypeKind::Void {
        requests.push(by_value("the result".into(), Role::Result, inspect::return_type(function), None)?);
    }
    for &(variable, object) in &program.variables {
        if variable.name().is_empty() {
            return Err("it may write a global variable that has no name".into());
        }
        let role = Role::Variable(variable.name(), object);
        requests.push(by_value(sigil('@', &variable.name()), role, inspect::content_type(variable), None)?);
    }
    Ok(requests)
}

/// Gives a pointer's buffer the lanes, the alignment and the size that the kernel uses.
pub fn fitted((buffer, usage): (&Buffer, Usage)) -> Request {
    let request = buffer.request.clone();
    // Other trials may take a path to a given buffer that was not touched, and assume anything.
    if request.role != Role::Pointee || usage.extent == 0 && request.given.is_some() {
        return request;
    }
    let size = if request.given.is_some() { buffer.bytes.len() } else { usage.extent };
    let is_input = usage.is_read || matches!(request.given, Some(Given::Exactly(_)));
    Request { alignment: usage.alignment.max(1), is_input, shape: layout(usage, size), ..request }
}

/// Floats lie where they were seen, so that those within a struct get fair values too. Elements fill the gaps.
fn layout(Usage { element, mut floats, .. }: Usage, size: usize) -> Shape {
    let element = element.unwrap_or(Leaf::BYTE);
    let (mut leaves, mut end) = (Vec::new(), 0);
    floats.sort_by_key(|float| float.offset);
    for float in floats {
        if float.offset >= end && float.offset + float.size() <= size {
            leaves.extend(array(element, end..float.offset).chain([float]));
            end = float.offset + float.size();
        }
    }
    leaves.extend(array(element, end..size));
    Shape { leaves, size }
}

/// As many elements as fit in some bytes, and then single bytes.
fn array(element: Leaf, bytes: Range<usize>) -> impl Iterator<Item = Leaf> {
    let whole = bytes.end - bytes.len() % element.size();
    let elements = (bytes.start..whole).step_by(element.size()).map(move |offset| Leaf { offset, ..element });
    elements.chain((whole..bytes.end).map(|offset| Leaf { offset, ..Leaf::BYTE }))
}

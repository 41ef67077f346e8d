//! Where values enter and leave the lane graph, and in which forms.

use super::{
    Lifter,
    accumulate::Member,
    operation::{Operation, natural_shape, shape_of},
};
use crate::{
    lane::{Shape, Signedness},
    llvm::{Lane, Opcode, Type, TypeKind, Value},
    pass::graph::{Expr, InsertionPoint, NodeId, Sink},
    recipe::{Fill, Form, Layout},
    target::Capability,
};

const BYTE_IN_WORD: Form = Form { layout: Layout { stride: 32, base: 32 }, fill: Fill::Low };

/// What a source reads.
#[derive(Clone, Copy)]
pub enum Origin<'m> {
    /// The memory of this load.
    Memory(Value<'m>),
    /// The memory of this load, with each byte extended to a word.
    Bytes(Value<'m>, Signedness),
    /// The bits of a value of any type.
    Bits(Value<'m>),
    /// The lanes of a vector, extended to elements of this size.
    Lanes(Value<'m>, u32),
}

/// Where a sink's value goes.
#[derive(Clone, Copy)]
pub enum Exit<'m> {
    /// To the memory of this store.
    Memory(Value<'m>),
    /// To the memory of this store, a byte from each word.
    Bytes(Value<'m>),
    /// In place of an instruction: for one user, or for all.
    Uses { of: Value<'m>, user: Option<Value<'m>> },
}

/// The size of the elements that hold a type's lanes, or that would steer them.
fn element_bits(ty: Type) -> u32 {
    let bits = match ty.kind() {
        TypeKind::Vector { element, .. } => element.bits().unwrap_or(64) as u32,
        _ => 8,
    };
    bits.next_power_of_two().clamp(8, 64)
}

impl<'m> Lifter<'m> {
    /// The node for a vector operand. One from a deeper loop is copied, so that it changes form outside that loop.
    pub(super) fn input(&mut self, value: Value<'m>) -> NodeId {
        let node = self.node_of(value);
        self.carried_here(node)
    }

    fn carried_here(&mut self, node: NodeId) -> NodeId {
        let graph = self.graph();
        let is_deeper =
            graph[node].point.is_hotter_than(graph.point) && !matches!(graph[node].original(), Expr::Constant(_));
        if is_deeper { graph.plain(Expr::Copy(node), graph[node].shape) } else { node }
    }

    pub(super) fn node_of(&mut self, value: Value<'m>) -> NodeId {
        if self.gives_bits(value) {
            self.read_back.insert(value);
        } else if let Some(&node) = self.nodes.get(&value) {
            return node;
        }
        let shape = shape_of(value.ty()).expect("operands have shapes");
        let node = match self.constant_lanes(value) {
            Some(lanes) => self.graph().constant(shape, lanes),
            None => {
                let is_compare = matches!(value.opcode(), Some(Opcode::ICmp | Opcode::FCmp));
                let stride = if is_compare { element_bits(value.operand(0).ty()) } else { self.edge_stride(shape) };
                let fill = if shape.width == 1 { Fill::Sign } else { Fill::Zero };
                let form = Form::new(Layout::in_order(stride), fill, shape.width);
                self.source(Origin::Lanes(value, stride), shape, form, self.point_after(value))
            }
        };
        self.nodes.entry(value).or_insert(node);
        node
    }

    /// The elements in which lanes cross an edge.
    fn edge_stride(&self, shape: Shape) -> u32 {
        if shape.is_narrow() {
            self.lifted.graph.target.promoted_width(shape.lanes)
        } else {
            shape.width.next_power_of_two()
        }
    }

    /// Whether this is a lifted bitcast to a type that has no form. Its node is that of its operand.
    fn gives_bits(&self, value: Value<'m>) -> bool {
        self.region.get(&value) == Some(&Operation::Bitcast) && natural_shape(value.ty()).is_none()
    }

    /// The lanes of a constant that has no expression. An undefined lane is like the first, so a splat stays one.
    fn constant_lanes(&self, value: Value<'m>) -> Option<Vec<u64>> {
        let lanes = value.constant_lanes()?;
        let defined = lanes.iter().find_map(|lane| if let Lane::Int(value) = lane { Some(*value) } else { None });
        let number = |index: u32| match lanes[self.lane(index, lanes.len() as u32) as usize] {
            Lane::Int(value) => Some(value),
            Lane::Undefined => Some(defined.unwrap_or_default()),
            Lane::Other(_) => None,
        };
        (0..lanes.len() as u32).map(number).collect()
    }

    /// The low `width` bits of an integer, with zeros above its own.
    pub(super) fn scalar(&mut self, value: Value<'m>, width: u32) -> NodeId {
        let shape = Shape::scalar(width);
        match value.as_int().or(value.is_undefined().then_some(0)) {
            Some(constant) => self.graph().constant(shape, [constant]),
            None => self.bits(value, shape),
        }
    }

    /// The bits of a value that is no vector of the graph's. If it was loaded just for this, they come from memory.
    pub(super) fn bits(&mut self, value: Value<'m>, shape: Shape) -> NodeId {
        let is_whole = value.ty().bits() == Some(8 * u64::from(shape.bytes()));
        if is_whole && value.is(Opcode::Load) && value.is_simple_access() && value.users().nth(1).is_none() {
            return self.load(value, shape);
        }
        self.read_back.insert(value);
        self.source(Origin::Bits(value), shape, Form::natural(shape), self.point_after(value))
    }

    /// The bytes of an access that the back end would split into them. The planner then sees what words cost.
    fn as_bytes(&self, access: Value<'m>, shape: Shape) -> Option<Shape> {
        let is_split = self.lifted.graph.target.has(Capability::BytewiseAccess) && access.alignment() == 1;
        let has_bytes = !shape.is_scalar() && matches!(shape.width, 4 | 8) && shape.bits().is_multiple_of(8);
        (is_split && has_bytes).then(|| Shape::new(shape.bytes(), 8))
    }

    pub(super) fn load(&mut self, load: Value<'m>, shape: Shape) -> NodeId {
        let point = self.insertion_points[&load];
        let Some(bytes) = self.as_bytes(load, shape) else {
            return self.source(Origin::Memory(load), shape, Form::natural(shape), point);
        };
        let extended = [Signedness::Unsigned, Signedness::Signed].map(|signedness| {
            self.read(Origin::Bytes(load, signedness), Form { fill: signedness.into(), ..BYTE_IN_WORD })
        });
        self.graph().at(point, |graph| {
            let bytes = graph.any_of(extended, bytes);
            graph.bitcast(bytes, shape)
        })
    }

    fn source(&mut self, origin: Origin<'m>, shape: Shape, form: Form, point: InsertionPoint) -> NodeId {
        let read = self.read(origin, form);
        let node = self.graph().at(point, |graph| graph.plain(read, shape));
        let (Origin::Memory(value) | Origin::Bytes(value, _) | Origin::Bits(value) | Origin::Lanes(value, _)) = origin;
        if shape_of(value.ty()) == Some(shape) || value.ty().int_bits() == Some(shape.width) && shape.is_scalar() {
            self.stated.of(value).for_each(|(reading, bounds)| self.lifted.graph.assume(node, reading, bounds));
        }
        node
    }

    fn read(&mut self, origin: Origin<'m>, form: Form) -> Expr {
        let (source, in_memory) = (self.lifted.origins.len() as u32, matches!(origin, Origin::Memory(_)));
        self.lifted.origins.push(origin);
        Expr::Source { source, form, in_memory }
    }

    pub(super) fn store(&mut self, store: Value<'m>) -> NodeId {
        let node = self.input(store.operand(0));
        let node = self.as_stored(node);
        let shape = self.lifted.graph[node].shape;
        if let Some(bytes) = self.as_bytes(store, shape) {
            let bytes = self.graph().bitcast(node, bytes);
            self.sink(Exit::Bytes(store), bytes, BYTE_IN_WORD);
        } else {
            self.sink(Exit::Memory(store), node, Form::natural(shape));
        }
        node
    }

    /// Makes an instruction's value again for those of its users that stay: beside it, or where its loop has ended.
    pub(super) fn serve_outside_users(&mut self, instruction: Value<'m>) {
        let is_read = self.read_back.contains(&instruction);
        let mut users: Vec<Value> = instruction.users().filter(|&user| is_read || !self.is_lifted(user)).collect();
        users.sort_by_key(|user| self.insertion_points[user].place.position);
        users.dedup();
        let Some(&first) = users.first() else { return };

        let own = self.point_of(instruction);
        let is_after_loop = |user: &Value<'m>| own.is_hotter_than(self.insertion_points[user]) && !user.is(Opcode::Phi);
        let each = !is_read && users.iter().all(is_after_loop);
        for user in if each { users.into_iter().map(Some).collect() } else { vec![None] } {
            self.move_to(user.unwrap_or(instruction));
            let mut node = self.carried_here(self.nodes[&instruction]);
            if let Some(&Member { op, partials, reading, .. }) = self.members.get(&instruction) {
                let width = instruction.ty().int_bits().expect("only scalars have outside users").max(partials.width);
                let extended = self.graph().resize(node, width, reading);
                node = self.graph().reduce(op, extended);
            }
            let form = self.exit_form(instruction, node, user.unwrap_or(first));
            self.sink(Exit::Uses { of: instruction, user }, node, form);
        }
    }

    fn exit_form(&self, instruction: Value<'m>, node: NodeId, user: Value<'m>) -> Form {
        let shape = self.lifted.graph[node].shape;
        match shape.width {
            _ if self.gives_bits(instruction) || shape.is_scalar() => Form::natural(shape),
            // A mask is returned in the elements that the back end promotes it to.
            1 if user.is(Opcode::Ret) => Form { layout: Layout::in_order(self.edge_stride(shape)), fill: Fill::High },
            // A mask steers best from elements of its user's size.
            1 => {
                let data = user.operands().chain([user]).filter(|value| value.ty().bits().is_some());
                let stride = data.map(|value| element_bits(value.ty())).max().unwrap_or(8);
                Form { layout: Layout::in_order(stride), fill: Fill::High }
            }
            _ => Form { layout: Layout::in_order(self.edge_stride(shape)), fill: Fill::Low },
        }
    }

    fn sink(&mut self, exit: Exit<'m>, node: NodeId, form: Form) {
        let graph = &mut self.lifted.graph;
        graph.sinks.push(Sink { node, form, point: graph.point, clears_padding: matches!(exit, Exit::Memory(_)) });
        self.lifted.exits.push(exit);
    }
}

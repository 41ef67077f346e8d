//! Writes a function's carrier graph as instructions, in place of those that were lifted.

mod boundary;
mod elements;
mod memory;
mod operations;
mod schedule;
mod special;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{
    graph::NodeId,
    lift::{Exit, Lifted},
    plan::Assembly,
};
use crate::{
    llvm::{Opcode, Type, TypeKind, Value},
    recipe::{
        Form,
        carrier::{Code, Graph, Id, Kind, Node, Place, read_bits},
    },
};
use elements::Elements;

struct Emitter<'a, 'm> {
    build: Elements<'m>,
    lifted: &'a Lifted<'m>,
    carriers: &'a Graph,
    nodes: &'a [Node],
    values: Vec<Option<Value<'m>>>,
    /// Words as vectors of other elements than they were made with.
    views: RefCell<FxHashMap<(Id, u32), Value<'m>>>,
    /// For each source that is not memory, its frozen bits.
    entered: RefCell<FxHashMap<u32, Value<'m>>>,
    /// Whether single bytes are loaded unfrozen, since a freeze keeps a load and its extension from being one instruction.
    /// That is on targets without vectors, unless the function counts on a freeze of its own.
    extends_in_loads: bool,
    /// Where the builder is.
    place: Place,
}

pub fn emit(lifted: &Lifted, assembly: &Assembly) {
    let incoming = |&(phi, form): &(NodeId, Form)| {
        lifted.graph[phi].ways[0].operands().iter().map(move |&from| assembly.planned(from, form))
    };
    let phi_words = assembly.phis.iter().map(|&(phi, form)| assembly.planned(phi, form));
    let stored = assembly.outputs.iter().zip(&lifted.graph.sinks).map(|(words, sink)| (words, Some(sink.spot.place)));
    let merged = assembly.phis.iter().flat_map(incoming).chain(phi_words).map(|words| (words, None));
    let roots: Vec<_> =
        stored.chain(merged).flat_map(|(words, user)| words.iter().map(move |word| (word.id, user))).collect();
    let order = schedule::schedule(assembly.carriers, lifted, &roots);

    let nodes = assembly.carriers.nodes();
    let has_freeze = lifted.replaced.iter().any(|(old, _)| old.is(Opcode::Freeze));
    let mut emitter = Emitter {
        build: Elements::before(lifted.anchors[0]),
        lifted,
        carriers: assembly.carriers,
        nodes: &nodes,
        values: vec![None; nodes.len()],
        views: RefCell::default(),
        entered: RefCell::default(),
        extends_in_loads: assembly.carriers.target.vector_bits.is_none() && !has_freeze,
        place: Place::default(),
    };
    let old_phis: FxHashMap<NodeId, Value> =
        lifted.replaced.iter().filter(|(old, _)| old.is(Opcode::Phi)).map(|&(old, node)| (node, old)).collect();
    for &(phi, form) in &assembly.phis {
        emitter.build.move_before(old_phis[&phi]);
        for word in assembly.planned(phi, form) {
            emitter.values[word.id.index()] = Some(emitter.build.phi(emitter.type_of(word.kind, form.layout.stride)));
        }
    }
    for (id, node) in order.into_iter().map(|id| (id, &nodes[id.index()])) {
        if !matches!(node.code, Code::Constant(_) | Code::Input(_)) {
            emitter.move_to(assembly.carriers.place(id));
            emitter.values[id.index()] = Some(emitter.operation(node));
        }
    }
    for entry @ &(phi, form) in &assembly.phis {
        for (words, (_, block)) in incoming(entry).zip(old_phis[&phi].incoming()) {
            for (own, word) in assembly.planned(phi, form).iter().zip(words) {
                let own = emitter.value(own.id);
                own.add_incoming(emitter.as_type(word.id, own.ty()), block);
            }
        }
    }

    let mut replacements = Vec::new();
    for ((sink, &exit), words) in lifted.graph.sinks.iter().zip(&lifted.exits).zip(&assembly.outputs) {
        emitter.move_to(sink.spot.place);
        let shape = lifted.graph[sink.node].shape;
        match exit {
            Exit::Bytes(store) => emitter.store_bytes(store, words),
            Exit::Memory(store) => emitter.store(store, words, shape),
            Exit::Uses { of, user } => replacements.push((of, user, emitter.leave(words, sink.form, shape, of.ty()))),
        }
    }
    emitter.replace(replacements, assembly);
}

impl<'m> Emitter<'_, 'm> {
    fn move_to(&mut self, place: Place) {
        self.place = place;
        self.build.move_before(self.lifted.anchors[place.position as usize]);
    }

    /// The type of a word with elements that are at least bytes, and as near to `element` bits as can be.
    fn type_of(&self, kind: Kind, element: u32) -> Type<'m> {
        let element = element.next_power_of_two().max(8);
        if kind.is_vector { self.build.int(element).vector(kind.bits / element) } else { self.build.int(kind.bits) }
    }

    /// A word in whatever type it has.
    fn value(&self, id: Id) -> Value<'m> {
        self.values[id.index()].unwrap_or_else(|| self.view(id, 8))
    }

    fn as_type(&self, id: Id, ty: Type<'m>) -> Value<'m> {
        self.view(id, ty.int_vector().map_or(8, |(_, element)| element))
    }

    /// A word as elements of `element` bits. An integer word stays an integer.
    fn view(&self, id: Id, element: u32) -> Value<'m> {
        let Node { code, kind, .. } = &self.nodes[id.index()];
        let ty = self.type_of(*kind, element);
        if let Some(value) = self.values[id.index()].filter(|value| value.ty() == ty) {
            return value;
        }
        *self.views.borrow_mut().entry((id, element)).or_insert_with(|| match code {
            Code::Constant(bytes) if !kind.is_vector => ty.constant(read_bits(bytes, 0, kind.bits)),
            Code::Constant(bytes) => {
                self.build.constant(element, (0..kind.bits / element).map(|at| read_bits(bytes, at * element, element)))
            }
            _ => {
                // Beside the word itself, the cast can serve all its users.
                let anchor = |place: Place| self.lifted.anchors[place.position as usize];
                self.build.move_before(anchor(self.carriers.place(id)));
                let cast = self.build.bitcast(self.values[id.index()].expect("operands come first"), ty);
                self.build.move_before(anchor(self.place));
                cast
            }
        })
    }

    /// Gives the old instructions' uses to their replacements, and erases them and all that turned out unused.
    fn replace(&self, replacements: Vec<(Value<'m>, Option<Value<'m>>, Value<'m>)>, assembly: &Assembly) {
        for (old, user, new) in replacements {
            match user {
                None => old.replace_uses_with(new),
                Some(user) => (0..)
                    .zip(user.operands())
                    .filter(|&(_, used)| used == old)
                    .for_each(|(index, _)| user.set_operand(index, new)),
            }
        }
        let replaced = &self.lifted.replaced;
        for &(old, node) in replaced.iter().filter(|(old, _)| old.ty().kind() != TypeKind::Void) {
            let shape = self.lifted.graph[node].shape;
            let has_its_bits = old.ty().is_narrow_vector() && !self.build.is_big_endian;
            let words = assembly
                .words(node, Form::natural(shape))
                .filter(|words| has_its_bits && words.len() == 1 && words[0].kind.bits == shape.bits());
            let is_ready = |id: &Id| self.carriers.place(*id).position <= self.lifted.graph[node].spot.place.position;
            old.describe_by(words.map(|words| words[0].id).filter(is_ready).and_then(|id| self.values[id.index()]));
        }

        let is_old: rustc_hash::FxHashSet<Value> = replaced.iter().map(|&(old, _)| old).collect();
        let operands = replaced.iter().flat_map(|(old, _)| old.operands()).filter(|operand| !is_old.contains(operand));
        let suspects: Vec<Value> = operands.chain(self.values.iter().flatten().copied()).collect();
        Value::erase_together(&replaced.iter().map(|&(old, _)| old).collect::<Vec<_>>());
        Value::erase_unused(&suspects);
    }
}

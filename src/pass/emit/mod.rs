//! Writes the instructions that were selected for a function's carrier graph, in place of those that were lifted.

mod boundary;
mod elements;
mod memory;
mod operations;
mod schedule;
mod special;

pub use operations::opcode_of;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{
    graph::NodeId,
    lift::{Exit, Lifted, Origin},
    plan::Assembly,
    targets::require_vector_bits,
};
use crate::{
    lane::container,
    llvm::{Opcode, Type, TypeKind, Value},
    recipe::{
        Form, Words,
        carrier::{Code, Id, Node, ProgramPoint, Selection, WordType, read_bits},
    },
    target::{Target, Workaround},
};
use elements::Elements;

struct Emitter<'a, 'm> {
    build: Elements<'m>,
    lifted: &'a Lifted<'m>,
    target: Target,
    selection: &'a Selection,
    values: Vec<Option<Value<'m>>>,
    /// Words as vectors of other elements than they were made with.
    views: RefCell<FxHashMap<(Id, u32), Value<'m>>>,
    /// For each source that is not memory, its frozen bits.
    entered: RefCell<FxHashMap<u32, Value<'m>>>,
    /// Whether lone bytes are loaded unfrozen. They never are if the function counts on a freeze of its own.
    extends_in_loads: bool,
    /// Where the builder is.
    place: ProgramPoint,
}

/// The words that flow into a phi, edge by edge.
fn incoming<'a, 'g>(
    lifted: &'a Lifted,
    assembly: &'a Assembly<'g>,
    (phi, form): (NodeId, Form),
) -> impl Iterator<Item = &'a Words<'g>> {
    lifted.graph[phi].original().operands().iter().map(move |&from| assembly.planned(from, form))
}

/// The words that must be computed, each with the place of its user unless that is a phi.
fn roots(lifted: &Lifted, assembly: &Assembly) -> Vec<(Id, Option<ProgramPoint>)> {
    let stored = assembly.outputs.iter().zip(&lifted.graph.sinks).map(|(words, sink)| (words, Some(sink.point.place)));
    let phi_words = assembly.phis.iter().map(|&(phi, form)| assembly.planned(phi, form));
    let merged = assembly.phis.iter().flat_map(|&phi| incoming(lifted, assembly, phi)).chain(phi_words);
    let all = stored.chain(merged.map(|words| (words, None)));
    all.flat_map(|(words, user)| words.iter().map(move |word| (word.id, user))).collect()
}

/// The instructions that [`emit`] writes.
pub fn select(lifted: &Lifted, assembly: &Assembly) -> Selection {
    let roots: Vec<Id> = roots(lifted, assembly).into_iter().map(|(id, _)| id).collect();
    assembly.carriers.select(&roots, &|source| matches!(lifted.origins[source as usize], Origin::Memory(_)))
}

pub fn emit(lifted: &Lifted, assembly: &Assembly) {
    let mut selection = select(lifted, assembly);
    let order = schedule::schedule(&mut selection, lifted, &roots(lifted, assembly));
    let (target, selection) = (selection.target, &selection);
    let vectors = selection.iter().map(|(_, instruction)| instruction.node.kind).filter(|kind| kind.is_vector);
    require_vector_bits(lifted.anchors[0].block().function(), vectors.map(|kind| kind.bits).max().unwrap_or(0));

    let has_freeze = lifted.replaced.iter().any(|(old, _)| old.is(Opcode::Freeze));
    let mut emitter = Emitter {
        build: Elements::before(lifted.anchors[0]),
        lifted,
        target,
        selection,
        values: vec![None; selection.id_count()],
        views: RefCell::default(),
        entered: RefCell::default(),
        extends_in_loads: target.needs(Workaround::FreezeBlocksExtendingLoad) && !has_freeze,
        place: ProgramPoint::default(),
    };
    let old_phis: FxHashMap<NodeId, Value> =
        lifted.replaced.iter().filter(|(old, _)| old.is(Opcode::Phi)).map(|&(old, node)| (node, old)).collect();
    for &(phi, form) in &assembly.phis {
        emitter.build.move_before(old_phis[&phi]);
        for word in assembly.planned(phi, form) {
            emitter.values[word.id.index()] = Some(emitter.build.phi(emitter.type_of(word.kind, form.layout.stride)));
        }
    }
    for (id, instruction) in order.into_iter().map(|id| (id, &selection[id])) {
        if !matches!(instruction.node.code, Code::Constant(_) | Code::Input(_)) {
            emitter.move_to(instruction.place);
            emitter.values[id.index()] = Some(emitter.operation(instruction));
        }
    }
    for &(phi, form) in &assembly.phis {
        for (words, (_, block)) in incoming(lifted, assembly, (phi, form)).zip(old_phis[&phi].incoming()) {
            for (own, word) in assembly.planned(phi, form).iter().zip(words) {
                let own = emitter.value(own.id);
                own.add_incoming(emitter.as_type(word.id, own.ty()), block);
            }
        }
    }

    let mut replacements = Vec::new();
    let sinks = lifted.graph.sinks.iter().zip(&lifted.exits);
    for ((sink, &exit), (words, stores)) in sinks.zip(assembly.outputs.iter().zip(&assembly.stores)) {
        emitter.move_to(sink.point.place);
        let shape = lifted.graph[sink.node].shape;
        match exit {
            Exit::Bytes(store) => emitter.store_bytes(store, words),
            Exit::Memory(store) => emitter.store(store, stores),
            Exit::Uses { of, user } => replacements.push((of, user, emitter.leave(words, sink.form, shape, of.ty()))),
        }
    }
    emitter.replace(replacements, assembly);
}

impl<'m> Emitter<'_, 'm> {
    fn move_to(&mut self, place: ProgramPoint) {
        self.place = place;
        self.build.move_before(self.lifted.anchors[place.position as usize]);
    }

    fn node(&self, id: Id) -> &Node {
        &self.selection[id].node
    }

    /// The type of a word with elements that are at least bytes, and as near to `element` bits as can be.
    fn type_of(&self, kind: WordType, element: u32) -> Type<'m> {
        let element = container(element);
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
        let Node { code, kind, .. } = self.node(id);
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
                let anchor = |place: ProgramPoint| self.lifted.anchors[place.position as usize];
                self.build.move_before(anchor(self.selection[id].place));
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
            let is_ready = |id: &Id| {
                self.values[id.index()].is_some()
                    && self.selection[*id].place.position <= self.lifted.graph[node].point.place.position
            };
            old.describe_by(words.map(|words| words[0].id).filter(is_ready).and_then(|id| self.values[id.index()]));
        }

        let is_old: rustc_hash::FxHashSet<Value> = replaced.iter().map(|&(old, _)| old).collect();
        let operands = replaced.iter().flat_map(|(old, _)| old.operands()).filter(|operand| !is_old.contains(operand));
        let suspects: Vec<Value> = operands.chain(self.values.iter().flatten().copied()).collect();
        Value::erase_together(&replaced.iter().map(|&(old, _)| old).collect::<Vec<_>>());
        Value::erase_unused(&suspects);
    }
}

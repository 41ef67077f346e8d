//! The order in which words are computed.
//!
//! The source does each operation on all its words before the next, and a joined loop loads all its turns first. That keeps
//! more values alive than there are registers, and back ends do not undo it. So each word is finished before the next is
//! begun.

use crate::{
    llvm::{Opcode, Value},
    pass::lift::{Lifted, Operation, Origin},
    recipe::carrier::{Code, Id, ProgramPoint, Selection},
};

/// The nodes that the roots need, operands first. A root has the place of its user, unless that is a phi.
pub fn schedule(selection: &mut Selection, lifted: &Lifted, roots: &[(Id, Option<ProgramPoint>)]) -> Vec<Id> {
    let in_order: Vec<Id> = selection.iter().map(|(id, _)| id).collect();
    delay(selection, lifted, roots, &in_order);

    let (mut is_open, mut order) = (vec![true; selection.id_count()], Vec::new());
    let mut pending: Vec<(Id, bool)> = roots.iter().rev().map(|&(id, _)| (id, false)).collect();
    while let Some((id, has_operands)) = pending.pop() {
        if has_operands {
            order.push(id);
        } else if std::mem::take(&mut is_open[id.index()]) {
            pending.push((id, true));
            pending.extend(selection[id].node.operands.iter().rev().map(|&operand| (operand, false)));
        }
    }
    order
}

/// Moves each node to its first user, if all are in its block. A load stops before anything that may write memory.
fn delay(selection: &mut Selection, lifted: &Lifted, roots: &[(Id, Option<ProgramPoint>)], in_order: &[Id]) {
    let mut next_write = vec![u32::MAX; lifted.anchors.len() + 1];
    for (position, &anchor) in lifted.anchors.iter().enumerate().rev() {
        next_write[position] = if may_write(anchor) { position as u32 } else { next_write[position + 1] };
    }
    let mut latest = vec![u32::MAX; selection.id_count()];
    let need_by = |latest: &mut [u32], selection: &Selection, id: Id, user: Option<ProgramPoint>| {
        let own = selection[id].place;
        latest[id.index()] =
            latest[id.index()].min(user.filter(|user| user.block == own.block).unwrap_or(own).position);
    };
    roots.iter().for_each(|&(id, user)| need_by(&mut latest, selection, id, user));

    for &id in in_order.iter().rev() {
        let (node, own) = (selection[id].node.clone(), selection[id].place);
        let limit = match node.code {
            Code::Read { source, .. }
                if matches!(lifted.origins[source as usize], Origin::Memory(_) | Origin::Bytes(..)) =>
            {
                next_write[own.position as usize]
            }
            Code::Repeat { .. } => next_write[own.position as usize],
            Code::Read { .. } | Code::Input(_) | Code::Constant(_) => own.position,
            _ => u32::MAX,
        };
        let place = ProgramPoint { position: latest[id.index()].min(limit), ..own };
        selection.move_to(id, place);
        node.operands.iter().for_each(|&operand| need_by(&mut latest, selection, operand, Some(place)));
    }
}

fn may_write(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(Load) => !instruction.is_simple_access(),
        Some(Call) => Operation::of(instruction).is_none(),
        None | Some(Store | Invoke | CallBr | AtomicRmw | AtomicCmpXchg | VaArg) => true,
        Some(_) => false,
    }
}

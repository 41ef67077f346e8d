//! Selected instructions as text, one to a line, each with its price and its machine operations.
//!
//! ```text
//! block 0:
//!   t0: v256 = read s0[0..32]                       ; 0.40 load
//!   t1: v256 = and t0, 0x0f..                       ; 1.00 simple
//! results t1; cost 1.40
//! ```

use std::fmt;

use super::{Instruction, Selection};
use crate::recipe::carrier::{Code, Id};

/// A constant, most significant byte first. Two dots stand for more of the same.
fn literal(bytes: &[u8]) -> String {
    let repeats = |&size: &usize| size <= 16 && bytes.chunks(size).all(|part| bytes.starts_with(part));
    let period = [1, 2, 4, 8, 16].into_iter().find(repeats).unwrap_or(bytes.len()).min(bytes.len());
    let digits: String = bytes[..period].iter().rev().map(|byte| format!("{byte:02x}")).collect();
    format!("0x{digits}{}", if period < bytes.len() { ".." } else { "" })
}

impl Instruction {
    fn machine_ops(&self) -> String {
        let name = |(count, op): &(u32, _)| match format!("{op:?}").to_lowercase() {
            name if *count == 1 => name,
            name => format!("{count} {name}"),
        };
        self.machine_ops.iter().map(name).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut steps: Vec<_> = self.iter().filter(|(_, step)| !matches!(step.node.code, Code::Constant(_))).collect();
        steps.sort_by_key(|(_, step)| step.place.position);
        let mut numbers = vec![0; self.id_count()];
        steps.iter().enumerate().for_each(|(number, (id, _))| numbers[id.index()] = number);
        let name = |id: &Id| match &self[*id].node.code {
            Code::Constant(bytes) => literal(bytes),
            _ => format!("t{}", numbers[id.index()]),
        };
        let list = |ids: &[Id]| ids.iter().map(name).collect::<Vec<_>>().join(", ");

        for block in steps.chunk_by(|(_, one), (_, next)| one.place.block == next.place.block) {
            writeln!(f, "block {}:", block[0].1.place.block)?;
            for (id, step @ Instruction { node, .. }) in block {
                let ty = format!("{}{}", if node.kind.is_vector { 'v' } else { 'i' }, node.kind.bits);
                let text = format!("{}: {ty} = {} {}", name(id), node.code, list(&node.operands));
                writeln!(f, "{}", format!("  {text:47} ; {:.2} {}", self.price(step), step.machine_ops()).trim_end())?;
                if let Some(immediate) = node.code.immediate() {
                    writeln!(f, "      {immediate}")?;
                }
            }
        }
        writeln!(f, "results {}; cost {:.2}", list(&self.roots), self.cost())
    }
}

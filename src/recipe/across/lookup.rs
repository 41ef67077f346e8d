//! Lookups in tables that are held in registers: those known only at run time, long ones, and those of wide entries.

use crate::{
    lane::{Shape, ones},
    recipe::{
        Fill, Form, Job, Table, Words,
        bits::Bits,
        carrier::{Special, Word, WordType},
        context::TaskContext,
        need,
    },
};

/// The bytes of a table that one byte lookup takes.
const BLOCK: u32 = 16;

/// A task's table, as a string of bits.
struct Entries<'g> {
    bits: Bits<'g>,
    count: u32,
    width: u32,
}

impl<'g> Entries<'g> {
    /// Entries that fill the task's fields.
    fn of(cx: &TaskContext<'_, 'g>) -> Option<Entries<'g>> {
        let (Job::Lookup(table), width) = (&cx.task.job, cx.shape().width) else { return None };
        need(cx.kind().is_vector && cx.stride() == width && width >= 8)?;
        let shape = Shape::new(1 << cx.width(0), width);
        let form = Form::natural(shape);
        let words = match table {
            Table::Constant(entries) => {
                form.constant(cx.graph, form.layout.kind(cx.graph.target, shape.lanes), shape, |at| {
                    entries[at as usize]
                })
            }
            Table::Operand => (cx.supply)(1, form),
        };
        Some(Entries { bits: Bits::in_order(words, width), count: shape.lanes, width })
    }

    /// The table in parts of `bits`, each repeated to fill a word of `kind`. A shorter table is repeated too.
    fn parts(&self, bits: u32, kind: WordType) -> Words<'g> {
        let total = self.count * self.width;
        let part = |start: u32| {
            let size = bits.min(total).max(128);
            self.bits.slice(start, size.min(total), WordType::vector(size)).repeated(kind)
        };
        (0..total).step_by(bits as usize).map(part).collect()
    }
}

/// `pshufb` gives zero for a negative index. So each block of a long table is looked up with the index less the block's
/// start, and holds its xor with the block before: all but the index's own block then cancel.
pub fn by_blocks<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    need(cx.stride() == 8 && cx.graph.supports(Special::LookupInBlock, cx.kind()))?;
    let blocks = Entries::of(cx)?.parts(8 * BLOCK, cx.kind());
    let changes: Words = blocks.windows(2).map(|pair| pair[0] ^ pair[1]).collect();
    let look_up = |index: Word<'g>| {
        let later = (1..).zip(&changes).map(|(block, &change)| {
            (index.by(8) - index.splat(8, (block * BLOCK).into())).special(Special::LookupInBlock, &[change])
        });
        later.fold(index.special(Special::LookupInBlock, &blocks[..1]), |entry, change| entry ^ change)
    };
    Some(cx.words(0, Fill::Zero).into_iter().map(look_up).collect())
}

/// `tbl` takes up to four registers, and gives zero past their end. WebAssembly's `swizzle` takes one.
pub fn by_joined_registers<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let supports = |tables: &u32| cx.graph.supports(Special::LookupJoined { tables: *tables }, cx.kind());
    let most = [4, 1].into_iter().find(supports).filter(|_| cx.stride() == 8)?;
    let blocks = Entries::of(cx)?.parts(8 * BLOCK, cx.kind());
    let look_up = |index: Word<'g>| {
        let part = |(first, tables): (u32, &[Word<'g>])| {
            let own = index.by(8) - index.splat(8, (first * most * BLOCK).into());
            own.special(Special::LookupJoined { tables: tables.len() as u32 }, tables)
        };
        (0..).zip(blocks.chunks(most as usize)).map(part).reduce(|entry, part| entry | part)
    };
    cx.words(0, Fill::Zero).into_iter().map(look_up).collect()
}

/// `vpermb`, `vpermw` or `vpermd`, of one register or two. Further bits of the index select among their results.
pub fn by_permutes<'g>(cx: &TaskContext<'_, 'g>) -> Option<Words<'g>> {
    let (kind, element, index_bits) = (cx.kind(), cx.stride(), cx.width(0));
    let supports = |tables: &u32| cx.graph.supports(Special::Permute { element, tables: *tables }, kind);
    let most = [2, 1].into_iter().find(supports)?;
    let registers = Entries::of(cx)?.parts(kind.bits, kind);
    let tables = Some(most.min(registers.len() as u32)).filter(supports)?;
    let (permute, permuted_bits) = (Special::Permute { element, tables }, (tables * kind.bits / element).ilog2());
    let fill = if index_bits >= permuted_bits { Fill::Low } else { Fill::Zero };

    let look_up = |index: Word<'g>| {
        let at_top = |bit: u32| index.by(element) << (element - 1 - bit);
        if let (1, [lower, upper]) = (tables, &registers[..])
            && (*lower ^ *upper).as_splat(element) == Some(1 << (element - 1))
        {
            // The index's top bit is the entries' sign. Its other bits come along, and the table takes them out again.
            let moved = cx.graph.fields(kind, element, |at| u64::from(at) << (element - index_bits) & ones(element));
            return index.special(permute, &[*lower ^ moved]) ^ at_top(permuted_bits);
        }
        let entries = registers.chunks(tables as usize).map(|tables| index.special(permute, tables)).collect();
        let halve =
            |entries: Words<'g>, bit: u32| entries.chunks(2).map(|pair| at_top(bit).select(pair[1], pair[0])).collect();
        (permuted_bits..index_bits).fold(entries, halve)[0]
    };
    Some(cx.words(0, fill).into_iter().map(look_up).collect())
}

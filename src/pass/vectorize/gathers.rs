//! Gathers from a short table become lookups.
//!
//! ```text
//! %at = getelementptr i8, ptr @table, <32 x i64> %wide       %found = call @lanepack.lookup(<table>, %indices)
//! %r  = call @llvm.masked.gather(%at, %mask, %others)        %r     = select %mask, %found, %others
//! ```

use super::{
    table::{Read, Tables},
    vectors::{element, is_vector, splatted},
};
use crate::lane::Signedness;
use crate::llvm::{Builder, Intrinsic, Lane, Value};

/// Rewrites the gathers that can be, and tells whether there were any.
pub fn rewrite(tables: Tables) -> bool {
    let blocks = tables.analyses.function.blocks_in_order().into_iter();
    let gathers = blocks.flat_map(|(block, _)| block.instructions());
    let gathers: Vec<Value> = gathers.filter(|found| found.intrinsic() == Some(Intrinsic::MaskedGather)).collect();
    let mut replaced = Vec::new();
    for gather in gathers {
        let Some(Ok((table, indices))) = read(tables, gather) else { continue };
        if table.address(tables.analyses).is_some_and(|address| !address.is_available_before(gather)) {
            continue;
        }
        let builder = &Builder::before(gather);
        let found = table.look_up(builder, table.entries(tables.analyses, gather), indices);
        let (mask, others) = (gather.operand(1), gather.operand(2));
        let takes_all = mask.constant_lanes().is_some_and(|lanes| lanes.iter().all(|&lane| lane == Lane::Int(1)));
        gather.replace_uses_with(if takes_all { found } else { builder.select(mask, found, others) });
        replaced.push(gather);
    }
    Value::erase_unused(&replaced);
    !replaced.is_empty()
}

/// `None` unless a gather's addresses differ only in one index, which comes from packed data.
pub fn read<'a, 'm>(tables: Tables<'a, 'm>, gather: Value<'m>) -> Option<Read<'a, 'm>> {
    let addresses = gather.operand(0);
    let (indices, stride) = addresses.variable_index()?;
    if !is_vector(indices.ty()) || !tables.derived.contains(indices) || !(1..=64).contains(&stride) {
        return None;
    }
    // The stride is that of the last variable index, and the same value may stand earlier too.
    let (position, _) = addresses.operands().enumerate().filter(|&(_, operand)| operand == indices).last()?;
    let scalar = |(at, operand): (usize, Value<'m>)| match () {
        () if at == position => Some(element(operand.ty()).zero()),
        () if is_vector(operand.ty()) => splatted(operand),
        () => Some(operand),
    };
    let operands: Vec<Value> = addresses.operands().enumerate().map(scalar).collect::<Option<_>>()?;
    let first = Builder::before(gather).address_like(addresses, &operands);
    let start = tables.analyses.evolution(first);
    if first.is_instruction() && !operands.contains(&first) {
        first.erase();
    }
    Some(tables.in_memory(start?, stride as i64, (indices, Signedness::Signed), element(gather.ty())))
}

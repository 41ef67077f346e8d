//! Narrow lanes to wider entries in a GPU's words: weights to floats, and small tables.
//!
//! The job says only what the entries are. Each recipe sees for itself whether they are of a kind that it can make, so
//! it does not matter how the source spelt a sign, a zero point or a scale.

pub mod exponent;
pub mod permutes;
mod progression;

use super::{Job, Words, carrier::Word, context::TaskContext, need, permute};
use permute::Byte;

/// The entries of a task whose result fills its fields. Only bytes may be in planes.
fn entries<'a>(cx: &TaskContext<'a, '_>) -> Option<&'a [u64]> {
    let Job::Decode(entries) = &cx.task.job else { return None };
    need(cx.graph.target.permutes_words() && cx.stride() == cx.shape().width)?;
    need(cx.stride() == 8 || cx.layout().is_in_order())?;
    Some(entries)
}

/// Bfloats, two to a word, from floats that are exactly those.
fn top_halves<'g>(floats: &[Word<'g>]) -> Option<Words<'g>> {
    let pair = |pair: &[Word<'g>]| {
        let byte = |at: usize| pair.get(at / 2).map_or(Byte::Any, |&float| Byte::Of(float, 2 + at as u32 % 2));
        permute::gather(pair[0].graph, std::array::from_fn(byte))
    };
    floats.chunks(2).map(pair).collect()
}

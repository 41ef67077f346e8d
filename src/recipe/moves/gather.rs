//! Gathers source bytes into elements, and shifts each element by its own amount.
//!
//! One gather and one shift make a *layer*. An element takes as many layers as it has fields, or more where a field is
//! spread over more bytes than the element has. Bytes can be gathered in any order, so a stream that starts at the top
//! of each byte costs no more. Two fields of 5 bits into two bytes:
//!
//! ```text
//! source     [...bbbbb aaaaa...]
//! right      [....bbb. bb.aaaaa]  shifted right, and masked
//! left       [...bbbbb aaaaa...]  gathered anew, shifted left, and masked
//! result     [000bbbbb 000aaaaa]
//! ```

use std::collections::BTreeSet;

use super::{
    Chunk, Moves, Part, RightShift, Sources, Wanted, merge, overlap, shift_left_each, shift_right_each,
    sources::{Byte, Pick},
};
use crate::{
    lane::ones,
    recipe::{
        Fill, Words,
        carrier::{Special, Word, WordType, read_bits, write_bits},
        need,
    },
    target::Capability,
};

/// How the bytes of the operands reach the elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gather {
    /// Each layer gathers its own bytes. This can make any move.
    Apart,
    /// One gather gives each element all its bytes, and the layers share it.
    Shared,
    /// Every element is the same few bytes of one operand.
    Broadcast,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Left,
    Right,
}

/// One way to place a chunk: its byte's position in the gathered word, and how far the element then moves.
#[derive(Clone, Copy)]
struct Route {
    direction: Direction,
    distance: u32,
    position: u32,
}

struct Layer {
    direction: Direction,
    /// For each element, if it has chunks here.
    distances: Vec<Option<u32>>,
    bytes: Vec<Option<Byte>>,
    mask: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Elements<'a, 'g> {
    moves: &'a Moves<'a, 'g>,
    kind: WordType,
    bits: u32,
    right_shift: RightShift,
}

/// Layers in elements of `bits`.
pub fn by_layers<'g>(moves: &Moves<'_, 'g>, bits: u32, gather: Gather) -> Option<Words<'g>> {
    let elements = Elements::new(moves, bits)?;
    moves.without_signs()?;
    moves.each_word(elements.kind, |wanted| elements.realize(wanted, gather))
}

/// Moves each lane to the top of its element, and then all down alike. That clears or sign-extends with no mask.
pub fn from_the_top<'g>(moves: &Moves<'_, 'g>, gather: Gather) -> Option<Words<'g>> {
    let (cx, bits) = (moves.cx, moves.cx.stride());
    let elements = Elements::new(moves, bits)?;
    let used = match cx.fill() {
        Fill::Sign => cx.shape().width,
        _ => moves.wanted.chunks.iter().map(|chunk| chunk.to % bits + chunk.length).max()?,
    };
    let spare = bits - used;
    need(spare > 0)?;
    moves.each_word(elements.kind, |wanted| {
        let mut raised = Wanted { chunks: Vec::new(), zeros: vec![0; wanted.zeros.len()] };
        wanted.chunks.iter().for_each(|chunk| raised.add(chunk.to + spare, Some(chunk.from), chunk.length));
        for start in (0..elements.kind.bits).step_by(bits as usize) {
            write_bits(&mut raised.zeros, start + spare, used, read_bits(&wanted.zeros, start, used));
        }
        let at_top = elements.realize(&raised, gather)?.by(bits);
        Some(if cx.fill() == Fill::Sign { at_top.shift_right_signed(spare) } else { at_top >> spare })
    })
}

/// VBMI takes each byte of the result from any bit of its 64-bit element.
pub fn by_multishift<'g>(moves: &Moves<'_, 'g>) -> Option<Words<'g>> {
    need(moves.has(Capability::BytePermute))?;
    moves.without_signs()?;
    let kind = moves.vector()?;
    let in_order = |wanted: &Wanted, is_descending: bool| {
        let (bytes, mut offsets) = (shared_bytes(wanted, 64, is_descending)?, vec![None; kind.bytes() as usize]);
        for chunk in &wanted.chunks {
            let from = 8 * position_in(&bytes, 64, chunk) + chunk.from.bit % 8;
            let offset = from.wrapping_sub(chunk.to % 8) % 64;
            need(*offsets[chunk.to as usize / 8].get_or_insert(offset) == offset)?;
        }
        let picks: Vec<_> = bytes.iter().map(|byte| byte.map_or(Pick::Any, Pick::From)).collect();
        let offsets = moves.cx.graph.fields(kind, 8, |at| offsets[at as usize].unwrap_or_default().into());
        let (word, mask) = (offsets.special(Special::MultiShift, &[moves.sources.gather(&picks)]), wanted.sourced());
        Some(merge(moves.cx, kind, wanted, &[Part { word, junk: mask.iter().map(|byte| !byte).collect(), mask }]))
    };
    moves.each_word(kind, |wanted| in_order(wanted, false).or_else(|| in_order(wanted, true)))
}

/// A word in which each element has all the bytes that it needs, in the order of their addresses or in the reverse.
fn shared_bytes(wanted: &Wanted, element: u32, is_descending: bool) -> Option<Vec<Option<Byte>>> {
    let (mut bytes, room) = (vec![None; wanted.zeros.len()], element as usize / 8);
    for chunks in wanted.chunks.chunk_by(|one, other| one.to / element == other.to / element) {
        let mut needed = Vec::from_iter(chunks.iter().map(|chunk| chunk.byte()).collect::<BTreeSet<Byte>>());
        need(needed.len() <= room)?;
        if is_descending {
            needed.reverse();
        }
        let slots = &mut bytes[(chunks[0].to / element) as usize * room..];
        slots.iter_mut().zip(needed).for_each(|(slot, byte)| *slot = Some(byte));
    }
    Some(bytes)
}

/// Which byte of its element has a chunk's source.
fn position_in(bytes: &[Option<Byte>], element: u32, chunk: &Chunk) -> u32 {
    let own = &bytes[(chunk.to / element * element / 8) as usize..];
    own.iter().position(|&byte| byte == Some(chunk.byte())).expect("the element has its bytes") as u32
}

impl<'a, 'g> Elements<'a, 'g> {
    fn new(moves: &'a Moves<'a, 'g>, bits: u32) -> Option<Elements<'a, 'g>> {
        let (kind, has_all_shifts) = (moves.vector()?, moves.has(Capability::ByteArithmetic));
        need(matches!(bits, 16 | 32 | 64) || bits == 8 && has_all_shifts)?;
        Some(Elements { moves, kind, bits, right_shift: RightShift::of(moves.cx.graph, kind, bits) })
    }

    fn realize(self, wanted: &Wanted, gather: Gather) -> Option<Word<'g>> {
        let sources = &self.moves.sources;
        let finish = |layers: &[Layer], gathered: Word<'g>| {
            let part = |layer: &Layer| self.shifted(layer, gathered, |_| true);
            merge(self.moves.cx, self.kind, wanted, &layers.iter().map(part).collect::<Vec<_>>())
        };
        match gather {
            Gather::Apart => Some(self.apart(wanted)),
            Gather::Shared => {
                let plan = |is_descending: bool| {
                    let bytes = shared_bytes(wanted, self.bits, is_descending)?;
                    Some((self.layers_from(wanted, |chunk| position_in(&bytes, self.bits, chunk))?, bytes))
                };
                let (layers, bytes) = [false, true].into_iter().filter_map(plan).min_by_key(|plan| plan.0.len())?;
                let picks: Vec<_> = bytes.iter().map(|byte| byte.map_or(Pick::Any, Pick::From)).collect();
                Some(finish(&layers, sources.gather(&picks)))
            }
            Gather::Broadcast => {
                need(self.bits >= 32)?;
                let first = wanted.chunks.iter().map(|chunk| chunk.from).min()?;
                need(wanted.chunks.iter().all(|chunk| chunk.from.operand == first.operand))?;
                // An operand that was priced as a register may turn out to be a read, and the recipe must still apply.
                let (window, held) = [Sources::window, Sources::whole_window]
                    .into_iter()
                    .map(|window| window(sources, first, WordType::scalar(self.bits)))
                    .find(|(_, held)| wanted.chunks.iter().all(|chunk| held.contains(&chunk.from.bit)))?;
                let layers = self.layers_from(wanted, |chunk| (chunk.from.bit - held.start) / 8)?;
                Some(finish(&layers, window.broadcast(self.bits, self.kind)))
            }
        }
    }

    fn apart(self, wanted: &Wanted) -> Word<'g> {
        let nearby = |chunk: &Chunk| {
            let own = chunk.to % self.bits / 8;
            let positions = own.saturating_sub(1)..(own + 2).min(self.bits / 8);
            let routes: Vec<Route> = positions.flat_map(|position| self.routes(chunk, position)).collect();
            let shortest = |direction: Direction| {
                routes.iter().copied().filter(|route| route.direction == direction).min_by_key(|route| route.distance)
            };
            [Direction::Left, Direction::Right].into_iter().filter_map(shortest).collect()
        };
        let layers = self.layers(wanted, nearby).expect("every chunk can move left or right");
        let stage = self.moves.sources.stage(wanted.chunks.iter().map(|chunk| (chunk.to / 8, chunk.byte())), self.kind);
        let sourced = wanted.sourced();
        let part = |layer: &Layer| {
            let gather = |unused: Pick<Byte>| {
                stage.gather(&layer.bytes.iter().map(|byte| byte.map_or(unused, Pick::From)).collect::<Vec<_>>())
            };
            // Zeros for the unused bytes are free in a byte shuffle, but are asked for only where they save a mask.
            let is_used = |at: usize| layer.bytes[at].is_some();
            let harm = |junk: Vec<u8>| (overlap(&junk, &sourced), overlap(&junk, &wanted.zeros));
            let (with_zeros, without) = (harm(self.junk(layer, is_used)), harm(self.junk(layer, |_| true)));
            match !with_zeros.0 && with_zeros != without {
                true => self.shifted(layer, gather(Pick::Zero), is_used),
                false => self.shifted(layer, gather(Pick::Any), |_| true),
            }
        };
        merge(self.moves.cx, self.kind, wanted, &layers.iter().map(part).collect::<Vec<_>>())
    }

    /// The shifts that take a chunk home from this byte of its element.
    fn routes(self, chunk: &Chunk, position: u32) -> impl Iterator<Item = Route> + use<> {
        let (to, from) = (chunk.to % self.bits, 8 * position + chunk.from.bit % 8);
        let can_go_right = |&distance: &u32| match self.right_shift {
            RightShift::Native => true,
            RightShift::MultiplyHigh => distance > 0,
            RightShift::ByWayOfLeft => distance <= 8 && to < self.bits - 8,
        };
        let ways =
            [(Direction::Left, to.checked_sub(from)), (Direction::Right, from.checked_sub(to).filter(can_go_right))];
        let position = chunk.to / self.bits * self.bits / 8 + position;
        ways.into_iter()
            .filter_map(move |(direction, distance)| Some(Route { direction, distance: distance?, position }))
    }

    /// The layers for a word that is gathered already.
    fn layers_from(self, wanted: &Wanted, position: impl Fn(&Chunk) -> u32) -> Option<Vec<Layer>> {
        self.layers(wanted, |chunk| self.routes(chunk, position(chunk)).collect())
    }

    /// Puts each chunk in the first layer that can take it. Those with only one route go first.
    fn layers(self, wanted: &Wanted, routes: impl Fn(&Chunk) -> Vec<Route>) -> Option<Vec<Layer>> {
        let mut chunks: Vec<(Chunk, Vec<Route>)> = wanted.chunks.iter().map(|chunk| (*chunk, routes(chunk))).collect();
        chunks.sort_by_key(|(_, routes)| routes.len());
        let mut layers: Vec<Layer> = Vec::new();
        for (chunk, routes) in chunks {
            let element = (chunk.to / self.bits) as usize;
            let fits = |layer: &Layer, route: &Route, distance: Option<u32>| {
                layer.direction == route.direction
                    && layer.distances[element] == distance
                    && layer.bytes[route.position as usize].is_none_or(|byte| byte == chunk.byte())
            };
            let pairs = || (0..layers.len()).flat_map(|layer| routes.iter().map(move |route| (layer, *route)));
            let alongside = pairs().find(|(layer, route)| fits(&layers[*layer], route, Some(route.distance)));
            let found = alongside.or_else(|| pairs().find(|(layer, route)| fits(&layers[*layer], route, None)));
            let (index, route) = found.or(routes.first().map(|&route| (layers.len(), route)))?;
            if index == layers.len() {
                let (distances, size) = (vec![None; (self.kind.bits / self.bits) as usize], self.kind.bytes() as usize);
                layers.push(Layer {
                    direction: route.direction,
                    distances,
                    bytes: vec![None; size],
                    mask: vec![0; size],
                });
            }
            let layer = &mut layers[index];
            layer.distances[element] = Some(route.distance);
            layer.bytes[route.position as usize] = Some(chunk.byte());
            layer.mask[chunk.to as usize / 8] |= chunk.mask();
        }
        Some(layers)
    }

    /// The bits beside a layer's own that may be set, if these of its gathered bytes may be.
    fn junk(self, layer: &Layer, may_be_set: impl Fn(usize) -> bool) -> Vec<u8> {
        let mut junk: Vec<u8> = (0..layer.bytes.len()).map(|at| if may_be_set(at) { 0xFF } else { 0 }).collect();
        for (element, start) in (0..).zip((0..self.kind.bits).step_by(self.bits as usize)) {
            let (bits, distance) = (read_bits(&junk, start, self.bits), layer.distance(element));
            let moved = if layer.direction == Direction::Left { bits << distance } else { bits >> distance };
            write_bits(
                &mut junk,
                start,
                self.bits,
                moved & !read_bits(&layer.mask, start, self.bits) & ones(self.bits),
            );
        }
        junk
    }

    fn shifted(self, layer: &Layer, gathered: Word<'g>, may_be_set: impl Fn(usize) -> bool) -> Part<'g> {
        let (word, first) = (gathered.by(self.bits), layer.distance(0));
        let is_uniform = layer.distances.iter().flatten().all(|&distance| distance == first);
        let word = match layer.direction {
            Direction::Left if is_uniform => word << first,
            Direction::Right if is_uniform => word >> first,
            Direction::Left => shift_left_each(word, |element| layer.distance(element)),
            Direction::Right => shift_right_each(word, |element| layer.distance(element))
                .unwrap_or_else(|| shift_left_each(word, |element| 8 - layer.distance(element)) >> 8),
        };
        Part { word, mask: layer.mask.clone(), junk: self.junk(layer, may_be_set) }
    }
}

impl Layer {
    /// An element with no chunk here moves as the first with one does, so that a uniform shift stays uniform.
    fn distance(&self, element: u32) -> u32 {
        let first = || self.distances.iter().flatten().next().copied();
        self.distances[element as usize].or_else(first).expect("a layer has chunks")
    }
}

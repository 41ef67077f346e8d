//! Memory: objects with bounds, in which each bit is known or poison.

use std::{collections::BTreeMap, ops::Range, rc::Rc};

use dashu_int::IBig;

use super::{
    bits::{Order, bytes_of},
    estimate::Estimate,
    format::Format,
    lane::{Lane, Lanes, Origin},
    notes::{Notes, Stop},
    shape::{Kind, LARGEST_OBJECT, Leaf, Shape},
};

/// A buffer, a global variable or an `alloca`.
#[derive(Clone, Default)]
pub struct Object {
    pub bytes: Vec<u8>,
    /// A set bit for each bit of `bytes` that is not poison.
    pub known: Vec<u8>,
    /// The floats with many right values, by their first byte. Their bits are not among the known ones.
    pub estimates: BTreeMap<usize, (Format, Rc<Estimate>)>,
    /// What its address is a multiple of.
    pub alignment: usize,
    pub read_only: bool,
    /// Where a buffer lies in the input, in bytes.
    pub input_offset: Option<usize>,
    pub usage: Usage,
    /// What was stored last, so that the origins of lanes survive a visit to the stack.
    last_store: Option<(Leaf, Lanes)>,
}

/// What a run did with an object.
#[derive(Clone, Default)]
pub struct Usage {
    /// The end of the furthest access.
    pub extent: usize,
    /// The greatest alignment that an access assumed.
    pub alignment: usize,
    /// The largest scalar or vector that was accessed, preferably not one of floats.
    pub element: Option<Leaf>,
    /// Each access to floats in a buffer.
    pub floats: Vec<Leaf>,
    pub is_read: bool,
    /// Covers all bytes that were written.
    pub written: Range<usize>,
}

impl Usage {
    /// Adds what another run did, but for its writes.
    pub fn include(&mut self, other: &Usage) {
        self.extent = self.extent.max(other.extent);
        self.alignment = self.alignment.max(other.alignment);
        let merit = |leaf: &Leaf| (!matches!(leaf.kind, Kind::Float(_)), leaf.size());
        self.element = other.element.into_iter().chain(self.element).max_by_key(merit);
        self.floats.extend(&other.floats);
        self.is_read |= other.is_read;
    }
}

impl Object {
    pub fn poison(size: usize, alignment: usize) -> Object {
        Object { bytes: vec![0; size], known: vec![0; size], alignment, ..Object::default() }
    }

    pub fn holding(bytes: &[u8], alignment: usize) -> Object {
        Object { bytes: bytes.to_vec(), known: vec![0xFF; bytes.len()], alignment, ..Object::default() }
    }

    fn note_write(&mut self, bytes: Range<usize>) {
        let Range { start, end } =
            if self.usage.written.is_empty() { bytes.clone() } else { self.usage.written.clone() };
        self.usage.written = start.min(bytes.start)..end.max(bytes.end);
        self.last_store = None;
        self.forget_estimates(bytes);
    }

    fn forget_estimates(&mut self, bytes: Range<usize>) {
        let earlier = self.estimates.range(..bytes.end).rev();
        let overlapping = earlier.take_while(|&(start, (format, _))| start + format.bytes() > bytes.start);
        for start in overlapping.map(|(&start, _)| start).collect::<Vec<_>>() {
            self.estimates.remove(&start);
        }
    }
}

/// Which lanes of a leaf an access is about, in rising order.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    All,
    Lanes(&'a [usize]),
}

impl Part<'_> {
    fn lanes(self, leaf: Leaf) -> impl Iterator<Item = usize> {
        let (all, some) = match self {
            Part::All => (0..leaf.lanes, [].as_slice()),
            Part::Lanes(some) => (0..0, some),
        };
        all.chain(some.iter().copied())
    }
}

/// An address and the alignment that an access assumes of it.
#[derive(Clone, Copy)]
pub struct AlignedAddress<'a>(pub &'a Lane, pub usize);

/// Objects lie far apart, so an address names its object, and no stray index reaches another.
#[derive(Clone)]
pub struct Memory {
    pub objects: Vec<Rc<Object>>,
    order: Order,
    pointer_bits: usize,
    /// The number in the upper bits of the first object's address.
    first_number: usize,
    /// Whether every bit has a value, as in a machine. Poison then gets some bits as it is stored.
    pub is_concrete: bool,
}

impl Memory {
    pub fn new(order: Order, pointer_bits: usize, first_number: usize) -> Memory {
        Memory { objects: Vec::new(), order, pointer_bits, first_number, is_concrete: false }
    }

    /// The address of the object that has, or will have, this index.
    pub fn address(&self, index: usize) -> Result<Lane, String> {
        let address = IBig::from(self.first_number + index) << self.offset_bits();
        let fits = (&address >> self.pointer_bits).is_zero();
        fits.then(|| Lane::known(address)).ok_or_else(|| "it has too many objects in memory at once".into())
    }

    pub fn add(&mut self, mut object: Object) -> Result<Lane, String> {
        if self.is_concrete {
            object.known.fill(0xFF);
        }
        self.objects.push(object.into());
        self.address(self.objects.len() - 1)
    }

    fn offset_bits(&self) -> usize {
        if self.pointer_bits < 64 { LARGEST_OBJECT.ilog2() as usize + 1 } else { 44 }
    }

    /// The index of the object that an address points into, and the offset there.
    pub fn resolve(&self, address: &Lane) -> Result<(usize, usize), Stop> {
        let address = address.bits().ok_or(Stop::Undefined("it uses an address that is poison"))?;
        let address = u64::try_from(address).unwrap_or_default();
        let index = ((address >> self.offset_bits()) as usize).wrapping_sub(self.first_number);
        let offset = address & ((1 << self.offset_bits()) - 1);
        (index < self.objects.len()).then_some((index, offset as usize)).ok_or(Stop::OutOfBounds)
    }

    /// Checks an access to some bytes past an address. Gives the object, and the address as an offset into it.
    fn reach(
        &mut self,
        AlignedAddress(address, alignment): AlignedAddress,
        end: usize,
    ) -> Result<(&mut Object, usize), Stop> {
        let (index, offset) = self.resolve(address)?;
        let object = Rc::make_mut(&mut self.objects[index]);
        if offset.saturating_add(end) > object.bytes.len() {
            return Err(Stop::OutOfBounds);
        }
        if alignment > object.alignment || offset % alignment != 0 {
            return Err(Stop::Undefined("it assumes an alignment that the address lacks"));
        }
        object.usage.include(&Usage { extent: offset + end, alignment, ..Usage::default() });
        Ok((object, offset))
    }

    /// Like [`Self::reach`], and gives the leaf as it lies in the object.
    fn reach_leaf(&mut self, place: AlignedAddress, leaf: Leaf, part: Part) -> Result<(&mut Object, Leaf), Stop> {
        let end = part.lanes(leaf).last().map_or(0, |last| bytes_of(&leaf.field(last, self.order)).end);
        let (object, offset) = self.reach(place, end)?;
        object.usage.include(&Usage { element: Some(leaf), ..Usage::default() });
        let leaf = Leaf { offset: offset + leaf.offset, ..leaf };
        if matches!(leaf.kind, Kind::Float(_)) && object.input_offset.is_some() {
            object.usage.floats.push(leaf);
        }
        Ok((object, leaf))
    }

    /// Checks that this many bytes are there, and touches none of them.
    pub fn require(&mut self, place: AlignedAddress, bytes: usize) -> Result<(), Stop> {
        self.reach(place, bytes).map(drop)
    }

    pub fn load(&mut self, place: AlignedAddress, shape: &Shape, notes: &mut Notes) -> Result<Lanes, Stop> {
        if let [leaf] = shape.leaves[..] {
            return self.load_leaf(place, leaf, Part::All, notes);
        }
        let leaves = shape.leaves.iter().map(|&leaf| self.load_leaf(place, leaf, Part::All, notes));
        Ok(leaves.collect::<Result<Vec<_>, _>>()?.concat().into())
    }

    pub fn load_leaf(
        &mut self,
        place: AlignedAddress,
        leaf: Leaf,
        part: Part,
        notes: &mut Notes,
    ) -> Result<Lanes, Stop> {
        let order = self.order;
        let (object, leaf) = self.reach_leaf(place, leaf, part)?;
        object.usage.is_read = true;
        if let Part::All = part {
            if let Some((_, lanes)) = object.last_store.as_ref().filter(|(stored, _)| *stored == leaf) {
                return Ok(lanes.clone());
            }
            let padding = leaf.padding(order);
            if !order.all(&object.bytes, padding.clone(), false) || !order.all(&object.known, padding, true) {
                // LLVM leaves such a load undefined. lanepack promises to ignore the padding of a vector.
                if !leaf.is_vector {
                    return Ok([Lane::POISON].into());
                }
                notes.loaded_dirty_padding = true;
            }
        }
        let read = |lane| {
            let field = leaf.field(lane, order);
            if !order.all(&object.known, field.clone(), true) {
                let estimate = object.estimates.get(&(field.start / 8));
                let estimate = estimate.filter(|&&(format, _)| leaf.kind == Kind::Float(format));
                return estimate.map_or(Lane::POISON, |(_, estimate)| Lane::Near(estimate.clone(), None));
            }
            let (bytes, written) = (bytes_of(&field), &object.usage.written);
            let untouched = object.input_offset.filter(|_| bytes.start >= written.end || bytes.end <= written.start);
            let origin =
                |at| Origin { position: (8 * at + field.start) as u32, width: leaf.width as u32, copied: true };
            Lane::Known(order.get(&object.bytes, field.clone()), untouched.map(origin))
        };
        Ok(part.lanes(leaf).map(read).collect())
    }

    pub fn store(
        &mut self,
        place: AlignedAddress,
        shape: &Shape,
        lanes: &Lanes,
        notes: &mut Notes,
    ) -> Result<(), Stop> {
        if let [leaf] = shape.leaves[..] {
            let kept = (!self.is_concrete).then(|| lanes.clone());
            let (object, leaf) = self.store_leaf(place, leaf, Part::All, lanes, notes)?;
            object.last_store = kept.map(|lanes| (leaf, lanes));
            return Ok(());
        }
        // The gaps of an aggregate become undefined.
        self.fill(place, &Lane::POISON, shape.size)?;
        let mut rest = &lanes[..];
        for &leaf in &shape.leaves {
            let own = rest.split_off(..leaf.lanes).expect("a value has the lanes of its shape");
            self.store_leaf(place, leaf, Part::All, own, notes)?;
        }
        Ok(())
    }

    /// `lanes` has a value for every lane of the leaf, those that are not stored too.
    pub fn store_leaf(
        &mut self,
        place: AlignedAddress,
        leaf: Leaf,
        part: Part,
        lanes: &[Lane],
        notes: &mut Notes,
    ) -> Result<(&mut Object, Leaf), Stop> {
        let settled: Option<Vec<Lane>> =
            self.is_concrete.then(|| lanes.iter().map(|lane| Lane::known(lane.settled(leaf))).collect());
        let (order, lanes) = (self.order, settled.as_deref().unwrap_or(lanes));
        let (object, leaf) = self.reach_leaf(place, leaf, part)?;
        if object.read_only {
            return Err(Stop::Undefined("it writes to a constant"));
        }
        object.note_write(leaf.offset..leaf.offset + leaf.size());
        let (padding, mut reaches_padding) = (leaf.padding(order), false);
        for lane in part.lanes(leaf) {
            let field = leaf.field(lane, order);
            reaches_padding |= bytes_of(&field).contains(&(padding.start / 8));
            order.fill(&mut object.known, field.clone(), lanes[lane].bits().is_some());
            match (&lanes[lane], leaf.kind) {
                (Lane::Known(bits, _), _) => order.put(&mut object.bytes, field, bits),
                (Lane::Near(estimate, _), Kind::Float(format)) => {
                    object.estimates.insert(field.start / 8, (format, estimate.clone()));
                }
                (other, _) => notes.cures.extend(other.cure().filter(|_| object.input_offset.is_some())),
            }
        }
        if reaches_padding {
            // LLVM's own loads rely on zero padding, so a whole store must leave that.
            let is_zero =
                settled.is_some() || matches!(part, Part::All) && lanes.iter().all(|lane| lane.bits().is_some());
            order.fill(&mut object.bytes, padding.clone(), false);
            order.fill(&mut object.known, padding, is_zero);
        }
        Ok((object, leaf))
    }

    /// `memset`.
    pub fn fill(&mut self, to: AlignedAddress, byte: &Lane, count: usize) -> Result<(), Stop> {
        let value = byte.bits().and_then(|bits| u8::try_from(bits).ok()).or(self.is_concrete.then_some(0xA5));
        let (object, range) = self.reach_to_write(to, count)?;
        object.bytes[range.clone()].fill(value.unwrap_or_default());
        object.known[range].fill(if value.is_some() { 0xFF } else { 0 });
        Ok(())
    }

    /// `memmove`.
    pub fn copy(&mut self, to: AlignedAddress, from: AlignedAddress, count: usize) -> Result<(), Stop> {
        let (source, offset) = self.reach(from, count)?;
        source.usage.is_read = true;
        let (bytes, known) = (source.bytes[offset..][..count].to_vec(), source.known[offset..][..count].to_vec());
        let is_whole = |&(start, (format, _)): &(&usize, &(Format, _))| start + format.bytes() <= offset + count;
        let estimates = source.estimates.range(offset..offset + count).filter(is_whole);
        let estimates: Vec<_> = estimates.map(|(start, estimate)| (start - offset, estimate.clone())).collect();
        let (object, range) = self.reach_to_write(to, count)?;
        object.estimates.extend(estimates.into_iter().map(|(start, estimate)| (range.start + start, estimate)));
        object.bytes[range.clone()].copy_from_slice(&bytes);
        object.known[range].copy_from_slice(&known);
        Ok(())
    }

    fn reach_to_write(&mut self, to: AlignedAddress, count: usize) -> Result<(&mut Object, Range<usize>), Stop> {
        let (object, offset) = self.reach(to, count)?;
        object.note_write(offset..offset + count);
        (!object.read_only)
            .then_some((object, offset..offset + count))
            .ok_or(Stop::Undefined("it writes to a constant"))
    }
}

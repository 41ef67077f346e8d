//! A wrong bit in an image: shrinking the input that shows it, and saying what it is.

use std::ops::Range;

use anyhow::Result;

use super::{
    eval::{Kind, MOST_WORK, Notes, Object, Program, bytes_of},
    image::{self, Buffer, Field},
    reference::Reference,
    trial::Trial,
};
use crate::llvm::Function;

const MOST_ATTEMPTS: usize = 160;
/// How many of the lanes that shrinking left are listed.
const MOST_LISTED: usize = 12;

pub struct Mismatch<'a, 'm> {
    reference: &'a Reference<'m>,
    trial: Trial,
    actual: Vec<u8>,
    /// The buffer that the wrong bits are in, or nearest to.
    buffer: &'a Buffer,
    /// Their lane, unless they are padding or lie in a margin.
    lane: Option<usize>,
    bits: Range<usize>,
    /// After shrinking, the lanes of the input that could not be zero.
    needed: Option<Vec<(&'a Buffer, usize)>>,
}

impl<'a, 'm> Mismatch<'a, 'm> {
    pub fn find(reference: &'a Reference<'m>, trial: &Trial, actual: &[u8]) -> Option<Mismatch<'a, 'm>> {
        let image = &reference.image;
        let outlier = || trial.outliers(actual, image.order).next().map(|(field, _)| field.bits.clone());
        let byte = trial.first_difference(actual);
        let wrong = byte.map(|byte| 8 * byte..8 * (byte + 1)).or_else(outlier)?;
        let byte = wrong.start / 8;
        let distance =
            |buffer: &&Buffer| buffer.bytes.start.saturating_sub(byte).max((byte + 1).saturating_sub(buffer.bytes.end));
        let buffer = image.buffers.iter().min_by_key(distance)?;
        let is_wrong =
            |field: &Field| bytes_of(&field.bits).contains(&byte) && differs(reference, trial, actual, &field.bits);
        let lane = buffer.fields.iter().position(is_wrong);
        let bits = lane.map_or(wrong, |lane| buffer.fields[lane].bits.clone());
        Some(Mismatch { reference, trial: trial.clone(), actual: actual.to_vec(), buffer, lane, bits, needed: None })
    }

    /// Sets as many input lanes to zero as leave the same bits wrong. `run` calls the compiled kernel.
    pub fn shrink(&mut self, mut run: impl FnMut(&[u8]) -> Result<Vec<u8>>) -> Result<()> {
        let image = &self.reference.image;
        let inputs = image.buffers.iter().filter(|buffer| buffer.varies());
        let lanes: Vec<_> =
            inputs.flat_map(|buffer| (0..buffer.fields.len()).map(move |lane| (buffer, lane))).collect();
        let (mut pending, mut needed, mut attempts) = (vec![&lanes[..]], Vec::new(), 0);
        while let Some(part) = pending.pop() {
            let mut input = self.trial.input.clone();
            part.iter()
                .for_each(|&(buffer, lane)| image.order.fill(&mut input, buffer.fields[lane].bits.clone(), false));
            if input == self.trial.input {
                continue;
            }
            attempts += 1;
            if attempts > MOST_ATTEMPTS {
                needed.extend(part);
                continue;
            }
            // Only lanepack's code has to bear dirty padding, and a trial that had none must not gain any.
            let trial =
                self.reference.cured(input).ok().filter(|new| new.has_dirty_padding <= self.trial.has_dirty_padding);
            if let Some(trial) = trial {
                let actual = run(&trial.input)?;
                if differs(self.reference, &trial, &actual, &self.bits) {
                    (self.trial, self.actual) = (trial, actual);
                    continue;
                }
            }
            match part.split_at(part.len() / 2) {
                ([], only) => needed.extend(only),
                (first, second) => pending.extend([second, first]),
            }
        }
        self.needed = Some(needed);
        Ok(())
    }

    /// `built` is the entry that the machine code was made from.
    pub fn describe(&self, built: Option<Function<'m>>) -> String {
        let Buffer { request, bytes, fields } = self.buffer;
        let (label, byte) = (&request.label, self.bits.start / 8);
        let place = match self.lane {
            Some(_) if fields.len() == 1 => label.clone(),
            Some(lane) => format!("lane {lane} of {label}"),
            None if byte < bytes.start => format!("a stray write {} bytes before {label}", bytes.start - byte),
            None if byte >= bytes.end => {
                format!("a stray write to byte {} of {label}, which has {}", byte - bytes.start, bytes.len())
            }
            None => format!("the padding in byte {} of {label}", byte - bytes.start),
        };
        let (expected, actual) = match self.trial.estimates.iter().find(|(field, _)| field.bits == self.bits) {
            Some((wrong, estimate)) => {
                (format!("{:?} ± {:.1e}", estimate.value, estimate.slack()), self.show(&self.actual, wrong))
            }
            None => {
                let kind = self.lane.map_or(Kind::Integer, |lane| fields[lane].kind);
                let wrong = Field { bits: self.bits.clone(), kind };
                (self.show(&self.trial.expected, &wrong), self.show(&self.actual, &wrong))
            }
        };
        let mut lines = vec![format!("{place}: expected {expected}, actual {actual}")];
        lines.extend(self.operands());
        lines.extend(
            self.trial.has_dirty_padding.then(|| "a loaded vector has padding that may not be zero".to_owned()),
        );
        lines.extend(built.and_then(|built| self.blame(built)).map(str::to_owned));
        lines.join("\n")
    }

    /// The scalar inputs and those in the wrong lane, and then any other lanes that matter.
    fn operands(&self) -> Vec<String> {
        let own_lane = |buffer: &Buffer| match buffer.fields.len() {
            1 => Some(0),
            lanes => self.lane.filter(|_| lanes == self.buffer.fields.len()),
        };
        let value = |buffer: &Buffer, lane: usize| self.show(&self.trial.input, &buffer.fields[lane]);
        let inputs = self.reference.image.buffers.iter().filter(|buffer| buffer.request.is_input);
        let own: Vec<String> = inputs
            .filter_map(|buffer| Some(format!("{} = {}", buffer.request.label, value(buffer, own_lane(buffer)?))))
            .collect();
        let others = self.needed.iter().flatten().filter(|&&(buffer, lane)| own_lane(buffer) != Some(lane));
        let mut others: Vec<String> = others
            .map(|&(buffer, lane)| format!("{}[{lane}] = {}", buffer.request.label, value(buffer, lane)))
            .collect();
        if others.len() > MOST_LISTED {
            let more = others.split_off(MOST_LISTED).len();
            others.push(format!("and {more} more"));
        }
        let lists = [("operands", own), ("other lanes that matter", others)];
        lists
            .iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(title, list)| format!("{title}: {}", list.join(", ")))
            .collect()
    }

    fn show(&self, image: &[u8], field: &Field) -> String {
        field.kind.show(&self.reference.image.order.get(image, field.bits.clone()), field.bits.len())
    }

    /// Evaluates the IR that was compiled, to tell its faults from the code generator's. Target intrinsics prevent
    /// that.
    fn blame(&self, built: Function<'m>) -> Option<&'static str> {
        let program = Program::new(built).ok()?;
        let mut memory = program.memory.clone();
        let address = memory.add(Object::holding(&self.trial.input, image::ALIGNMENT)).ok()?;
        program.run(vec![[address].into()], &mut memory, &mut Notes::default(), MOST_WORK).ok()?;
        let mut after = Object::clone(memory.objects.last()?);
        let order = self.reference.image.order;
        if let Some((format, estimate)) = after.estimates.remove(&(self.bits.start / 8)) {
            order.put(&mut after.bytes, self.bits.clone(), &format.encode(estimate.value).into());
            order.fill(&mut after.known, self.bits.clone(), true);
        }
        Some(if !order.all(&after.known, self.bits.clone(), true) {
            "the IR that was compiled gives poison there, or an arbitrary value"
        } else if differs(self.reference, &self.trial, &after.bytes, &self.bits) {
            "the IR that was compiled is wrong too"
        } else {
            "the IR that was compiled is right, so the fault is in LLVM's code generator"
        })
    }
}

fn differs(reference: &Reference, trial: &Trial, actual: &[u8], bits: &Range<usize>) -> bool {
    let get = |image: &[u8]| reference.image.order.get(image, bits.clone());
    trial.outliers(actual, reference.image.order).any(|(field, _)| field.bits == *bits)
        || !((get(&trial.expected) ^ get(actual)) & get(&trial.known)).is_zero()
}

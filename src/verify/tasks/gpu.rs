//! The tasks that only a GPU's recipes take.

use rand::Rng;

use super::{List, in_memory};
use crate::{
    lane::{
        Float, NARROW_WIDTHS, Shape,
        Signedness::{self, Signed, Unsigned},
        ones,
    },
    recipe::{Fill, Form, Job, Layout, Term},
};

/// Less than a word, and enough for a lane of each odd width to lie across two.
const LANE_COUNTS: [u32; 2] = [3, 35];

impl List {
    pub(super) fn decodings(&mut self) {
        if !self.target.permutes_words() || !NARROW_WIDTHS.contains(&self.width) {
            return;
        }
        let mut tables: Vec<(u32, Vec<u64>)> =
            Float::ALL.into_iter().flat_map(|format| self.progressions(format)).collect();
        if self.width <= 4 {
            tables.extend([8, 16, 32].into_iter().flat_map(|bits| self.small_tables(bits)));
        }
        for ((bits, entries), lanes) in tables.iter().flat_map(|table| LANE_COUNTS.map(|lanes| (table, lanes))) {
            let (job, from, to) =
                (Job::Decode(entries[..].into()), Shape::new(lanes, self.width), Shape::new(lanes, *bits));
            self.add(&job, &[from.into()], to, Form::natural(to));
            self.add(&job, &[in_memory(from)], to, Form::natural(to));
            if *bits == 8 {
                self.add(&job, &[from.into()], to, Form { layout: Layout { stride: 8, base: 4 }, fill: Fill::Low });
            }
        }
    }

    /// Lanes read either way, with zero points that are whole, halves or out of reach, and steps of either sign.
    fn progressions(&self, format: Float) -> Vec<(u32, Vec<u64>)> {
        let (width, middle) = (self.width, f64::from(1 << (self.width - 1)));
        let kinds = [
            (Unsigned, 0.0, 1.0),
            (Signed, 0.0, 1.0),
            (Unsigned, middle, 1.0),
            (Unsigned, middle - 0.5, -2.0),
            (Signed, 3.0, 0.125),
            (Unsigned, -1.0, 1.0),
        ];
        let table = |(reading, zero, step): (Signedness, f64, f64)| {
            let entry = |lane: u64| format.encode((reading.read(lane, width) as f64 - zero) * step + 0.0);
            Some((format.width(), (0..1 << width).map(entry).collect::<Option<_>>()?))
        };
        kinds.into_iter().filter_map(table).collect()
    }

    /// Any entries; those of FP4's kind, with a sign and an empty low half; and some that ignore the top bit.
    fn small_tables(&mut self, bits: u32) -> [(u32, Vec<u64>); 3] {
        let half = 1 << (self.width - 1);
        let any: Vec<u64> = (0..2 * half).map(|_| self.random.random::<u64>() & ones(bits)).collect();
        let signed = |at: usize| any[at % half] & !ones(bits / 2) ^ ((at / half) as u64) << (bits - 1);
        let (signed, repeated) = ((0..2 * half).map(signed).collect(), any[..half].repeat(2));
        [any, signed, repeated].map(|entries| (bits, entries))
    }

    /// Groups of products, and sums of the products of two narrow factors.
    pub(super) fn dots_in_words(&mut self) {
        let width = self.width;
        if !self.target.has_word_dots() || width > 8 {
            return;
        }
        for (a, b) in [(Unsigned, Unsigned), (Unsigned, Signed), (Signed, Unsigned), (Signed, Signed)] {
            for (other, group) in [(8, 4), (width.max(4), 16)] {
                let (operands, result) =
                    ([width, other].map(|bits| Shape::new(2 * group, bits).into()), Shape::new(2, 32));
                self.add(&Job::Dot(a, b), &operands, result, Form::natural(result));
            }
            if width <= 4 {
                self.consumers(&Job::Sum(Term::Product(a, b)), &[width, 4], Shape::new(1, 32));
            }
        }
    }
}

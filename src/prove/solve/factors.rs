//! Products of many factors, as the same gates in whatever order they were multiplied.
//!
//! The low bits of a product are the product of its factors' low bits. So each bit is named by the *suffixes* that it is
//! the top bit of the product of.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::verify::circuit::Bit;

/// Repeated squaring doubles the factors each time.
const MOST_FACTORS: usize = 1 << 10;

/// Some low bits of a word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Suffix(usize);

const EMPTY: Suffix = Suffix(0);

#[derive(Default)]
pub struct Factors {
    /// A suffix with one more bit on top.
    suffixes: FxHashMap<(Suffix, Bit), Suffix>,
    /// What a suffix is the product of.
    factors: FxHashMap<Suffix, Rc<[Suffix]>>,
    top_bits: FxHashMap<Rc<[Suffix]>, Bit>,
}

impl Factors {
    /// Replaces each bit of the product of `a` and `b` by an earlier one that has the same factors.
    pub fn share(&mut self, a: &[Bit], b: &[Bit], product: &mut [Bit]) {
        let mut suffixes = [EMPTY; 3];
        for (place, bit) in product.iter_mut().enumerate() {
            let mut factors = Vec::new();
            for (suffix, word) in suffixes.iter_mut().zip([a, b]) {
                *suffix = self.extend(*suffix, word[place]);
                factors.extend_from_slice(self.factors.get(suffix).map_or(std::slice::from_ref(suffix), |known| known));
            }
            if factors.len() > MOST_FACTORS {
                return;
            }
            factors.sort();
            let factors: Rc<[Suffix]> = factors.into();
            *bit = *self.top_bits.entry(factors.clone()).or_insert(*bit);
            suffixes[2] = self.extend(suffixes[2], *bit);
            // A product that is one of its factors, as zero is, stays a factor of its own.
            if !suffixes[..2].contains(&suffixes[2]) {
                self.factors.entry(suffixes[2]).or_insert(factors);
            }
        }
    }

    fn extend(&mut self, suffix: Suffix, bit: Bit) -> Suffix {
        let next = Suffix(self.suffixes.len() + 1);
        *self.suffixes.entry((suffix, bit)).or_insert(next)
    }
}

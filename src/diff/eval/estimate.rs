//! Floats that a compiler may regroup or fuse, and so have many right values.
//!
//! Take an expression of sums and products, whose roundings have relative errors that add up to at most `r`. However it
//! is regrouped, each term goes through no more roundings than that. So every result lies within `r / (1 - r)` times
//! the terms' total size of the true value, and any two results within twice that of each other.

use super::format::Format;

/// Past this much relative error, an estimate would let almost anything pass.
const MOST_ERROR: f64 = 1.0 / 32.0;

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The expression in doubles, in the source's order.
    pub value: f64,
    /// The expression with every sign positive.
    size: f64,
    /// No intermediate of any grouping is larger.
    peak: f64,
    relative_error: f64,
    /// What underflow may lose, before later factors enlarge it.
    underflow: f64,
}

/// The operations that can be estimated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    MultiplyAdd,
    Negate,
    Convert,
}

impl Arithmetic {
    pub fn named(name: &str) -> Option<Arithmetic> {
        Some(match name {
            "fadd" => Arithmetic::Add,
            "fsub" => Arithmetic::Subtract,
            "fmul" => Arithmetic::Multiply,
            "fma" | "fmuladd" => Arithmetic::MultiplyAdd,
            "fneg" => Arithmetic::Negate,
            "fpext" | "fptrunc" => Arithmetic::Convert,
            _ => return None,
        })
    }

    /// `None` if some grouping may not be finite in the result's format.
    pub fn apply(self, x: &[Estimate], format: Format) -> Option<Estimate> {
        let result = match self {
            Arithmetic::Add => x[0].plus(x[1]),
            Arithmetic::Subtract => x[0].plus(x[1].negated()),
            Arithmetic::Multiply => x[0].times(x[1]),
            Arithmetic::MultiplyAdd => x[0].times(x[1]).rounded(format).plus(x[2]),
            Arithmetic::Negate => x[0].negated(),
            Arithmetic::Convert => x[0],
        };
        let result = result.rounded(format);
        let is_finite = result.value.is_finite() && 2.0 * result.peak < format.greatest();
        (is_finite && result.relative_error < MOST_ERROR).then_some(result)
    }
}

impl Estimate {
    pub fn exactly(value: f64) -> Estimate {
        Estimate { value, size: value.abs(), peak: value.abs(), relative_error: 0.0, underflow: 0.0 }
    }

    /// How far a right result may be from [`Self::value`].
    pub fn slack(&self) -> f64 {
        let rounding = self.size * self.relative_error / (1.0 - self.relative_error);
        2.0 * (rounding + self.underflow * self.peak.max(1.0))
    }

    pub fn allows(&self, result: f64) -> bool {
        (result - self.value).abs() <= self.slack()
    }

    fn plus(self, other: Estimate) -> Estimate {
        let (value, size, peak) = (self.value + other.value, self.size + other.size, self.peak + other.peak);
        Estimate { value, size, peak, ..self.with_errors_of(other) }
    }

    fn times(self, other: Estimate) -> Estimate {
        let peak = self.peak.max(1.0) * other.peak.max(1.0);
        Estimate { value: self.value * other.value, size: self.size * other.size, peak, ..self.with_errors_of(other) }
    }

    fn negated(self) -> Estimate {
        Estimate { value: -self.value, ..self }
    }

    /// Some targets flush subnormal results to zero where the flags allow regrouping.
    fn rounded(self, format: Format) -> Estimate {
        self.with_errors_of(Estimate {
            relative_error: format.unit_roundoff(),
            underflow: format.least_normal(),
            ..self
        })
    }

    fn with_errors_of(self, other: Estimate) -> Estimate {
        let relative_error = self.relative_error + other.relative_error;
        Estimate { relative_error, underflow: self.underflow + other.underflow, ..self }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, seq::SliceRandom};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn every_grouping_of_a_dot_product_is_allowed_and_a_missing_term_is_not() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for length in 2..200 {
            let mut factor = || random.random_range(1.0..2.0_f32) * if random.random() { 1.0 } else { -1.0 };
            let mut terms: Vec<[f32; 3]> = (0..length).map(|_| [factor(), factor(), factor()]).collect();
            let estimate = terms.iter().fold(Estimate::exactly(0.0), |sum, term| {
                let [a, b, c] = term.map(|factor| Estimate::exactly(factor.into()));
                let product = Arithmetic::Multiply.apply(&[a, b], Format::Single).unwrap();
                Arithmetic::MultiplyAdd.apply(&[product, c, sum], Format::Single).unwrap()
            });
            terms.shuffle(&mut random);
            let fused = |terms: &[[f32; 3]]| terms.iter().fold(0.0, |sum, [a, b, c]| (c * b).mul_add(*a, sum));
            assert!(estimate.allows(terms.chunks(7).map(fused).sum::<f32>().into()));
            assert!(!estimate.allows(fused(&terms[1..]).into()));
        }
    }

    #[test]
    fn a_product_that_overflows_in_another_order_has_no_estimate() {
        let times = |a, b| Arithmetic::Multiply.apply(&[a, Estimate::exactly(b)], Format::Single);
        assert!(times(times(Estimate::exactly(1e30), 1e-30).unwrap(), 1e30).is_none());
    }
}

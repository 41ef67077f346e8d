//! The formats of floats.

use rustc_apfloat::{Float, FloatConvert, ieee::Double};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    BFloat,
    Single,
    Double,
}

/// Evaluates an expression in which `$name` is the type for a [`Format`].
macro_rules! with_type {
    ($format:expr, $name:ident => $body:expr) => {
        with_type!($format, $name => $body, Half BFloat Single Double)
    };
    ($format:expr, $name:ident => $body:expr, $($each:ident)*) => {
        match $format {
            $(Format::$each => { type $name = rustc_apfloat::ieee::$each; $body })*
        }
    };
}
pub(super) use with_type;

impl Format {
    /// The bits of the nearest value.
    pub fn encode(self, value: f64) -> u64 {
        with_type!(self, F => convert::<Double, F>(Double::from_bits(value.to_bits().into())).to_bits() as u64)
    }

    pub fn decode(self, bits: u128) -> f64 {
        f64::from_bits(with_type!(self, F => convert::<F, Double>(F::from_bits(bits))).to_bits() as u64)
    }

    pub fn bytes(self) -> usize {
        with_type!(self, F => F::BITS / 8)
    }

    /// The greatest relative error of one rounding.
    pub fn unit_roundoff(self) -> f64 {
        0.5_f64.powi(with_type!(self, F => F::PRECISION as i32))
    }

    pub fn least_normal(self) -> f64 {
        2.0_f64.powi(with_type!(self, F => F::MIN_EXP))
    }

    /// The greatest power of two that is finite.
    pub fn greatest(self) -> f64 {
        2.0_f64.powi(with_type!(self, F => F::MAX_EXP))
    }

    pub fn is_finite(self, bits: u128) -> bool {
        with_type!(self, F => F::from_bits(bits).is_finite())
    }
}

pub fn convert<F: FloatConvert<T>, T: Float>(value: F) -> T {
    value.convert(&mut false).value
}

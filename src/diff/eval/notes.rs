//! How a run ends, and what it notices on the way.

use super::lane::Cure;

/// The most lanes that one run may compute. It stands in for "does not end".
pub const MOST_WORK: u64 = 1 << 24;

/// Why a run has no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Stop {
    #[error("it reaches outside its buffers")]
    OutOfBounds,
    #[error("{0}")]
    Undefined(&'static str),
    #[error("it computes more than {0} lanes")]
    TooLong(u64),
    /// The kernel needs something that the evaluator lacks.
    #[error("{0}")]
    Refused(String),
}

/// What a run noticed beside its result.
#[derive(Default)]
pub struct Notes {
    /// For poison that reached a buffer, for broken promises and for undefined behaviour.
    pub cures: Vec<Cure>,
    /// For floats that became infinite or NaN.
    pub float_cures: Vec<Cure>,
    /// Undefined behaviour that the run goes on after, so as to find the cures for all of it.
    pub undefined: Option<&'static str>,
    /// Whether a vector was loaded whose padding is not zero.
    pub loaded_dirty_padding: bool,
    /// The lanes computed.
    pub work: u64,
    /// How often each block ran, by its number in the program's flow graph.
    pub visits: Vec<u32>,
}

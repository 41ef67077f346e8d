//! Flags that several commands share.

use clap::Args;

use crate::{llvm::machine::Machine, pass};

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Target")]
pub struct TargetFlags {
    /// The triple, if the module names none [default: this machine's]
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,

    /// The CPU of functions that name none, such as x86-64-v3, neoverse-v2 or native
    #[arg(long, value_name = "NAME")]
    pub cpu: Option<String>,

    /// The features of functions that name none, such as +avx2,-bmi2
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    pub features: Option<String>,
}

impl TargetFlags {
    pub fn machine(&self) -> Machine {
        Machine { triple: self.target.clone(), cpu: self.cpu.clone(), features: self.features.clone() }
    }
}

#[derive(Args, Clone, Copy, Debug, Default)]
#[command(next_help_heading = "Lowering")]
pub struct PassFlags {
    /// Compute on packed fields even where one lane in each element would cost less
    #[arg(long)]
    force_pack: bool,

    /// Also widen scalar integers of odd widths [default for SPIR-V]
    #[arg(long, overrides_with = "no_scalars")]
    scalars: bool,

    /// Leave scalar integers alone, even for SPIR-V
    #[arg(long)]
    no_scalars: bool,

    /// Neither join nor unroll the turns of loops
    #[arg(long)]
    no_unroll: bool,
}

impl PassFlags {
    pub fn options(self) -> pass::Options {
        pass::Options {
            force_pack: self.force_pack,
            scalars: (self.scalars || self.no_scalars).then_some(self.scalars),
            no_unroll: self.no_unroll,
            ..Default::default()
        }
    }
}

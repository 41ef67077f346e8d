//! `--arg`, which gives `diff` and `bench` what an annotation would.

use anyhow::{Context as _, Error, Result, bail};
use clap::Args;
use inkwell::context::Context;

use super::kernels::KernelFile;
use crate::{
    diff::{
        annotation::{self, Given},
        kernel,
    },
    llvm::{Module, io},
};

#[derive(Args)]
pub struct GivenFlags {
    /// Give the parameters of this name a value, such as n=64, n=1..64 or 'p=256 bytes'; may be repeated
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = Assignment::parse)]
    assignments: Vec<Assignment>,
}

#[derive(Clone)]
struct Assignment {
    /// As it was typed.
    text: String,
    parameter: String,
    given: Given,
}

impl Assignment {
    fn parse(text: &str) -> Result<Assignment> {
        annotation::assignment(text).map(|(parameter, given)| Assignment { text: text.to_owned(), parameter, given })
    }
}

impl GivenFlags {
    /// Overrides the annotations of every kernel that has a parameter of a flag's name.
    ///
    /// Gives, for each kernel of each file, the words of the flags that applied to it.
    pub fn apply(&self, files: &mut [KernelFile]) -> Result<Vec<Vec<Vec<String>>>> {
        let mut words: Vec<_> = files.iter().map(|file| vec![Vec::new(); file.kernels.len()]).collect();
        let (mut is_used, mut known) = (vec![false; self.assignments.len()], Vec::new());
        for (file, words) in files.iter_mut().zip(&mut words).filter(|_| !self.assignments.is_empty()) {
            let context = Context::create();
            let owner = io::parse(&context, file.module.as_bytes(), &file.name).map_err(Error::msg)?;
            let module = Module::from(&owner);
            for (kernel, words) in file.kernels.iter_mut().zip(words) {
                known.extend(kernel.in_module(module).into_iter().flat_map(kernel::parameter_names));
                for (Assignment { text, parameter, given }, is_used) in self.assignments.iter().zip(&mut is_used) {
                    if kernel.assign(module, parameter, given).with_context(|| format!("--arg '{text}'"))? {
                        words.extend(["--arg".to_owned(), text.clone()]);
                        *is_used = true;
                    }
                }
            }
        }
        if let Some((unused, _)) = self.assignments.iter().zip(is_used).find(|(_, is_used)| !is_used) {
            known.sort();
            known.dedup();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            bail!("--arg '{}': no kernel has a parameter {}; they have {known}", unused.text, unused.parameter);
        }
        Ok(words)
    }
}

//! In place of a GPU: the evaluator runs the IR that would be compiled for it, the target's own instructions included.
//!
//! That checks the pass, and neither LLVM's back end nor the device.

use anyhow::{Context as _, Error, Result};

use super::Call;
use crate::{
    diff::{
        eval::{MOST_WORK, Notes, Object, Program},
        harness,
        image::{self, Image},
    },
    llvm::Module,
};

/// Lowered code may take many steps for each lane of the source's.
const MOST_LOWERED_WORK: u64 = 64 * MOST_WORK;

pub fn load<'m>(module: Module<'m>, entries: &[(usize, &Image)]) -> Result<Vec<Program<'m>>> {
    let program = |&(index, _): &(usize, &Image)| {
        Program::concrete(harness::entry(module, index).context("an entry is missing")?).map_err(Error::msg)
    };
    entries.iter().map(program).collect()
}

pub fn run(programs: &[Program], call: &Call) -> Result<Vec<u8>> {
    let program = &programs[call.entry];
    let mut memory = program.memory.clone();
    let address = memory.add(Object::holding(call.input, image::ALIGNMENT)).map_err(Error::msg)?;
    let own = memory.objects.len() - 1;
    program.run(vec![[address].into()], &mut memory, &mut Notes::default(), MOST_LOWERED_WORK)?;
    Ok(memory.objects[own].bytes.clone())
}

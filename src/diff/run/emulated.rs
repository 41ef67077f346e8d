//! Calls on another target: a freestanding program, linked with lld, makes them all in one run of qemu or Node.

use std::{
    fs::{self, File},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context as _, Error, Result, bail, ensure};
use inkwell::context::Context;
use wait_timeout::ChildExt;

use super::{Call, platform::Emulator, runtime};
use crate::{
    diff::{
        child,
        eval::Order,
        harness,
        image::{self, Image},
    },
    llvm::{
        codegen::{self, FileType},
        io,
        machine::Machine,
    },
};

const PROGRAM: &str = "./program";

pub struct Program(&'static Emulator);

impl Program {
    pub fn link(
        object: &[u8],
        emulator: &'static Emulator,
        machine: &Machine,
        entries: &[(usize, &Image)],
    ) -> Result<Self> {
        let context = Context::create();
        let driver = io::parse_for(&context, driver(object, emulator, entries).as_bytes(), "driver", machine)
            .map_err(Error::msg)?;
        fs::write("driver.o", codegen::compile((&driver).into(), FileType::Object).map_err(Error::msg)?.file)?;
        fs::write("kernels.o", object)?;
        let mut linker = Command::new(emulator.linker.0);
        let linked = linker
            .args(emulator.linker_flags)
            .args(["--threads=1", "driver.o", "kernels.o", "-o", PROGRAM])
            .output()?;
        ensure!(linked.status.success(), child::last_words(&linked.stderr, linked.status));
        Ok(Program(emulator))
    }

    pub fn run(&self, order: Order, calls: &[Call], timeout: Duration) -> Result<Vec<Vec<u8>>> {
        let (word, mut records) = (self.0.word_bits, Vec::new());
        for Call { entry, input, .. } in calls {
            let mut header = vec![0; word / 4];
            order.put(&mut header, 0..word, &(*entry).into());
            order.put(&mut header, word..2 * word, &input.len().into());
            records.extend_from_slice(&header);
            records.extend_from_slice(input);
        }
        fs::write("input", records)?;
        let mut runner = Command::new(self.0.runner.0);
        runner.args(self.0.runner_flags).arg(PROGRAM).stdin(File::open("input")?).stdout(File::create("output")?);
        let mut process = runner.stderr(Stdio::from(File::create("runner-errors")?)).spawn()?;
        let Some(status) = process.wait_timeout(timeout)? else {
            process.kill().and_then(|()| process.wait())?;
            bail!("it was stopped after {} s; --timeout sets the limit", timeout.as_secs());
        };
        ensure!(status.success(), child::last_words(&fs::read("runner-errors")?, status));
        let output = fs::read("output")?;
        let mut rest = &output[..];
        calls
            .iter()
            .map(|call| rest.split_off(..call.input.len()).map(<[u8]>::to_vec).context("it stopped early"))
            .collect()
    }
}

fn driver(object: &[u8], emulator: &Emulator, entries: &[(usize, &Image)]) -> String {
    let names: Vec<String> = entries.iter().map(|&(number, _)| harness::entry_name(number)).collect();
    let [read, write, exit] = emulator.numbers.map(|number| number.to_string());
    let blanks = [
        ("{word}", format!("i{}", emulator.word_bits)),
        ("{header}", (emulator.word_bits / 4).to_string()),
        ("{size}", entries.iter().map(|(_, image)| image.size).max().unwrap_or_default().to_string()),
        ("{alignment}", image::ALIGNMENT.to_string()),
        ("{count}", entries.len().to_string()),
        ("{entries}", names.iter().map(|name| format!("ptr @{name}")).collect::<Vec<_>>().join(", ")),
        ("{read}", read),
        ("{write}", write),
        ("{exit}", exit),
        ("{system_call}", emulator.system_call.to_owned()),
    ];
    let mut text = include_str!("driver.ll").to_owned() + &runtime::for_object(object);
    text.extend(names.iter().map(|name| format!("declare void @{name}(ptr)\n")));
    blanks.iter().fold(text, |text, (blank, value)| text.replace(blank, value))
}

//! CPU levels: the kinds of CPU for which a library has a version of each function.

use std::collections::BTreeSet;

use anyhow::{Error, Result, ensure};
use inkwell::context::Context;

use super::{
    features,
    platform::{Architecture, Platform, System},
};
use crate::llvm::{Function, Module, io, machine::Machine, subtarget};

/// Short names for a CPU with features. Every CPU that has AVX-512 with VNNI and GFNI has the other four too.
const X86_NAMES: [(&str, &str); 4] = [
    ("sse2", "x86-64"),
    ("ssse3", "x86-64+ssse3"),
    ("avx2", "x86-64-v3"),
    ("avx512", "x86-64-v4+avx512vnni+gfni+avx512vbmi+avx512vbmi2+avx512bitalg+avx512vpopcntdq"),
];
const AARCH64_NAMES: [(&str, &str); 2] = [("neon", "generic+neon"), ("dotprod", "generic+neon+dotprod")];

#[derive(Clone, Debug)]
pub struct Level {
    /// As the user gave it.
    pub name: String,
    pub machine: Machine,
    /// The features that its code cannot run without.
    pub needs: BTreeSet<String>,
}

impl Level {
    /// Reads names such as `avx2`, `znver4` or `avx2+gfni`, and sorts them from the least demanding. No names give the
    /// platform's usual levels.
    pub fn list(platform: &Platform, names: &[String]) -> Result<Vec<Level>> {
        let names: Vec<&str> = match (names, platform.architecture) {
            // Every Mac with an Arm CPU has dot products.
            ([], Architecture::AArch64) if platform.macos_version().is_some() => vec!["apple-m1"],
            ([], Architecture::AArch64) if platform.system == System::Other => vec!["neon"],
            ([], architecture) => short_names(architecture).iter().map(|(name, _)| *name).collect(),
            _ => names.iter().map(|name| name.trim()).collect(),
        };
        let mut levels = names.into_iter().map(|name| Level::named(platform, name)).collect::<Result<Vec<_>>>()?;
        levels.sort_by_key(|level| level.needs.len());
        for (index, level) in levels.iter().enumerate() {
            for lower in &levels[..index] {
                ensure!(
                    lower.needs != level.needs,
                    "a program cannot tell the CPUs '{}' and '{}' apart, as they have the same features",
                    lower.name,
                    level.name
                );
            }
            // The code that chooses is built for the first.
            ensure!(
                level.needs.is_superset(&levels[0].needs),
                "neither '{}' nor '{}' has all the features of the other; add a CPU that both extend",
                levels[0].name,
                level.name
            );
        }
        Ok(levels)
    }

    fn named(platform: &Platform, name: &str) -> Result<Level> {
        let (first, added) = name.split_at(name.find('+').unwrap_or(name.len()));
        let short = short_names(platform.architecture).iter().find(|(short, _)| *short == first);
        let spelt = format!("{}{added}", short.map_or(first, |(_, long)| long));
        let (cpu, features) = spelt.split_once('+').map_or((&*spelt, None), |(cpu, list)| (cpu, Some(list)));
        let machine = Machine {
            triple: Some(platform.triple.clone()),
            cpu: Some(cpu.to_owned()),
            features: features.map(|list| format!("+{}", list.replace('+', ",+"))),
        };
        let context = Context::create();
        let sample =
            io::parse_for(&context, b"define void @f() { ret void }", "--cpus", &machine).map_err(Error::msg)?;
        let needs = Module::from(&sample).functions().flat_map(|function| needs_of(platform, function)).collect();
        Ok(Level { name: name.to_owned(), machine, needs })
    }

    /// The name, in letters that any assembler takes in a symbol.
    pub fn suffix(&self) -> String {
        self.name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
    }
}

/// The features that a function's code cannot run without.
pub fn needs_of(platform: &Platform, function: Function) -> BTreeSet<String> {
    let [cpu, list] = ["target-cpu", "target-features"].map(|key| function.attribute(key).unwrap_or_default());
    let enabled = subtarget::enabled_features(&platform.triple, &cpu, &list).into_iter();
    enabled.filter(|feature| features::matters(platform.architecture, feature)).collect()
}

fn short_names(architecture: Architecture) -> &'static [(&'static str, &'static str)] {
    match architecture {
        Architecture::X86 => &X86_NAMES,
        Architecture::AArch64 => &AARCH64_NAMES,
    }
}

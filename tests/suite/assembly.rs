//! Compiles IR with llc, and reads the assembly.

use std::process::Command;

use crate::support::{lower, succeed};

/// A back end, with the features that it is given.
#[derive(Clone, Copy, Debug)]
pub struct BackEnd {
    pub triple: &'static str,
    pub cpu: Option<&'static str>,
    pub features: Option<&'static str>,
}

impl BackEnd {
    pub const fn new(triple: &'static str) -> BackEnd {
        BackEnd { triple, cpu: None, features: None }
    }

    pub const fn cpu(self, cpu: &'static str) -> BackEnd {
        BackEnd { cpu: Some(cpu), ..self }
    }

    pub const fn features(self, features: &'static str) -> BackEnd {
        BackEnd { features: Some(features), ..self }
    }

    fn flags(self, [triple, cpu, features]: [&str; 3]) -> Vec<String> {
        let named = [(triple, Some(self.triple)), (cpu, self.cpu), (features, self.features)];
        named.into_iter().filter_map(|(flag, value)| Some(format!("{flag}={}", value?))).collect()
    }

    /// Each loop keeps one turn in its body, so that counts of instructions compare with the source's.
    pub fn lower(self, ir: &str) -> String {
        let flags = self.flags(["--target", "--cpu", "--features"]);
        lower(ir, &flags.iter().map(String::as_str).chain(["--strict", "--no-unroll"]).collect::<Vec<_>>())
    }

    pub fn llc(self) -> Command {
        let mut llc = Command::new("llc-22");
        llc.arg("-O2").args(self.flags(["-mtriple", "-mcpu", "-mattr"]));
        llc
    }

    pub fn assembly(self, ir: &str) -> String {
        succeed(&mut self.llc(), ir)
    }
}

/// The lines of assembly that are instructions: indented, and neither directives nor comments.
pub fn instructions(assembly: &str) -> Vec<&str> {
    let code = assembly.lines().take_while(|line| !line.contains(".amdgpu_metadata"));
    let indented = code.filter_map(|line| line.strip_prefix('\t'));
    // PTX writes a predicate as `@%p1`, and SPIR-V a result as `%1 =`.
    indented
        .filter(|line| line.starts_with(char::is_alphabetic) || line.starts_with('%') || line.starts_with("@%"))
        .collect()
}

/// The name and the instructions of each function.
pub fn functions(assembly: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    assembly.split("-- Begin function ").skip(1).map(|text| (text.lines().next().unwrap(), instructions(text)))
}

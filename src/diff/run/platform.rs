//! The targets whose code can be run here, and what each needs.

use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};

use crate::llvm::{
    Module,
    machine::{self, Machine},
    subtarget,
};

/// Features that a virtual machine or an operating system may hide, and that no kernel's code uses.
const SYSTEM_FEATURES: &str = "cldemote clflushopt clwb clzero enqcmd fsgsbase hreset invpcid kl lwp mwaitx pconfig pku \
    ptwrite rdpid rdpru rdrnd rdseed rtm serialize sgx shstk tsxldtrk uintr waitpkg wbnoinvd widekl xsavec xsaveopt xsaves";

const X86_LEVELS: [&str; 4] = ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"];

/// A program, and the Debian package that has it.
#[derive(Clone, Copy)]
pub struct Tool(pub &'static str, &'static str);

/// How a freestanding program for one architecture is made and run.
pub struct Emulator {
    architecture: &'static str,
    /// Features that all Linux systems for it have, though LLVM does not assume them.
    baseline: Option<&'static str>,
    /// CPUs and features with other recipes than the baseline's.
    levels: &'static [(Option<&'static str>, Option<&'static str>)],
    pub linker: Tool,
    pub linker_flags: &'static [&'static str],
    pub runner: Tool,
    pub runner_flags: &'static [&'static str],
    pub word_bits: usize,
    /// What to call with the number of a system call and three arguments.
    pub system_call: &'static str,
    /// The numbers of `read`, `write` and `exit`.
    pub numbers: [u32; 3],
}

const AARCH64: Emulator = Emulator {
    architecture: "aarch64",
    baseline: None,
    levels: &[(Some("neoverse-n1"), None)],
    linker: Tool("ld.lld-22", "lld-22"),
    linker_flags: &["-static"],
    runner: Tool("qemu-aarch64", "qemu-user"),
    runner_flags: &["-cpu", "max"],
    word_bits: 64,
    system_call: r#"asm sideeffect "svc 0", "={x0},{x8},0,{x1},{x2},~{memory}""#,
    numbers: [63, 64, 93],
};

static EMULATORS: [Emulator; 6] = [
    AARCH64,
    Emulator { architecture: "aarch64_be", runner: Tool("qemu-aarch64_be", "qemu-user"), ..AARCH64 },
    Emulator {
        architecture: "riscv64",
        baseline: Some("+m,+a,+f,+d,+c"),
        levels: &[(None, Some("+v")), (None, Some("+zbb"))],
        runner: Tool("qemu-riscv64", "qemu-user"),
        runner_flags: &["-cpu", "rv64,zbb=true,v=true,vext_spec=v1.0"],
        system_call: r#"asm sideeffect "ecall", "={x10},{x17},0,{x11},{x12},~{memory}""#,
        ..AARCH64
    },
    Emulator {
        architecture: "s390x",
        levels: &[(Some("z14"), None)],
        runner: Tool("qemu-s390x", "qemu-user"),
        system_call: r#"asm sideeffect "svc 0", "={r2},{r1},0,{r3},{r4},~{memory}""#,
        numbers: [3, 4, 1],
        ..AARCH64
    },
    Emulator {
        architecture: "arm",
        baseline: Some("+v7,+vfp3"),
        levels: &[(None, Some("+neon"))],
        runner: Tool("qemu-arm", "qemu-user"),
        word_bits: 32,
        system_call: r#"asm sideeffect "svc 0", "={r0},{r7},0,{r1},{r2},~{memory}""#,
        numbers: [3, 4, 1],
        ..AARCH64
    },
    Emulator {
        architecture: "wasm32",
        baseline: None,
        levels: &[(None, Some("+simd128"))],
        linker: Tool("wasm-ld-22", "lld-22"),
        linker_flags: &["-z", "stack-size=8388608"],
        runner: Tool("node", "nodejs"),
        runner_flags: &["--eval", include_str!("wasm.js")],
        word_bits: 32,
        system_call: "@system_call",
        numbers: [0, 1, 2],
    },
];

/// A family of GPUs, whose lowered IR is evaluated.
pub struct Gpu {
    architecture: &'static str,
    /// The default, and then others with other recipes.
    cpus: &'static [&'static str],
    /// The address space of the stack.
    pub stack_space: u32,
}

static GPUS: [Gpu; 2] = [
    Gpu { architecture: "nvptx64", cpus: &["sm_80", "sm_75", "sm_52"], stack_space: 0 },
    Gpu { architecture: "amdgcn", cpus: &["gfx942", "gfx1100", "gfx900"], stack_space: 5 },
];

#[derive(Clone, Copy)]
pub enum Platform {
    Host,
    Emulated(&'static Emulator),
    Modelled(&'static Gpu),
}

impl Platform {
    pub fn of(triple: &str) -> Result<Platform> {
        if machine::same_architecture(triple, &machine::host_triple()) {
            return Ok(Platform::Host);
        }
        let emulator = EMULATORS.iter().find(|emulator| machine::same_architecture(triple, emulator.architecture));
        let gpu = GPUS.iter().find(|gpu| machine::same_architecture(triple, gpu.architecture));
        emulator.map(Platform::Emulated).or(gpu.map(Platform::Modelled)).with_context(|| {
            let emulated = EMULATORS.each_ref().map(|emulator| emulator.architecture).join(", ");
            let modelled = GPUS.each_ref().map(|gpu| gpu.architecture).join(" and ");
            format!("cannot run code for '{triple}'; the targets that run are this machine, {emulated}; {modelled} are evaluated")
        })
    }

    pub fn is_modelled(self) -> bool {
        matches!(self, Platform::Modelled(_))
    }

    /// Adds the defaults to what a user asked for: the host's own CPU, or an architecture's usual features.
    pub fn complete(self, asked: &Machine) -> Machine {
        let mut machine = asked.clone();
        match self {
            Platform::Host if asked.cpu.is_none() && asked.features.is_none() => machine.cpu = Some("native".into()),
            Platform::Emulated(Emulator { baseline: Some(baseline), .. }) => {
                machine.features = Some(match &asked.features {
                    Some(features) if features.starts_with(baseline) => features.clone(),
                    Some(features) => format!("{baseline},{features}"),
                    None => baseline.to_string(),
                });
            }
            Platform::Modelled(gpu) if asked.cpu.is_none() => machine.cpu = Some(gpu.cpus[0].into()),
            _ => {}
        }
        machine
    }

    /// One machine of each kind that can be run, for the triple that was asked for.
    pub fn levels(self, asked: &Machine) -> Vec<Machine> {
        let levels: Vec<_> = match self {
            Platform::Emulated(emulator) => [(None, None)].iter().chain(emulator.levels).copied().collect(),
            Platform::Modelled(gpu) => gpu.cpus.iter().map(|&cpu| (Some(cpu), None)).collect(),
            Platform::Host => {
                // GFNI and VNNI have recipes for 256-bit vectors too.
                let narrower =
                    machine::host_features().contains("+avx512f").then_some((Some("native"), Some("-avx512f")));
                host_levels().into_iter().map(|cpu| (Some(cpu), None)).chain(narrower).collect()
            }
        };
        let machine = |(cpu, features): (Option<&str>, Option<&str>)| {
            self.complete(&Machine { cpu: cpu.map(Into::into), features: features.map(Into::into), ..asked.clone() })
        };
        levels.into_iter().map(machine).collect()
    }

    /// Checks that this machine has the features that a stamped module uses, or the tools that emulate them.
    pub fn check(self, module: Module) -> Result<()> {
        if self.is_modelled() {
            return Ok(());
        }
        let Platform::Emulated(emulator) = self else {
            let definitions = module.functions().filter(|function| !function.is_declaration());
            let mut targets: Vec<[String; 2]> = definitions
                .map(|function| {
                    ["target-cpu", "target-features"].map(|key| function.attribute(key).unwrap_or_default())
                })
                .collect();
            targets.dedup();
            return targets.iter().try_for_each(|[cpu, features]| {
                let (lacking, cpu) = (host_lacks(cpu, features), if cpu.is_empty() { "these features" } else { cpu });
                ensure!(lacking.is_empty(), "this machine cannot run code for {cpu}: it lacks {}", lacking.join(", "));
                Ok(())
            });
        };
        [emulator.linker, emulator.runner].into_iter().try_for_each(|Tool(program, package)| {
            let status = Command::new(program).arg("--version").stdout(Stdio::null()).stderr(Stdio::null()).status();
            status.map(drop).with_context(|| {
                format!("{} needs {program}, which Debian and Ubuntu have in {package}", emulator.architecture)
            })
        })
    }
}

fn host_lacks(cpu: &str, features: &str) -> Vec<String> {
    let host = machine::host_features();
    let mut used = subtarget::enabled_features(&machine::host_triple(), cpu, features);
    used.retain(|feature| host.split(',').any(|flag| flag.strip_prefix('-') == Some(feature)));
    used.retain(|feature| !SYSTEM_FEATURES.split_whitespace().any(|unused| unused == feature));
    used
}

/// The CPU levels that this machine can run, from the oldest to `native`.
pub fn host_levels() -> Vec<&'static str> {
    crate::llvm::register_targets();
    let levels =
        if machine::same_architecture(&machine::host_triple(), "x86_64") { &X86_LEVELS[..] } else { &["generic"] };
    levels.iter().copied().filter(|level| host_lacks(level, "").is_empty()).chain(["native"]).collect()
}

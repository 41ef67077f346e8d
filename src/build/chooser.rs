//! The function by which a library chooses its CPU level when it is first called.
//!
//! It asks the CPU and the operating system directly. So it needs no loader, no constructor and nothing of a compiler's
//! library, and works the same in static programs and before `main`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use super::{
    features::{self, Pair, Probe},
    level::Level,
    platform::Platform,
};

/// `i32 @NAME()` gives the index of the last level whose features are all usable, or else 0.
pub const NAME: &str = "lanepack.choose_level";

/// The bits that a level needs in each probe's answer.
type Demands = BTreeMap<Probe, u64>;

/// A module that defines the function, as text.
pub fn module(platform: &Platform, levels: &[Level]) -> Result<String> {
    let demands = levels.iter().map(|level| demands(platform, level, &levels[0])).collect::<Result<Vec<_>>>()?;
    let probes: BTreeSet<Probe> = demands.iter().flat_map(|demands| demands.keys().copied()).collect();
    let (mut constants, mut body) = (String::new(), String::new());
    for &probe in &probes {
        body += &ask(probe, &mut constants);
    }
    let mut best = "0".to_owned();
    for (index, demands) in demands.iter().enumerate().skip(1) {
        let mut usable = "true".to_owned();
        for (&probe, bits) in demands {
            let (answer, test) = (answer(probe), format!("{}.level{index}", answer(probe)));
            body += &format!("  {test}.bits = and i64 {answer}, {bits}\n");
            body += &format!("  {test}.passes = icmp eq i64 {test}.bits, {bits}\n");
            body += &format!("  {test} = and i1 {usable}, {test}.passes\n");
            usable = test;
        }
        body += &format!("  %best{index} = select i1 {usable}, i32 {index}, i32 {best}\n");
        best = format!("%best{index}");
    }
    // Under a hypervisor each CPUID takes microseconds, so the functions of a library share one answer.
    Ok(format!(
        "{constants}@lanepack.level = internal global i32 -1
define i32 @{NAME}() noinline nounwind uwtable {{
  %known = load atomic i32, ptr @lanepack.level monotonic, align 4
  %is_known = icmp sge i32 %known, 0
  br i1 %is_known, label %done, label %ask
done:
  ret i32 %known
ask:
{body}  store atomic i32 {best}, ptr @lanepack.level monotonic, align 4
  ret i32 {best}
}}
{}",
        include_str!("probes.ll")
    ))
}

/// What shows that `level` can run, on a CPU that can run `lowest`.
fn demands(platform: &Platform, level: &Level, lowest: &Level) -> Result<Demands> {
    let mut demands = Demands::new();
    for feature in level.needs.difference(&lowest.needs) {
        let tests = features::tests(platform, feature);
        ensure!(
            !tests.is_empty(),
            "'{}' has the feature {feature}, for which lanepack cannot test on '{}'; build for that CPU alone, or \
             name the features that you need, as in '{}+FEATURE'",
            level.name,
            platform.triple,
            lowest.name
        );
        for (probe, bits) in tests {
            *demands.entry(probe).or_default() |= bits;
        }
    }
    Ok(demands)
}

/// The instructions that define the probe's [`answer`].
fn ask(probe: Probe, constants: &mut String) -> String {
    let answer = answer(probe);
    match probe {
        Probe::Cpuid { leaf, subleaf, pair } => format!(
            "  {answer}.all = call {{ i64, i64 }} @lanepack.cpuid(i32 {leaf}, i32 {subleaf})\n  \
             {answer} = extractvalue {{ i64, i64 }} {answer}.all, {}\n",
            u32::from(pair == Pair::CD)
        ),
        Probe::SavedRegisters => format!("  {answer} = call i64 @lanepack.saved_registers()\n"),
        Probe::AuxiliaryValue(key) => format!("  {answer} = call i64 @lanepack.auxiliary_value(i64 {key})\n"),
        Probe::ProcessorFeature(number) => format!("  {answer} = call i64 @lanepack.processor_feature(i32 {number})\n"),
        Probe::Sysctl(feature) => {
            let name = format!("hw.optional.arm.FEAT_{feature}");
            *constants +=
                &format!("@{name} = private unnamed_addr constant [{} x i8] c\"{name}\\00\"\n", name.len() + 1);
            format!("  {answer} = call i64 @lanepack.sysctl(ptr @{name})\n")
        }
    }
}

/// The name in IR of a probe's answer.
fn answer(probe: Probe) -> String {
    format!("%{}", format!("{probe:?}").replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"))
}

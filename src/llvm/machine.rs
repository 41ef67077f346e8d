//! The machine that a user names, and how it is recorded in a module.

use std::ffi::{CStr, c_char};

use llvm_sys::{core::*, target_machine::*};

use super::{Module, c_string, take_message};

unsafe extern "C" {
    fn lanepack_data_layout(triple: *const c_char) -> *mut c_char;
    fn lanepack_same_architecture(one: *const c_char, other: *const c_char) -> bool;
    fn lanepack_knows_cpu(triple: *const c_char, cpu: *const c_char) -> bool;
    fn lanepack_knows_feature(triple: *const c_char, name: *const c_char) -> bool;
}

/// What to assume where a module and its functions name no target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Machine {
    /// The host's if `None`.
    pub triple: Option<String>,
    /// A name that `llc -mcpu` takes, or `native`.
    pub cpu: Option<String>,
    /// A list such as `+avx2,-bmi2`. A name with no sign is turned on.
    pub features: Option<String>,
}

impl Machine {
    /// The triple, in normal form, of a module that names none.
    pub fn default_triple(&self) -> Result<String, String> {
        let Some(triple) = &self.triple else { return Ok(host_triple()) };
        data_layout(triple)?;
        Ok(unsafe { take_message(LLVMNormalizeTargetTriple(c_string(triple).as_ptr())) })
    }

    /// Fills in the module's triple and data layout, and each definition's CPU and features, where they are missing.
    ///
    /// On an error the module is unchanged.
    pub fn stamp(&self, module: Module) -> Result<(), String> {
        super::register_targets();
        let (default, named) = (self.default_triple()?, module.triple());
        let triple = if named.is_empty() { default } else { named };
        let layout = data_layout(&triple)?;
        let has_layout = !unsafe { CStr::from_ptr(LLVMGetDataLayoutStr(module.0)) }.is_empty();
        if has_layout && module.is_big_endian() != layout.starts_with('E') {
            return Err(format!("the module's data layout has the opposite byte order to the target '{triple}'"));
        }
        let cpu = self.cpu.as_deref().map(|name| resolve_cpu(name, &triple)).transpose()?;
        let features = self.features.as_deref().map(|list| resolve_features(list, &triple)).transpose()?;

        unsafe {
            LLVMSetTarget(module.0, c_string(&triple).as_ptr());
            if !has_layout {
                LLVMSetDataLayout(module.0, c_string(&layout).as_ptr());
            }
        }
        for function in module.functions().filter(|function| !function.is_declaration()) {
            let mut lists = Vec::new();
            if let (Some(cpu), None) = (&cpu, function.attribute("target-cpu")) {
                function.set_attribute("target-cpu", &cpu.name);
                lists.extend(cpu.detected_features.clone());
            }
            lists.extend(function.attribute("target-features").or_else(|| features.clone()));
            lists.retain(|list| !list.is_empty());
            if !lists.is_empty() {
                function.set_attribute("target-features", &lists.join(","));
            }
        }
        Ok(())
    }
}

/// The triple of the machine that this runs on.
pub fn host_triple() -> String {
    unsafe { take_message(LLVMGetDefaultTargetTriple()) }
}

/// What this machine's CPU has and lacks, as a list such as `+avx2,-gfni`.
pub fn host_features() -> String {
    unsafe { take_message(LLVMGetHostCPUFeatures()) }
}

/// Whether two triples name one architecture, in one byte order.
pub fn same_architecture(one: &str, other: &str) -> bool {
    unsafe { lanepack_same_architecture(c_string(one).as_ptr(), c_string(other).as_ptr()) }
}

fn data_layout(triple: &str) -> Result<String, String> {
    let layout = unsafe { lanepack_data_layout(c_string(triple).as_ptr()) };
    if layout.is_null() {
        return Err(format!("unknown target '{triple}'; a triple looks like x86_64-linux-gnu or aarch64-linux-gnu"));
    }
    Ok(unsafe { take_message(layout) })
}

struct Cpu {
    name: String,
    /// What `native` really has: a virtual machine may lack features that the name implies.
    detected_features: Option<String>,
}

fn resolve_cpu(name: &str, triple: &str) -> Result<Cpu, String> {
    if name == "native" {
        if !same_architecture(triple, &host_triple()) {
            return Err(format!("the CPU 'native' is this machine's, which does not run '{triple}'"));
        }
        let (name, detected) = (unsafe { take_message(LLVMGetHostCPUName()) }, host_features());
        // LLVM lists them in the order of a hash table. Those turned off go last, as they take their dependants along.
        let mut flags: Vec<&str> = detected.split(',').collect();
        flags.sort_unstable();
        return Ok(Cpu { name, detected_features: Some(flags.join(",")) });
    }
    if !unsafe { lanepack_knows_cpu(c_string(triple).as_ptr(), c_string(name).as_ptr()) } {
        return Err(format!("unknown CPU '{name}' for '{triple}'; `llc-22 -mtriple={triple} -mcpu=help` lists them"));
    }
    Ok(Cpu { name: name.to_owned(), detected_features: None })
}

fn resolve_features(list: &str, triple: &str) -> Result<String, String> {
    let resolve = |flag: &str| {
        let name = flag.strip_prefix(['+', '-']).unwrap_or(flag);
        if !unsafe { lanepack_knows_feature(c_string(triple).as_ptr(), c_string(name).as_ptr()) } {
            return Err(format!(
                "unknown feature '{name}' for '{triple}'; `llc-22 -mtriple={triple} -mattr=help` lists them"
            ));
        }
        Ok(format!("{}{name}", if flag.starts_with('-') { '-' } else { '+' }))
    };
    let flags = list.split(',').map(str::trim).filter(|flag| !flag.is_empty());
    Ok(flags.map(resolve).collect::<Result<Vec<_>, _>>()?.join(","))
}

//! Joins the modules of all CPU levels into one, in which each variable exists once and each way in is a dispatcher.
//!
//! ```text
//! sse2:  @count, @f, internal @helper       @count, @f (a dispatcher),
//! avx2:  @count, @f, internal @helper  ->   internal @f.sse2, @helper.sse2, @f.avx2, @helper.avx2
//! ```
//!
//! Calls stay within their level, where they can be inlined. So do the addresses of internal functions, unless a shared
//! variable starts with one.

use std::collections::BTreeMap;

use anyhow::{Error, Result, bail, ensure};
use inkwell::context::Context;
use rustc_hash::FxHashSet;

use super::{abi, chooser, level::Level, platform::Platform, runtime};
use crate::llvm::{Function, Global, Linkage, Module, Value, harness, inspect, library};

/// The lists of functions that run before and after `main`. The lowest level's lists serve for all.
pub const STRUCTORS: [&str; 2] = ["llvm.global_ctors", "llvm.global_dtors"];

/// The definitions that the levels have under one name.
pub struct Versions<'m> {
    pub name: String,
    /// Each after the index of its level, in ascending order. An `#ifdef` can leave gaps.
    pub all: Vec<(usize, Global<'m>)>,
}

impl<'m> Versions<'m> {
    fn first(&self) -> Global<'m> {
        self.all[0].1
    }

    /// Empty for a variable.
    pub fn functions(&self) -> Vec<(usize, Function<'m>)> {
        self.all.iter().filter_map(|&(level, global)| Some((level, global.as_function()?))).collect()
    }

    /// Whether it is data of which there may be only one, as it can change or other code can find it.
    fn is_shared_data(&self) -> bool {
        let first = self.first();
        let is_fixed = first.is_constant_variable() || inspect::is_alias(first.value());
        first.as_function().is_none() && (first.linkage() != Linkage::Local || !is_fixed || first.has_section())
    }

    /// What messages call it.
    pub fn label(&self) -> String {
        format!("`{}`", library::source_name(&self.name))
    }
}

/// `modules` has one module for each of several levels.
pub fn merge<'context>(
    context: &'context Context,
    platform: &Platform,
    levels: &[Level],
    modules: Vec<inkwell::module::Module<'context>>,
) -> Result<inkwell::module::Module<'context>> {
    let mut symbols: BTreeMap<String, Vec<(usize, String)>> = BTreeMap::new();
    for (index, module) in modules.iter().enumerate() {
        for (name, symbol) in rename_definitions(module.into(), &levels[index])? {
            symbols.entry(name).or_default().push((index, symbol));
        }
    }
    let mut modules = modules.into_iter();
    let owner = modules.next().expect("there are several levels");
    let module = Module::from(&owner);
    for (higher, level) in modules.zip(&levels[1..]) {
        drop_what_runs_once((&higher).into(), module, level)?;
        library::link(module, higher).map_err(Error::msg)?;
    }
    runtime::add(context, module, &chooser::module(platform, levels)?, false)?;

    let find = |symbol: &str| harness::find_global(module, symbol)?.as_global();
    // The linker leaves out private definitions that nothing uses.
    let versions = symbols.into_iter().map(|(name, symbols)| Versions {
        name,
        all: symbols.into_iter().filter_map(|(level, symbol)| Some((level, find(&symbol)?))).collect(),
    });
    let definitions: Vec<Versions> = versions.filter(|versions| !versions.all.is_empty()).collect();
    definitions.iter().try_for_each(|versions| check_presence(versions, levels))?;

    let entries = entries(module, &definitions);
    abi::check(module, levels, &entries, &definitions)?;
    let choose = find(chooser::NAME).and_then(Global::as_function).expect("it was just added");
    entries.iter().for_each(|versions| dispatch(versions, levels.len(), choose));
    share_data(module, &definitions, levels)?;
    Ok(owner)
}

/// Appends the level to the name of each definition. Gives the old names and the new.
fn rename_definitions(module: Module, level: &Level) -> Result<Vec<(String, String)>> {
    let mut names = Vec::new();
    let mut numbers = 0..;
    for global in module.definitions().into_iter().filter(|global| global.linkage() != Linkage::List) {
        let name = match global.name() {
            name if name.is_empty() => format!("unnamed.{}", numbers.next().unwrap_or_default()),
            name => name,
        };
        ensure!(
            !global.is_ifunc(),
            "`{name}` chooses its own version, by target_clones or an ifunc; remove that, as every function gets one \
             for each CPU"
        );
        global.value().rename(&format!("{name}.{}", level.suffix()));
        names.push((name, global.name()));
    }
    Ok(names)
}

/// Removes from a higher level's module what the lowest one already brings.
fn drop_what_runs_once(higher: Module, lowest: Module, level: &Level) -> Result<()> {
    for name in STRUCTORS {
        let list = |module| harness::find_global(module, name).and_then(Value::as_global);
        let length = |list: Option<Global>| list.and_then(Global::contents).map_or(0, |all| all.operands().count());
        ensure!(
            length(list(higher)) == length(harness::find_global(lowest, name).and_then(Value::as_global)),
            "the sources have other constructors or destructors for '{}' than for the lowest CPU",
            level.name
        );
        list(higher).into_iter().for_each(Global::erase);
    }
    higher.drop_assembly();
    higher.definitions().into_iter().for_each(Global::leave_comdat);
    Ok(())
}

fn check_presence(versions: &Versions, levels: &[Level]) -> Result<()> {
    let label = versions.label();
    let exports = |index| versions.all.iter().any(|&(level, global)| level == index && global.is_exported());
    let (with, without): (Vec<usize>, Vec<usize>) = (0..levels.len()).partition(|&index| exports(index));
    if let (Some(&with), Some(&without)) = (with.first(), without.first()) {
        bail!("{label} is exported for '{}' but not for '{}'", levels[with].name, levels[without].name);
    }
    let functions = versions.functions().len();
    ensure!(functions == 0 || functions == versions.all.len(), "{label} is a function for some CPUs only");
    Ok(())
}

/// The functions that code of no particular level can reach: the exported ones, and those that shared data points to.
fn entries<'a, 'm>(module: Module<'m>, definitions: &'a [Versions<'m>]) -> Vec<&'a Versions<'m>> {
    let lists = STRUCTORS.iter().filter_map(|name| harness::find_global(module, name));
    let shared = definitions.iter().filter(|versions| versions.is_shared_data());
    let mut pending: Vec<Value> = lists.chain(shared.map(|versions| versions.first().value())).collect();
    let mut reached = FxHashSet::default();
    while let Some(constant) = pending.pop() {
        if reached.insert(constant) && constant.as_function().is_none() && constant.is_constant() {
            pending.extend(constant.operands());
        }
    }
    let is_entry = |global: Global| global.is_exported() || reached.contains(&global.value());
    let functions = definitions.iter().filter(|versions| versions.first().as_function().is_some());
    functions.filter(|versions| versions.all.iter().any(|&(_, global)| is_entry(global))).collect()
}

/// Gives a function's name, linkage and address to a dispatcher.
fn dispatch<'m>(versions: &Versions<'m>, levels: usize, choose: Function<'m>) {
    let functions = versions.functions();
    let for_level = |index| functions.iter().rfind(|(level, _)| *level <= index).unwrap_or(&functions[0]).1;
    let table: Vec<Function> = (0..levels).map(for_level).collect();
    let first = versions.first();
    let dispatcher = library::add_dispatcher(table[0], &versions.name);
    for (_, function) in &functions {
        function.global().replace_address_with(dispatcher.global(), first.linkage() == Linkage::Replaceable);
    }
    // Only now, as its own table must keep the versions' addresses.
    library::fill_dispatcher(dispatcher, &table, choose);
    let dispatcher = dispatcher.global();
    dispatcher.copy_linkage_from(first);
    if first.has_comdat() {
        dispatcher.enter_own_comdat();
    }
    functions.iter().for_each(|(_, function)| function.global().make_local());
}

/// Leaves one copy of each variable. A private constant may differ between levels, and then each keeps its own.
fn share_data<'m>(module: Module<'m>, definitions: &[Versions<'m>], levels: &[Level]) -> Result<()> {
    let data = definitions.iter().filter(|versions| versions.first().as_function().is_none());
    let (shared, private): (Vec<_>, Vec<_>) = data.partition(|versions| versions.is_shared_data());
    // Initializers that point to shared variables are equal only once all of those are one.
    for versions in &shared {
        for (_, copy) in &versions.all[1..] {
            copy.value().replace_uses_with(versions.first().value());
        }
    }
    let layout = inspect::DataLayout::of(module);
    let constants = private.iter().flat_map(|versions| &versions.all).map(|(_, global)| global.value());
    let comparer = Comparer { layout, private: constants.collect() };
    let mut copies = Vec::new();
    for versions in shared.iter().chain(&private) {
        let (first_level, first) = versions.all[0];
        for &(level, copy) in &versions.all[1..] {
            if comparer.start_alike(first, copy) {
                copies.push((copy, first));
            } else if versions.is_shared_data() {
                bail!(
                    "{} exists once, but has another size or first value for '{}' than for '{}'",
                    versions.label(),
                    levels[level].name,
                    levels[first_level].name
                );
            }
        }
    }
    for (copy, first) in copies {
        first.align_as(copy);
        copy.replace_with(first);
    }
    shared.iter().chain(&private).for_each(|versions| versions.first().value().rename(&versions.name));
    Ok(())
}

/// Compares initializers by what they hold, as each level has its own private constants and its own struct types.
struct Comparer<'m> {
    layout: inspect::DataLayout<'m>,
    private: FxHashSet<Value<'m>>,
}

impl<'m> Comparer<'m> {
    fn start_alike(&self, one: Global<'m>, other: Global<'m>) -> bool {
        let (Some(one), Some(other)) = (one.contents(), other.contents()) else { return false };
        let (mut pending, mut seen) = (vec![(one, other)], FxHashSet::default());
        while let Some((one, other)) = pending.pop() {
            if one == other || !seen.insert((one, other)) {
                continue;
            }
            if !self.match_on_top(one, other) {
                return false;
            }
            pending.extend(one.operands().zip(other.operands()));
        }
        true
    }

    /// Whether two distinct constants are equal if their operands are.
    fn match_on_top(&self, one: Value<'m>, other: Value<'m>) -> bool {
        if one.as_global().is_some() || other.as_global().is_some() {
            return self.private.contains(&one) && self.private.contains(&other);
        }
        let both = |test: fn(Value<'m>) -> bool| test(one) && test(other);
        self.layout.stride(one.ty()) == self.layout.stride(other.ty())
            && match (one.operands().count(), other.operands().count()) {
                (0, 0) => both(inspect::is_zero) || both(Value::is_undefined),
                (count, other_count) => count == other_count && one.opcode() == other.opcode(),
            }
    }
}

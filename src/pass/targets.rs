//! The target of each function, and one catalog of prices for each target in the module.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{
    llvm::{Function, Value, subtarget::Attributes},
    recipe::Catalog,
    target::{Target, Workaround},
};

#[derive(Default)]
pub struct Catalogs {
    targets: FxHashMap<Attributes, Target>,
    catalogs: FxHashMap<Target, Rc<Catalog>>,
}

impl Catalogs {
    pub fn of(&mut self, function: Function) -> Rc<Catalog> {
        let target = *self.targets.entry(function.attributes()).or_insert_with(|| Target::of(&function.subtarget()));
        self.for_target(target)
    }

    pub fn for_target(&mut self, target: Target) -> Rc<Catalog> {
        self.catalogs.entry(target).or_insert_with(|| Rc::new(Catalog::new(target))).clone()
    }
}

/// Records that a function now computes on vectors of `bits`. x86 takes 512 bits for legal only where they are preferred
/// or required, and a function that is inlined passes on what it requires, but not what it prefers.
pub fn require_vector_bits(function: Function, bits: u32) {
    const ATTRIBUTE: &str = "min-legal-vector-width";
    const ALWAYS_LEGAL: u32 = 256;
    let required = function.attribute(ATTRIBUTE).and_then(|text| text.parse::<u32>().ok());
    // A function with no such attribute requires any width.
    if required.is_some_and(|required| bits > required.max(ALWAYS_LEGAL)) {
        function.set_attribute(ATTRIBUTE, &bits.to_string());
    }
}

/// Lets the back end align the stack if a function's loops spill vectors. It costs one integer register.
pub fn allow_aligned_spills(function: Function, target: Target) {
    const ATTRIBUTE: &str = "frame-pointer";
    // Assembly and unusual conventions may have a use for that register, and LTO can inline assembly at any call.
    let is_free = || function.has_ordinary_convention() && !function.instructions().any(Value::calls_other_code);
    let is_unreserved = function.attribute(ATTRIBUTE).is_none_or(|policy| policy == "none");
    if target.needs(Workaround::SpillsStayUnaligned) && is_unreserved && function.has_loops_to_analyze() && is_free() {
        function.set_attribute(ATTRIBUTE, "reserved");
    }
}

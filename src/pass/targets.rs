//! The target of each function, and one catalog of prices for each target in the module.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{
    llvm::{Function, subtarget},
    recipe::Catalog,
    target::{Machine, Target},
};

const ATTRIBUTES: [&str; 4] = ["target-cpu", "target-features", "prefer-vector-width", "min-legal-vector-width"];

#[derive(Default)]
pub struct Catalogs {
    by_attributes: FxHashMap<[Option<String>; 4], Rc<Catalog>>,
    by_target: FxHashMap<Target, Rc<Catalog>>,
}

impl Catalogs {
    pub fn of(&mut self, function: Function) -> Rc<Catalog> {
        let attributes = ATTRIBUTES.map(|key| function.attribute(key));
        let catalog =
            self.by_attributes.entry(attributes).or_insert_with_key(|[cpu, features, preferred, required]| {
                let (triple, cpu) = (&function.module().triple(), cpu.as_deref().unwrap_or_default());
                let enabled = subtarget::enabled_features(triple, cpu, features.as_deref().unwrap_or_default());
                let bits = |attribute: &Option<String>| attribute.as_ref()?.parse().ok();
                let target = Target::of(&Machine {
                    triple,
                    cpu,
                    features: &enabled.iter().map(String::as_str).collect::<Vec<_>>(),
                    preferred_vector_bits: bits(preferred),
                    required_vector_bits: bits(required),
                });
                self.by_target.entry(target).or_insert_with(|| Rc::new(Catalog::new(target))).clone()
            });
        catalog.clone()
    }
}

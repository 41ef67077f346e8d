//! Making a program that fails as small as it can be while it still fails.

use anyhow::Result;

use super::{
    program::{Entry, Id, Kind, Latch, Loop, Program},
    shape::Type,
};

/// How many candidates are tried together. The first that fails is taken, so more would mostly be wasted.
const AT_ONCE: usize = 12;

/// `first_failing` gives the position of the first of some programs that fails in the same way.
pub fn shrink(
    mut program: Program,
    mut first_failing: impl FnMut(&[Program]) -> Result<Option<usize>>,
) -> Result<Program> {
    'smaller: loop {
        for candidates in smaller(&program).chunks(AT_ONCE) {
            if let Some(position) = first_failing(candidates)? {
                program = candidates[position].clone();
                continue 'smaller;
            }
        }
        return Ok(program);
    }
}

/// The programs that are one change away and smaller, the smallest first.
fn smaller(program: &Program) -> Vec<Program> {
    let measure = |program: &Program| {
        let text = program.text("f");
        (text.lines().count(), text.len(), text)
    };
    let own = measure(program);
    let mut candidates: Vec<_> = changes(program).into_iter().map(|changed| (measure(&changed), changed)).collect();
    candidates.retain(|(size, _)| (size.0, size.1) < (own.0, own.1));
    candidates.sort_by(|one, other| one.0.cmp(&other.0));
    candidates.dedup_by(|one, other| one.0 == other.0);
    candidates.into_iter().map(|(_, candidate)| candidate).collect()
}

fn changes(program: &Program) -> Vec<Program> {
    let mut changes = vec![Program { result: None, ..program.clone() }];
    let regions = program.live().into_iter().filter(|(_, node)| matches!(node.kind, Kind::Loop(_) | Kind::Branch(_)));
    let straight = regions.fold(program.clone(), |so_far, (region, _)| flattened(&so_far, region));
    let mut skippable = 0;
    for (id, node) in program.live() {
        let with = |kind: Kind| {
            let mut changed = program.clone();
            changed.nodes[id.0].kind = kind;
            changed
        };
        match (&node.kind, &node.ty) {
            (Kind::Loop(_) | Kind::Branch(_), _) => {
                skippable += usize::from(node.kind.may_skip());
                changes.push(flattened(program, id));
                if let Kind::Loop(form) = node.kind {
                    changes.push(with(Kind::Loop(Loop { entry: Entry::Branch, ..form })));
                    changes.push(with(Kind::Loop(Loop { latch: Latch::Compare("ne"), ..form })));
                }
            }
            (&Kind::End(region), _) => skippable -= usize::from(program.node(region).kind.may_skip()),
            (Kind::Instruction(_), Type::Void) => changes.extend([with(Kind::Removed), only(program, id)]),
            (Kind::Instruction(_), Type::Pointer) => {
                changes.extend(node.kind.operands().first().map(|&base| with(Kind::Same(base))))
            }
            (Kind::Constant(_), _) => changes.push(with(Kind::ANY_PARAMETER)),
            (Kind::Instruction(_) | Kind::Call(..) | Kind::Carried(_) | Kind::Merged(_), _) => {
                changes.push(with(Kind::ANY_PARAMETER));
                // What a phi takes from inside a region is not there on every path to it.
                let usable = match node.kind {
                    Kind::Carried(phi) | Kind::Merged(phi) => vec![phi.before],
                    _ => node.kind.operands(),
                };
                let alike = usable.into_iter().filter(|&operand| program.node(operand).ty == node.ty);
                changes.extend(alike.map(|operand| with(Kind::Same(operand))));
                changes.extend((skippable == 0).then(|| only(program, id)));
                changes.push(only(&straight, id));
            }
            _ => {}
        }
    }
    changes
}

/// The program with one value as its result, or with one effect, and nothing else to observe.
fn only(program: &Program, kept: Id) -> Program {
    let mut changed = Program { result: Some(kept).filter(|&id| program.node(id).ty != Type::Void), ..program.clone() };
    for (index, node) in changed.nodes.iter_mut().enumerate() {
        if matches!(node.kind, Kind::Instruction(_)) && node.ty == Type::Void && index != kept.0 {
            node.kind = Kind::Removed;
        }
    }
    changed
}

/// The program in which a region runs exactly once.
fn flattened(program: &Program, flat: Id) -> Program {
    let mut changed = program.clone();
    changed.nodes[flat.0].kind = Kind::Constant("0".into());
    for node in &mut changed.nodes {
        match node.kind {
            Kind::End(region) if region == flat => node.kind = Kind::Removed,
            Kind::Carried(phi) if phi.region == flat => node.kind = Kind::Same(phi.before),
            Kind::Merged(phi) if phi.region == flat => node.kind = Kind::Same(phi.inside),
            _ => {}
        }
    }
    changed
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;
    use proptest::prelude::*;

    use super::*;
    use crate::{
        diff::random::generate::{generate, tests::seeded},
        llvm::io,
    };

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn every_change_leaves_valid_ir(seed: u64) {
            let context = Context::create();
            for changed in smaller(&generate(seed, 0, Some(5))) {
                let text = changed.text("f");
                prop_assert_eq!(io::parse(&context, text.as_bytes(), "changed").err(), None, "{}", text);
            }
        }
    }

    #[test]
    fn only_the_operation_to_blame_is_left() {
        let is_bad = |program: &Program| program.operations().contains(&"ashr");
        let bad: Vec<Program> = (0..150).map(|number| generate(1, number, None)).filter(is_bad).collect();
        assert!(bad.iter().any(|program| program.operations().contains(&"phi")));
        for program in bad {
            let shrunk = shrink(program, |candidates| Ok(candidates.iter().position(is_bad))).unwrap();
            assert_eq!(shrunk.operations(), ["ashr"], "{}", shrunk.text("f"));
        }
    }
}

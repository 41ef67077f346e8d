//! The dispatch table is complete, and docs/operations.md lists it.

use std::{collections::BTreeSet, fs};

use crate::{
    lane::Shape,
    recipe::{Catalog, Fact, Form, Job, TABLE, Task},
    target::Target,
    verify::{Subject, tasks},
};

/// The recipes that are candidates for a subject, at some widths that stand for all.
fn recipes(subject: Subject, catalogs: &[Catalog]) -> BTreeSet<&'static str> {
    let mut names = BTreeSet::new();
    for (catalog, width) in catalogs.iter().flat_map(|catalog| [1, 2, 4, 5, 8, 16].map(|width| (catalog, width))) {
        let tasks = tasks::tasks(subject, width, catalog.target);
        names.extend(tasks.iter().flat_map(|task| catalog.candidates(task)).map(|candidate| candidate.recipe.name));
    }
    names
}

fn catalogs() -> Vec<Catalog> {
    Target::representatives().into_iter().map(|(_, target)| Catalog::new(target)).collect()
}

#[test]
fn the_manual_lists_every_recipe_of_every_operation() {
    const HEADING: &str = "| Operation | Recipes |\n|---|---|\n";
    let (catalogs, mut rows) = (catalogs(), Vec::<(Vec<String>, BTreeSet<&str>)>::new());
    for subject in Subject::all() {
        let (name, recipes) = (format!("`{subject}`"), recipes(subject, &catalogs));
        match rows.iter_mut().find(|(_, others)| *others == recipes) {
            Some((names, _)) => names.push(name),
            None => rows.push((vec![name], recipes)),
        }
    }
    let is_listed = |name: &&str| rows.iter().any(|(_, names)| names.contains(name));
    let missing: Vec<&str> = TABLE.iter().map(|recipe| recipe.name).filter(|name| !is_listed(name)).collect();
    let row = |(names, recipes): (Vec<String>, BTreeSet<&str>)| {
        format!("| {} | {} |\n", names.join(", "), Vec::from_iter(recipes).join(", "))
    };

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/operations.md");
    let page = fs::read_to_string(path).unwrap();
    let (before, _) = page.split_once(HEADING).expect("the page ends with the table");
    let expected = [before, HEADING, &rows.into_iter().map(row).collect::<String>()].concat();
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(path, expected).unwrap();
    } else {
        assert!(page == expected, "docs/operations.md is stale; `UPDATE_EXPECT=1 scripts/test manual` refreshes it");
    }
    assert!(missing.is_empty(), "tasks.rs has no task for {missing:?}");
}

#[test]
fn every_target_has_a_recipe_for_every_operation_on_narrow_lanes() {
    // The planner does without these where it must.
    let optional = [Subject::Table, Subject::Decode, Subject::Dot, Subject::Convert];
    let needed = Subject::all().filter(|subject| !optional.contains(subject));
    let catalogs = catalogs();
    for (subject, width) in needed.flat_map(|subject| (1..8).map(move |width| (subject, width))) {
        for catalog in &catalogs {
            let tasks = tasks::tasks(subject, width, catalog.target);
            let is_general = |task: &&Task| task.operands.iter().all(|operand| operand.fact == Fact::Unknown);
            let is_done = tasks.iter().filter(is_general).any(|task| catalog.cheapest(task).is_some());
            assert!(is_done || tasks.is_empty(), "{subject} i{width} on {:?}", catalog.target);
        }
    }
}

#[test]
fn conversions_lead_from_memory_to_every_form_in_order_and_back() {
    let mut layouts = tasks::layouts();
    layouts.retain(|layout| layout.is_in_order());
    for (catalog, width) in catalogs().iter().flat_map(|catalog| (1..8).map(move |width| (catalog, width))) {
        let mut forms = Form::all(&layouts, width);
        forms.retain(|form| form.layout.stride == width || form.layout.stride.is_power_of_two());
        for (shape, is_backward) in
            [3, 77].into_iter().flat_map(|lanes| [false, true].map(|way| (Shape::new(lanes, width), way)))
        {
            let leads = |one: Form, other: Form| {
                let (from, to) = if is_backward { (other, one) } else { (one, other) };
                catalog.cheapest(&Task::new(catalog.target, Job::Convert(from), &[shape.into()], shape, to)).is_some()
            };
            let (mut reached, mut rest): (Vec<Form>, Vec<Form>) =
                forms.iter().partition(|&&form| form == Form::natural(shape));
            while let Some(form) = reached.pop() {
                reached.extend(rest.extract_if(.., |&mut other| leads(form, other)));
            }
            assert_eq!(rest, [], "{shape} on {:?}, backward: {is_backward}", catalog.target);
        }
    }
}

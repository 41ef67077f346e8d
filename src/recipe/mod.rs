//! Recipes: how each operation on lanes is done on carriers. Plain Rust, with no LLVM in it.
//!
//! A [`Task`] is one operation at one shape, wanted in one [`Form`]. Each [`Recipe`] in the [`TABLE`] that can do it
//! builds a small [`carrier`] graph, and the [`Catalog`] prices those graphs, so that the cheapest wins.

mod across;
mod bits;
pub mod carrier;
mod catalog;
mod context;
mod convert;
mod decode;
mod fields;
mod form;
mod lanewise;
pub mod meaning;
mod moves;
mod permute;
mod table;
mod task;

pub use catalog::{Candidate, Catalog};
pub use form::{Fill, Form, Layout};
pub use moves::stores::{Store, stores};
pub use table::{Recipe, TABLE};
pub use task::{Fact, Job, Operand, Table, Task, Term};

/// A value's carriers, in the order that its [`Layout`] gives.
pub type Words<'g> = Vec<carrier::Word<'g>>;

/// Lets a recipe decline with `?`.
fn need(condition: bool) -> Option<()> {
    condition.then_some(())
}

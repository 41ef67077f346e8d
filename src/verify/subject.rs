//! The operations that users name: the rows of `verify`'s table.

use std::fmt;

use crate::{
    lane::{Op, Signedness},
    recipe::{Job, Term},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Lanes(Op),
    Extend(Signedness),
    Truncate,
    Table,
    Decode,
    Convert,
    Bitcast,
    Splat,
    Shuffle,
    Move,
    Extract,
    Insert,
    Reduce(Op),
    FirstSet,
    Sum,
    Dot,
}

use Subject::*;

impl Subject {
    pub fn all() -> impl Iterator<Item = Subject> {
        let casts = [Extend(Signedness::Unsigned), Extend(Signedness::Signed), Truncate];
        let moves = [Bitcast, Splat, Shuffle, Move, Extract, Insert];
        let reductions = Op::all().filter(|op| op.is_reduction()).map(Reduce);
        Op::all()
            .map(Lanes)
            .chain(casts)
            .chain(moves)
            .chain(reductions)
            .chain([FirstSet, Sum, Dot, Table, Decode, Convert])
    }

    /// The row for a job. A new kind of job needs one, and tasks for it.
    pub fn of(job: &Job) -> Subject {
        match *job {
            Job::Lanes(op) => Lanes(op),
            Job::Extend(signedness) => Extend(signedness),
            Job::Truncate { .. } => Truncate,
            Job::Lookup(_) => Table,
            Job::Decode(_) => Decode,
            Job::Convert(_) => Convert,
            Job::Bitcast => Bitcast,
            Job::Splat => Splat,
            Job::Shuffle(_) => Shuffle,
            Job::Move(_) => Move,
            Job::Extract(_) | Job::ExtractAt => Extract,
            Job::Insert(_) => Insert,
            Job::Reduce(op) => Reduce(op),
            Job::FirstSet => FirstSet,
            Job::Dot(..) | Job::Sum(Term::Product(..)) => Dot,
            Job::Sum(_) => Sum,
        }
    }

    /// The one with this name, or else its family, as `icmp.slt` is of `icmp`. A space may stand for a dot.
    pub fn named(name: &str) -> Vec<Subject> {
        let name = name.replace(' ', ".");
        match Subject::all().find(|subject| subject.to_string() == name) {
            Some(subject) => vec![subject],
            None => Subject::all().filter(|subject| subject.to_string().starts_with(&format!("{name}."))).collect(),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&match *self {
            Lanes(op) => op.to_string(),
            Reduce(op) => format!("reduce.{op}"),
            Extend(Signedness::Unsigned) => "zext".into(),
            Extend(Signedness::Signed) => "sext".into(),
            Truncate => "trunc".into(),
            Table => "table".into(),
            Decode => "decode".into(),
            Convert => "convert".into(),
            Bitcast => "bitcast".into(),
            Splat => "splat".into(),
            Shuffle => "shufflevector".into(),
            Move => "move".into(),
            Extract => "extractelement".into(),
            Insert => "insertelement".into(),
            FirstSet => "cttz.elts".into(),
            Sum => "sum".into(),
            Dot => "dot".into(),
        })
    }
}

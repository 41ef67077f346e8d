//! The lane graph as text, for `lanepack lower --dump lanes`.

use std::fmt;

use super::{Expr, LaneGraph, NodeId};
use crate::{
    lane::Signedness::{self, Signed, Unsigned},
    recipe::{Job, Table, Term},
};

/// A list longer than this is cut short.
const MOST_SHOWN: usize = 16;

fn list<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    let shown: Vec<String> = items.into_iter().take(MOST_SHOWN + 1).map(|item| item.to_string()).collect();
    let rest = if shown.len() > MOST_SHOWN { " ..." } else { "" };
    format!("[{}{rest}]", shown[..shown.len().min(MOST_SHOWN)].join(" "))
}

fn letter(signedness: Signedness) -> char {
    if signedness == Signed { 's' } else { 'u' }
}

impl fmt::Display for NodeId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "%{}", self.0)
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let head = match self {
            Expr::Source { source, in_memory, .. } => {
                format!("{} #{source}", if *in_memory { "load" } else { "input" })
            }
            Expr::Constant(lanes) if lanes.len() == 1 => format!("splat {}", lanes[0]),
            Expr::Constant(lanes) => list(lanes.iter()),
            Expr::Phi(_) => "phi".to_owned(),
            Expr::Copy(_) => "copy".to_owned(),
            Expr::Frozen(_) => "freeze".to_owned(),
            Expr::Job(job, _) => match job {
                Job::Truncate { fits: Some(reading) } => format!("trunc.exact.{}", letter(*reading)),
                Job::Lookup(Table::Constant(entries)) => format!("lookup {}", list(entries.iter())),
                Job::Decode(entries) => format!("decode {}", list(entries.iter())),
                Job::Lookup(Table::Operand) => "lookup".to_owned(),
                Job::Shuffle(mask) => {
                    format!(
                        "shuffle {}",
                        list(mask.iter().map(|from| from.map_or("_".to_owned(), |at| at.to_string())))
                    )
                }
                Job::Move(map) => format!("move {map} of"),
                Job::Extract(lane) | Job::Insert(lane) => format!("{job} [{lane}]"),
                Job::Dot(a, b) => format!("dot.{}{}", letter(*a), letter(*b)),
                Job::Sum(Term::Lane(reading)) => format!("sum.{}", letter(*reading)),
                Job::Sum(Term::Table(entries)) => format!("sum.lookup {}", list(entries.iter())),
                Job::Sum(Term::Product(a, b)) => format!("sum.mul.{}{}", letter(*a), letter(*b)),
                Job::Sum(Term::Distance) => "sum.distance".to_owned(),
                _ => job.to_string(),
            },
        };
        formatter.write_str(&head)?;
        let separators = [" "].into_iter().chain(std::iter::repeat(", "));
        separators.zip(self.operands()).try_for_each(|(separator, operand)| write!(formatter, "{separator}{operand}"))
    }
}

impl LaneGraph {
    /// A node's name and shape, and its range if that says anything.
    pub fn heading(&self, id: NodeId) -> String {
        let shape = self[id].shape;
        let is_known = |reading: &Signedness| self.bounds(id, *reading) != reading.limits(shape.width);
        match [Unsigned, Signed].into_iter().find(is_known).map(|reading| self.bounds(id, reading)) {
            Some((least, greatest)) if !matches!(self[id].original(), Expr::Constant(_)) => {
                format!("{id}: {shape} in {least}..={greatest}")
            }
            _ => format!("{id}: {shape}"),
        }
    }
}

/// Shows each node that a sink may need, with its equal expressions under it and the rule that found each.
impl fmt::Display for LaneGraph {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let is_needed = self.needed_by(self.sinks.iter().map(|sink| sink.node));
        for (id, node) in (0..).map(NodeId).zip(&self.nodes).filter(|(id, _)| is_needed[id.index()]) {
            writeln!(formatter, "{} = {}", self.heading(id), node.original())?;
            for (index, expr) in node.exprs.iter().enumerate().skip(1) {
                writeln!(formatter, "    = {expr}  ; {}", node.rule_of(index).unwrap_or_default())?;
            }
        }
        self.sinks.iter().try_for_each(|sink| {
            writeln!(formatter, "output {}, {}", sink.node, sink.form.describe(self[sink.node].shape))
        })
    }
}

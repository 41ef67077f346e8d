//! A random program as IR.

use super::{
    program::{self, Entry, Id, Kind, Latch, Loop, Node, Phi, Program},
    shape::{Shape, Type},
};
use crate::diff::annotation;

impl Program {
    /// The function `@name` with its annotation, after the variables and functions that it uses, whose names start
    /// alike.
    pub fn text(&self, name: &str) -> String {
        Printer::new(self, name, self.stack_space).definition("define")
    }
}

struct Printer<'a> {
    program: &'a Program,
    function: &'a str,
    stack_space: u32,
    /// How each node is written as an operand. The labels of a region end in its name too.
    names: Vec<String>,
    /// For each region, the block that leads to it and its own last block.
    edges: Vec<[String; 2]>,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, function: &'a str, stack_space: u32) -> Printer<'a> {
        let count = program.nodes.len();
        let (mut names, mut edges) = (vec![String::new(); count], vec![<[String; 2]>::default(); count]);
        let (mut parameters, mut values, mut block) = (0.., 0.., "%entry".to_owned());
        for (Id(index), node) in program.live() {
            names[index] = match &node.kind {
                Kind::Parameter { .. } => format!("%in{}", parameters.next().unwrap_or_default()),
                Kind::Constant(text) => text.clone(),
                Kind::Variable(_) => format!("@{function}.{index}"),
                Kind::Same(earlier) => names[earlier.0].clone(),
                Kind::Instruction(_) if node.ty == Type::Void => continue,
                &Kind::End(Id(region)) => {
                    edges[region][1] = std::mem::replace(&mut block, format!("{}.after", names[region]));
                    continue;
                }
                _ => format!("%v{}", values.next().unwrap_or_default()),
            };
            if let Kind::Loop(_) | Kind::Branch(_) = node.kind {
                edges[index][0] = std::mem::replace(&mut block, format!("{}.body", names[index]));
            }
        }
        Printer { program, function, stack_space, names, edges }
    }

    fn name(&self, id: Id) -> &str {
        &self.names[id.0]
    }

    fn typed(&self, id: Id) -> String {
        format!("{} {}", self.program.node(id).ty, self.name(id))
    }

    fn definition(&self, start: &str) -> String {
        let (mut text, mut given, mut parameters, mut body) = (String::new(), Vec::new(), Vec::new(), String::new());
        for (id, node) in self.program.live() {
            match &node.kind {
                Kind::Parameter { given: value, attributes } => {
                    given.extend(value.iter().map(|value| format!("{} = {value}", self.name(id))));
                    parameters.push(format!("{} {attributes}{}", node.ty, self.name(id)));
                }
                Kind::Variable(rest) => text += &format!("{} = {rest}\n", self.name(id)),
                Kind::Call(callee, _) => {
                    text += &Printer::new(callee, &self.callee(id), self.stack_space).definition("define internal")
                }
                _ => {}
            }
            body += &self.lines(id, node);
        }
        if !given.is_empty() {
            text += &(annotation::line(self.function, &given.join(", ")) + "\n");
        }
        let result = self.program.result;
        let ty = result.map_or(&Type::Void, |id| &self.program.node(id).ty);
        let value = result.map_or("void".to_owned(), |id| self.typed(id));
        format!(
            "{text}{start} {ty} @{}({}) {{\nentry:\n{body}  ret {value}\n}}\n",
            self.function,
            parameters.join(", ")
        )
    }

    fn callee(&self, call: Id) -> String {
        format!("{}.{}", self.function, call.0)
    }

    fn lines(&self, id: Id, Node { ty, kind }: &Node) -> String {
        let name = self.name(id);
        let label = |region: Id, part: &str| format!("{}.{part}:\n", &self.name(region)[1..]);
        match *kind {
            Kind::Instruction(ref text) if text.starts_with("alloca ") && self.stack_space != 0 => {
                let space = format!("addrspace({})", self.stack_space);
                format!("  {name}.own = {text}, {space}\n  {name} = addrspacecast ptr {space} {name}.own to ptr\n")
            }
            Kind::Instruction(ref text) => {
                let (start, operands) = program::pieces(text);
                let rest: String = operands.flat_map(|(operand, after)| [self.name(operand), after]).collect();
                if *ty == Type::Void { format!("  {start}{rest}\n") } else { format!("  {name} = {start}{rest}\n") }
            }
            Kind::Call(_, ref arguments) => {
                let arguments: Vec<String> = arguments.iter().map(|&argument| self.typed(argument)).collect();
                format!("  {name} = call {ty} @{}({})\n", self.callee(id), arguments.join(", "))
            }
            Kind::Loop(form) => {
                let counter = self.carried(id, ty, name, ["0", &format!("{name}.next")]);
                self.entry(id, form) + &label(id, "body") + &counter
            }
            Kind::Branch(condition) => {
                let (body, after, test) =
                    (format!("label {name}.body"), format!("label {name}.after"), self.typed(condition));
                let jump = match self.switched(id) {
                    Some(ty) => format!("switch {test}, {body} [ {ty} 0, {after}  {ty} 1, {after} ]"),
                    None => format!("br {test}, {body}, {after}"),
                };
                format!("  {jump}\n{}", label(id, "body"))
            }
            Kind::End(region) => {
                let exit = match self.program.node(region).kind {
                    Kind::Loop(form @ Loop { entry: Entry::Irreducible, .. }) => {
                        self.latch(region, form) + &label(region, "side") + &self.side(region, form)
                    }
                    Kind::Loop(form) => self.latch(region, form),
                    _ => format!("  br label {}.after\n", self.name(region)),
                };
                exit + &label(region, "after")
            }
            Kind::Carried(Phi { region, before, inside }) => {
                self.carried(region, ty, name, [self.name(before), self.name(inside)])
            }
            Kind::Merged(Phi { region, before, inside }) => {
                let edges = match self.program.node(region).kind {
                    Kind::Loop(form) => [form.may_skip.into(), 1 + usize::from(form.latch == Latch::RepeatedExits)],
                    _ => [1 + usize::from(self.switched(region).is_some()), 1],
                };
                self.phi(region, ty, name, [self.name(before), self.name(inside)], edges)
            }
            Kind::Parameter { .. } | Kind::Constant(_) | Kind::Variable(_) | Kind::Same(_) | Kind::Removed => {
                String::new()
            }
        }
    }

    /// A phi with a value from before a region and one from its end, each on so many edges.
    fn phi(&self, region: Id, ty: &Type, name: &str, values: [&str; 2], edges: [usize; 2]) -> String {
        let incoming = |side: usize| vec![format!("[ {}, {} ]", values[side], self.edges[region.0][side]); edges[side]];
        format!("  {name} = phi {ty} {}\n", [incoming(0), incoming(1)].concat().join(", "))
    }

    /// A phi in a loop's header.
    fn carried(&self, region: Id, ty: &Type, name: &str, values: [&str; 2]) -> String {
        let Kind::Loop(form) = self.program.node(region).kind else { unreachable!("only loops carry values") };
        match form.entry {
            Entry::Branch => self.phi(region, ty, name, values, [1, back_edges(form)]),
            Entry::RepeatedEdges => self.phi(region, ty, name, values, [3, back_edges(form)]),
            Entry::Irreducible => {
                let (start, before, side) = (values[0], &self.edges[region.0][0], self.name(region));
                format!("  {name} = phi {ty} [ {start}, {before} ], [ {name}.aside, {side}.side ]\n")
            }
        }
    }

    /// The instructions that lead into a loop.
    fn entry(&self, region: Id, form: Loop) -> String {
        let (name, ty, rounds) = (self.name(region), &self.program.node(region).ty, self.typed(form.rounds));
        let skip = if form.may_skip { format!("{ty} 0, label {name}.after  ") } else { String::new() };
        let switch =
            |cases: String| format!("  switch {rounds}, label {name}.body [ {skip}{ty} 2, label {name}.{cases} ]\n");
        match form.entry {
            Entry::Branch if form.may_skip => format!(
                "  {name}.none = icmp eq {rounds}, 0\n  br i1 {name}.none, label {name}.after, label {name}.body\n"
            ),
            Entry::Branch => format!("  br label {name}.body\n"),
            Entry::RepeatedEdges => switch(format!("body  {ty} 3, label {name}.body")),
            Entry::Irreducible => switch("side".into()),
        }
    }

    /// The instructions that end a loop's last block.
    fn latch(&self, region: Id, form: Loop) -> String {
        let (name, ty, rounds) = (self.name(region), &self.program.node(region).ty, self.name(form.rounds));
        let back = format!("label {name}.{}", if form.entry == Entry::Irreducible { "side" } else { "body" });
        let out = format!("label {name}.after");
        let switch = |case: String| {
            format!(
                "{name}.left = sub {ty} {rounds}, {name}.next\n  switch {ty} {name}.left, {back} [ {ty} 0, {out}  {ty} {case} ]"
            )
        };
        let jump = match form.latch {
            Latch::Compare(predicate) => {
                let [yes, no] = if predicate == "eq" { [&out, &back] } else { [&back, &out] };
                format!("{name}.test = icmp {predicate} {ty} {name}.next, {rounds}\n  br i1 {name}.test, {yes}, {no}")
            }
            Latch::RepeatedBackEdges => switch(format!("1, {back}")),
            Latch::RepeatedExits => switch(format!("-1, {out}")),
        };
        format!("  {name}.next = add nuw nsw {ty} {name}, 1\n  {jump}\n")
    }

    /// The second way into an irreducible loop. It lies on the back edge, and hands each carried value on.
    fn side(&self, region: Id, form: Loop) -> String {
        let aside = |id: Id, values: [&str; 2]| {
            let name = format!("{}.aside", self.name(id));
            self.phi(region, &self.program.node(id).ty, &name, values, [1, back_edges(form)])
        };
        let mut text = aside(region, ["0", &format!("{}.next", self.name(region))]);
        for (id, node) in self.program.live() {
            if let Kind::Carried(phi) = node.kind
                && phi.region == region
            {
                text += &aside(id, [self.name(phi.before), self.name(phi.inside)]);
            }
        }
        text + &format!("  br label {}.body\n", self.name(region))
    }

    /// The type of a region's condition, if it takes a `switch`. Two edges then lead from one block to the same phi.
    fn switched(&self, region: Id) -> Option<&Type> {
        let Kind::Branch(condition) = self.program.node(region).kind else { return None };
        Some(&self.program.node(condition).ty).filter(|&ty| *ty != Type::Data(Shape::scalar(1)))
    }
}

fn back_edges(form: Loop) -> usize {
    1 + usize::from(form.latch == Latch::RepeatedBackEdges)
}

//! A random program as IR.

use super::{
    program::{self, Id, Kind, Node, Program},
    shape::{Shape, Type},
};
use crate::diff::annotation;

impl Program {
    /// The function `@name` with its annotation, after the variables and functions that it uses, whose names start
    /// alike.
    pub fn text(&self, name: &str) -> String {
        Printer::new(self, name).definition("define")
    }
}

struct Printer<'a> {
    program: &'a Program,
    function: &'a str,
    /// How each node is written as an operand. The labels of a region end in its name too.
    names: Vec<String>,
    /// For each region, the block that leads to it and its own last block.
    edges: Vec<[String; 2]>,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, function: &'a str) -> Printer<'a> {
        let count = program.nodes.len();
        let (mut names, mut edges) = (vec![String::new(); count], vec![<[String; 2]>::default(); count]);
        let (mut parameters, mut values, mut block) = (0.., 0.., "%entry".to_owned());
        for (Id(index), node) in program.live() {
            names[index] = match &node.kind {
                Kind::Parameter(_) => format!("%in{}", parameters.next().unwrap_or_default()),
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
        Printer { program, function, names, edges }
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
                Kind::Parameter(value) => {
                    given.extend(value.iter().map(|value| format!("{} = {value}", self.name(id))));
                    parameters.push(self.typed(id));
                }
                Kind::Variable(rest) => text += &format!("{} = {rest}\n", self.name(id)),
                Kind::Call(callee, _) => text += &Printer::new(callee, &self.callee(id)).definition("define internal"),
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
            Kind::Instruction(ref text) => {
                let (start, operands) = program::pieces(text);
                let rest: String = operands.flat_map(|(operand, after)| [self.name(operand), after]).collect();
                if *ty == Type::Void { format!("  {start}{rest}\n") } else { format!("  {name} = {start}{rest}\n") }
            }
            Kind::Call(_, ref arguments) => {
                let arguments: Vec<String> = arguments.iter().map(|&argument| self.typed(argument)).collect();
                format!("  {name} = call {ty} @{}({})\n", self.callee(id), arguments.join(", "))
            }
            Kind::Loop(_) => {
                let ([before, last], label) = (&self.edges[id.0], label(id, "body"));
                format!("  br label {name}.body\n{label}  {name} = phi i32 [ 0, {before} ], [ {name}.next, {last} ]\n")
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
            Kind::End(region) => self.exit(region) + &label(region, "after"),
            Kind::Phi { region, before, inside } => {
                let [from_before, from_inside] = &self.edges[region.0];
                let skips = if self.switched(region).is_some() { 2 } else { 1 };
                let before = format!("[ {}, {from_before} ], ", self.name(before)).repeat(skips);
                format!("  {name} = phi {ty} {before}[ {}, {from_inside} ]\n", self.name(inside))
            }
            Kind::Parameter(_) | Kind::Constant(_) | Kind::Variable(_) | Kind::Same(_) | Kind::Removed => String::new(),
        }
    }

    /// The instructions that end a region's last block.
    fn exit(&self, region: Id) -> String {
        let name = self.name(region);
        let Kind::Loop(rounds) = self.program.node(region).kind else { return format!("  br label {name}.after\n") };
        format!(
            "  {name}.next = add i32 {name}, 1\n  {name}.again = icmp ult i32 {name}.next, {}\n  \
             br i1 {name}.again, label {name}.body, label {name}.after\n",
            self.name(rounds)
        )
    }

    /// The type of a region's condition, if it takes a `switch`. Two edges then lead from one block to the same phi.
    fn switched(&self, region: Id) -> Option<&Type> {
        let Kind::Branch(condition) = self.program.node(region).kind else { return None };
        Some(&self.program.node(condition).ty).filter(|&ty| *ty != Type::Data(Shape::scalar(1)))
    }
}

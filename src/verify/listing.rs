//! A claim's graph as text, step by step, with the bits of each step.

use super::{
    claim::Claim,
    trial::{self, Bytes, Flaw},
};
use crate::{
    lane::container,
    recipe::carrier::{Code, Id, Node, WordType, read_bits},
};

/// Operands are `a`, `b` and `c`, with a word's number if they have several.
fn letter(operand: usize) -> char {
    (b'a' + operand as u8).into()
}

/// Constants are `k1`, `k2` and so on, and steps `t1`, `t2`.
pub fn name(claim: &Claim, id: Id) -> String {
    let prefix = |node: &Node| match node.code {
        Code::Input(_) => None,
        Code::Constant(_) => Some('k'),
        _ => Some('t'),
    };
    let node = &claim.nodes[id.index()];
    match (&node.code, prefix(node)) {
        (&Code::Input(number), _) => match Claim::input(number) {
            (operand, _) if claim.operands[operand].words() == 1 => letter(operand).into(),
            (operand, word) => format!("{}{word}", letter(operand)),
        },
        (_, own) => {
            let number = claim.nodes[..=id.index()].iter().filter(|node| prefix(node) == own).count();
            format!("{}{number}", own.unwrap_or_default())
        }
    }
}

/// The operation's name, and a table or a mask that goes with it.
fn mnemonic(code: &Code) -> (String, Option<String>) {
    match *code {
        Code::Read { source, offset, bytes } => {
            (format!("read {}[{offset}..{}]", letter(source as usize), offset + bytes), None)
        }
        _ => (code.to_string(), code.immediate()),
    }
}

/// How to show a word: its low `bits`, in fields of `stride`.
#[derive(Clone, Copy)]
pub struct View {
    pub stride: u32,
    pub bits: u32,
}

impl View {
    /// All of each word, in the fields of the last operand that is a vector.
    pub fn whole(claim: &Claim) -> View {
        let value = claim.operands.iter().rfind(|value| !value.shape.is_scalar()).unwrap_or(&claim.result);
        View { stride: value.form.layout.stride, bits: u32::MAX }
    }

    /// The most significant field comes first: in binary if that is short, and else in hexadecimal.
    fn show(self, bytes: &[u8]) -> String {
        let size = self.bits.min(8 * bytes.len() as u32);
        let stride = if size > 64 { container(self.stride) } else { self.stride.min(size) };
        let field = |index: u32| match read_bits(bytes, index * stride, stride) {
            value if size > 64 => format!("{value:0digits$x}", digits = stride as usize / 4),
            value => format!("{value:0digits$b}", digits = stride as usize),
        };
        (0..size / stride).rev().map(field).collect::<Vec<_>>().join(" ")
    }
}

/// One line for each node, with its value if `values` has it, and one that names the result.
pub fn steps(claim: &Claim, values: &[Bytes], view: View) -> String {
    let step = |(id, node): (u32, &Node)| {
        let (mnemonic, detail) = mnemonic(&node.code);
        let operands: Vec<String> = node.operands.iter().map(|&operand| name(claim, operand)).collect();
        (format!("{:>5} = {mnemonic} {}", name(claim, Id(id)), operands.join(", ")), detail)
    };
    let lines: Vec<_> = (0..).zip(&claim.nodes).map(step).collect();
    let column = lines.iter().map(|(text, _)| text.len()).max().unwrap_or_default().min(40);
    let line = |(index, (text, detail)): (usize, &(String, Option<String>))| {
        let value = values.get(index).map(|value| view.show(value)).unwrap_or_default();
        let detail = detail.as_ref().map(|detail| format!("          {detail}\n")).unwrap_or_default();
        format!("{}\n{detail}", format!("{text:column$}  {value}").trim_end())
    };
    let outputs: Vec<String> = claim.outputs.iter().map(|&id| name(claim, id)).collect();
    lines.iter().enumerate().map(line).collect::<String>() + &format!("  The result is {}.\n", outputs.join(", "))
}

pub fn carrier(kind: WordType) -> String {
    format!("{}-bit {}", kind.bits, if kind.is_vector { "vector" } else { "integer" })
}

/// A run that goes wrong: how, on which operands, and every intermediate.
pub fn counterexample(claim: &Claim, operands: &[Vec<Bytes>]) -> String {
    let mut text = match trial::judge(claim, operands) {
        Err(Flaw::Lane { lane, expected, actual }) => format!("lane {lane} is {actual}, and should be {expected}\n"),
        Err(Flaw::Fill { lane }) => format!("the field of lane {lane} lacks the promised fill\n"),
        Err(Flaw::Undefined(node)) => format!("{} is undefined\n", name(claim, Id(node as u32))),
        Ok(()) => "the result depends on a value that an instruction leaves open\n".to_owned(),
    };
    for (index, (&value, words)) in claim.operands.iter().zip(operands).enumerate() {
        let lanes = trial::unpack(value, words);
        text += &format!("{:>5} is {} {lanes:?}, with {}\n", letter(index), value.shape, value.form);
    }
    text + &steps(claim, &trial::evaluate(claim, operands), View::whole(claim))
}

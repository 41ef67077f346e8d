//! The circuit that both functions are turned into, with the inputs that they share.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use rustc_hash::FxHashMap;

use crate::verify::circuit::{Bit, Bits, Circuit, Source};

/// A bit of a parameter, or of the buffer that the parameter points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Input {
    pub parameter: usize,
    /// In a buffer, this counts in the order of memory. In a value, it counts up through each lane in turn.
    pub position: i64,
}

/// Gives a result's bits, or `None` where LLVM leaves them open.
pub type Evaluate = Box<dyn Fn(&[u64]) -> Option<u64>>;

/// A function of which a proof knows only that equal operands give equal results, unless it can try them all.
pub struct Opaque {
    /// Functions are the same if their names are.
    pub name: Rc<str>,
    /// The bits of its result.
    pub width: u32,
    /// Whether its first two operands may be exchanged.
    pub commutes: bool,
    /// What it does, and to which format, if its flags let it be reassociated.
    pub regroups: Option<(Arithmetic, usize)>,
    pub evaluate: Evaluate,
}

#[derive(Clone, Copy)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    MultiplyAdd,
}

/// A use of an opaque function. In the circuit, its result looks like an input.
pub struct Application {
    pub function: Rc<Opaque>,
    pub operands: Vec<Bits>,
    pub result: Bits,
}

pub struct Terms {
    pub circuit: Circuit,
    /// For each parameter, whether it is an integer that may be fixed.
    counts: Vec<bool>,
    /// The variables that either function has named.
    variables: RefCell<Vec<String>>,
    inputs: RefCell<BTreeMap<Input, Bit>>,
    /// By the gate.
    origins: RefCell<FxHashMap<usize, Origin>>,
    results: RefCell<FxHashMap<Call, Bits>>,
}

/// A function, by its name, and its arguments.
type Call = (Rc<str>, Vec<Bits>);

/// What an input gate stands for, unless it is an arbitrary value.
#[derive(Clone)]
pub enum Origin {
    Input(Input),
    Result(Rc<Application>),
}

impl Terms {
    /// `counts` says of each parameter whether it is an integer that may be fixed.
    pub fn new(counts: Vec<bool>) -> Terms {
        let (variables, inputs, origins, results) = Default::default();
        Terms { circuit: Circuit::keeping_arithmetic(), counts, variables, inputs, origins, results }
    }

    pub fn is_count(&self, parameter: usize) -> bool {
        self.counts[parameter]
    }

    pub fn are_counts(&self, inputs: &[Input]) -> bool {
        inputs.iter().all(|input| self.is_count(input.parameter))
    }

    /// The number of a variable's object, which is the same in both functions. Those of parameters come first.
    pub fn object_of(&self, variable: &str) -> usize {
        let mut variables = self.variables.borrow_mut();
        let position = variables.iter().position(|known| known == variable).unwrap_or_else(|| {
            variables.push(variable.to_owned());
            variables.len() - 1
        });
        self.counts.len() + position
    }

    /// The number of gates.
    pub fn size(&self) -> usize {
        self.circuit.gates.borrow().len()
    }

    pub fn input(&self, input: Input) -> Bit {
        *self.inputs.borrow_mut().entry(input).or_insert_with(|| {
            let bit = self.circuit.input(Source::Junk);
            self.origins.borrow_mut().insert(bit.gate(), Origin::Input(input));
            bit
        })
    }

    /// The bits of a parameter that have been asked for, each after its position.
    pub fn inputs_of(&self, parameter: usize) -> Vec<(i64, Bit)> {
        let all = Input { parameter, position: i64::MIN }..=Input { parameter, position: i64::MAX };
        self.inputs.borrow().range(all).map(|(input, &bit)| (input.position, bit)).collect()
    }

    pub fn apply(&self, function: &Rc<Opaque>, operands: Vec<Bits>) -> Bits {
        let mut results = self.results.borrow_mut();
        let result = results.entry((function.name.clone(), operands)).or_insert_with_key(|(_, operands)| {
            let result = self.circuit.junk(function.width);
            let application =
                Application { function: function.clone(), operands: operands.clone(), result: result.clone() };
            let origin = Origin::Result(application.into());
            self.origins.borrow_mut().extend(result.iter().map(|bit| (bit.gate(), origin.clone())));
            result
        });
        result.clone()
    }

    pub fn origin(&self, gate: usize) -> Option<Origin> {
        self.origins.borrow().get(&gate).cloned()
    }
}

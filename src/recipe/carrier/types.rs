//! The operands and results that each carrier operation may have.

use super::{Code, WordType};

impl Code {
    /// Whether it takes operands of these kinds, and gives a word of `kind`.
    pub fn is_well_typed(&self, operands: &[WordType], kind: WordType) -> bool {
        let alike = |count: usize| operands.len() == count && operands.iter().all(|&operand| operand == kind);
        let divides = |kind: WordType, element: u32| {
            matches!(element, 8 | 16 | 32 | 64)
                && if kind.is_vector { element <= kind.bits } else { element == kind.bits }
        };
        let is_vector_of = |kind: WordType, element: u32| kind.is_vector && divides(kind, element);
        let holds = |kind: WordType, bits: u32| !kind.is_vector && bits <= kind.bits;
        let exists =
            if kind.is_vector { kind.bits.is_power_of_two() && kind.bits >= 8 } else { matches!(kind.bits, 32 | 64) };

        exists
            && match (self, operands) {
                (Code::Constant(bytes), []) => bytes.len() as u32 == kind.bytes(),
                (Code::Input(_), []) => true,
                (&Code::Read { bytes, .. }, []) => (1..=kind.bytes()).contains(&bytes),
                (Code::And | Code::Or | Code::Xor | Code::AndNot, _) => alike(2),
                (Code::Opaque, _) => alike(1),
                (&Code::Rotate { amount }, _) => alike(1) && !kind.is_vector && (1..kind.bits).contains(&amount),
                (Code::ExtendByte, _) => alike(1) && !kind.is_vector,
                (&Code::Repeat { bytes }, &[a]) => kind.is_vector && bytes.is_power_of_two() && bytes <= a.bytes(),
                (Code::Blend, _) => alike(3),
                (&Code::Each { op, element }, _) => alike(op.arity()) && divides(kind, element),
                (&Code::Compare { element, .. }, _) => alike(2) && divides(kind, element),
                (&Code::Select { element }, _) => alike(3) && divides(kind, element),
                (&Code::Shuffle { element, ref mask }, &[a, b]) => {
                    let is_in_range = mask.iter().all(|&index| u32::from(index) < 2 * a.bits / element);
                    a == b
                        && is_vector_of(a, element)
                        && kind == WordType::vector(mask.len() as u32 * element)
                        && is_in_range
                }
                (&Code::Resize { from, to, .. }, &[a]) => {
                    divides(a, from) && divides(kind, to) && kind == WordType { bits: a.bits / from * to, ..a }
                }
                (&Code::Broadcast { element }, &[a]) => holds(a, element) && is_vector_of(kind, element),
                (&Code::Extract { element, index }, &[a]) => {
                    is_vector_of(a, element) && index < a.bits / element && holds(kind, element)
                }
                (&Code::Insert { element, index }, &[a, b]) => {
                    a == kind && is_vector_of(a, element) && index < a.bits / element && holds(b, element)
                }
                (&Code::Pick { element }, &[index, first, ref rest @ ..]) => {
                    let are_alike = rest.iter().all(|&other| other == first);
                    !index.is_vector && are_alike && divides(first, element) && holds(kind, element)
                }
                (&Code::Reduce { op, element }, &[a]) => {
                    op.is_reduction() && is_vector_of(a, element) && holds(kind, element)
                }
                (Code::AnySet, [_]) => !kind.is_vector,
                (&Code::SignBits { element }, &[a]) => is_vector_of(a, element) && holds(kind, a.bits / element),
                (&Code::FromBits { element }, &[a]) => is_vector_of(kind, element) && holds(a, kind.bits / element),
                (&Code::Special(special), _) => alike(special.arity()) && special.suits(kind),
                _ => false,
            }
    }
}

//! The program for a seed and a number.

use super::{builder::Builder, program::Program, shape::Shape, steps};
use crate::diff::{inputs, run::platform::Platform};

/// Lane counts that fill registers, and those that just fail to.
const ROUND_COUNTS: [u32; 14] = [2, 4, 8, 8, 16, 16, 16, 32, 32, 32, 64, 64, 128, 256];
const ODD_COUNTS: [u32; 16] = [1, 1, 3, 3, 5, 6, 7, 9, 12, 13, 17, 24, 31, 48, 65, 129];

fn start(seed: u64, number: u64) -> Builder {
    let mut random = inputs::generator(seed);
    random.set_stream(number);
    let mut b = Builder::new(random, Shape::vector(1, 1));
    let lanes = match b.between(0, 9) {
        0..6 => b.one_of(&ROUND_COUNTS),
        6..9 => b.one_of(&ODD_COUNTS),
        _ => b.between(1, 70),
    };
    b.usual =
        if b.chance(0.12) { Shape::vector(lanes.min(32), b.odd_width()) } else { Shape::vector(lanes, b.width()) };
    (b.makes_poison, b.has_memory) = (b.chance(0.25), true);
    b.steps = steps::ALL;
    b
}

/// The usual lane count of the program with this number.
pub fn lanes(seed: u64, number: u64) -> u32 {
    start(seed, number).usual.lanes()
}

/// The program with this number. With `lanes`, it is much the same program on vectors of that length.
pub fn generate(seed: u64, number: u64, lanes: Option<u32>) -> Program {
    generate_for(Platform::Host, seed, number, lanes)
}

/// The same, but that a GPU's programs have steps of their own.
pub fn generate_for(platform: Platform, seed: u64, number: u64, lanes: Option<u32>) -> Program {
    let b = &mut start(seed, number);
    if let Platform::Modelled(gpu) = platform {
        b.program.stack_space = gpu.stack_space;
        b.steps = if number % 3 == 1 { steps::FOR_GPUS } else { steps::ALL };
    }
    b.usual.count = lanes.or(b.usual.count);
    b.several(4);

    let mut unused = b.unused(0);
    b.program.result = unused.pop_if(|_| b.chance(0.7)).map(|value| value.id);
    unused.into_iter().for_each(|value| b.store(value));
    std::mem::take(&mut b.program)
}

#[cfg(test)]
pub mod tests {
    use inkwell::context::Context;
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::{
        diff::{fit, inputs::Pattern, kernel},
        llvm::{io, machine::Machine},
    };

    pub fn seeded(cases: u32) -> ProptestConfig {
        ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn a_program_is_valid_and_has_no_undefined_behaviour(seed: u64) {
            let (context, text) = (Context::create(), generate(seed, 0, None).text("f"));
            let parsed = io::parse_for(&context, text.as_bytes(), "program", &Machine::default());
            let parsed = parsed.map_err(|why| TestCaseError::fail(format!("{why}\n{text}")))?;
            let kernel = &kernel::find((&parsed).into(), &text, "program").unwrap()[0];
            let reference = fit::reference(kernel.in_module((&parsed).into()).unwrap(), kernel, seed);
            let stop = reference.map(|reference| reference.trial(Pattern::Random(0)).err());
            prop_assert!(matches!(stop, Ok(None)), "{stop:?}\n{text}");
        }
    }

    #[test]
    fn two_thousand_programs_have_every_kind_of_thing() {
        let text: String = (0..2000).map(|number| generate(1, number, None).text("f")).collect();
        let kinds = "x i1>|x i2>|x i3>|x i4>|x i5>|x i6>|x i7>|<1 x|<65 x|<256 x|add i3 |sdiv|ashr|icmp sle|select i1|\
            freeze|sext|trunc|bitcast|sitofp|fptoui.sat|shufflevector|insertelement|extractelement|deinterleave2|reduce.smin|\
            cttz.elts|with.overflow|scmp|fshl|masked.load|masked.store|load volatile|store atomic|alloca|= global|\
            insertvalue|define internal|phi <|phi i32|switch|i4 poison|i2 undef|add nsw|x i12>|x i31>|.side:|\
            masked.gather|vector.compress|vector.match|last.active|dereferenceable|noalias|\
            !range|llvm.assume|load half|fadd reassoc|phi ptr|0..300";
        let missing: Vec<&str> = kinds.split('|').filter(|kind| !text.contains(kind)).collect();
        assert_eq!(missing, [""; 0]);
    }
}

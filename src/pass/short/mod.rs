//! Short vectors, on which packed code in vector registers may cost more than it saves.
//!
//! Each connected region of them is priced three ways, and the cheapest is taken:
//!
//! - as the planner lowers it for the target, like any other code;
//! - as the planner lowers it for the target's integer registers alone;
//! - as scalar IR, which leaves all but the packing to the back end.
//!
//! The last stands in for leaving the region alone. It costs about the same, and is right where stock code is not.
//! Those prices are estimates. Where packing has no clear lead, a small region goes to [`trial`].

mod bits;
mod drafts;
mod estimate;
mod narrow;
mod price;
mod promoted;
mod regions;
mod scalarize;
mod stream;
mod style;
#[cfg(all(test, feature = "command"))]
mod tests;
mod trial;
mod values;

pub use trial::Trials;

use rustc_hash::FxHashSet;

use super::{
    Catalogs, emit,
    lift::{self, Operation},
    plan,
    report::Lowered,
};
use crate::{
    llvm::Function,
    recipe::{Catalog, carrier::Graph},
    target::{Architecture, Capability, Target},
};
use drafts::Drafts;
use regions::{Region, Regions};
use style::{Arithmetic, Style};

/// The estimate of scalar IR misses folds that the back end makes, so it wins where it is this close.
const BENEFIT_OF_THE_DOUBT: f32 = 1.06;

/// Packed code that is estimated at less than this share of scalar IR needs no trial.
const CLEAR_LEAD: f32 = 0.5;

/// The most regions of one function that are tried, which bounds the time for it.
const MOST_TRIALS: usize = 4;

/// What became of a function's short regions. Those that it does not mention are best lowered as usual.
#[derive(Default)]
pub struct Choices<'m> {
    /// The instructions that are now scalar IR, if any region is.
    pub scalarized: Option<Vec<Lowered<'m>>>,
    /// The instructions that are yet to be lowered, for the target without its vectors.
    pub in_words: lift::Region<'m>,
}

/// How a region is lowered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Strategy {
    Usual,
    InWords,
    Scalar(Style),
}

/// Chooses for each short region, and rewrites those that are best as scalar IR.
pub fn choose<'m>(function: Function<'m>, catalogs: &mut Catalogs, trials: &mut Trials) -> Choices<'m> {
    let (catalog, mut choices) = (catalogs.of(function), Choices::default());
    let target = catalog.target;
    // GPUs have no vectors to stay out of, and odd scalars are beyond some of them.
    let regions = if target.architecture.is_gpu() { Regions::default() } else { regions::find(function, target) };
    if regions.all.is_empty() {
        return choices;
    }

    let (weights, words) = (&function.block_frequencies(), catalogs.for_target(target.without_vectors()));
    let usual = price::planned(function, &regions, &catalog, weights);
    let in_words = target.vector_bits.map(|_| price::planned(function, &regions, &words, weights));

    let (mut drafts, mut for_words) = (Drafts::new(function, &regions, target), FxHashSet::default());
    let mut trials_left = MOST_TRIALS;
    for (number, region) in regions.all.iter().enumerate() {
        let mut planned = vec![(Strategy::Usual, usual[number])];
        planned.extend(in_words.as_ref().map(|prices| (Strategy::InWords, prices[number])));
        let (mut strategy, packed) =
            *planned.iter().min_by(|left, right| left.1.total_cmp(&right.1)).expect("there is one");

        let plain = Style::plain(is_bytewise(region, words.target));
        let draft = scalarize::can_scalarize(region, target).then(|| drafts.write(number, plain));
        let scalar =
            draft.as_ref().map_or(f32::INFINITY, |draft| price::scalar(&drafts.needed(draft), words.target, weights));
        if scalar < packed * BENEFIT_OF_THE_DOUBT {
            strategy = Strategy::Scalar(plain);
        }
        // A trial tells size, and a loop is priced by time.
        let runs_once = weights[&region.instructions[0].0.block()] <= 1.0;
        if packed >= CLEAR_LEAD * scalar && runs_once && trials_left > 0 && trial::can_try(region, target) {
            trials_left -= 1;
            let others = Style::others(target).into_iter().filter(|&style| suits(style, region, function, target));
            let styles = [plain].into_iter().chain(others);
            let strategies: Vec<Strategy> =
                planned.iter().map(|&(strategy, _)| strategy).chain(styles.map(Strategy::Scalar)).collect();
            strategy = trials
                .shortest(region, &strategies, &|copy, strategy| lower_copy(copy, region, strategy, &catalog, &words))
                .unwrap_or(strategy);
        }

        match strategy {
            Strategy::Usual => {}
            Strategy::InWords => for_words.extend(region.instructions.iter().map(|&(instruction, _)| instruction)),
            Strategy::Scalar(style) => {
                drafts.keep(number, draft.filter(|_| style == plain).unwrap_or_else(|| drafts.write(number, style)));
            }
        }
    }

    choices.scalarized = drafts.commit();
    if !for_words.is_empty() {
        // Their operations are read again, as those may name scalars that were just replaced.
        choices.in_words = lift::instructions(function, target);
        choices.in_words.retain(|instruction, _| for_words.contains(instruction));
    }
    choices
}

/// Whether the back end would move all of a region's bytes one by one.
fn is_bytewise(region: &Region, target: Target) -> bool {
    let is_access = |(_, operation): &&(_, Operation)| matches!(operation, Operation::Load | Operation::Store);
    target.has(Capability::BytewiseAccess)
        && region.instructions.iter().filter(is_access).all(|(access, _)| access.alignment() == 1)
}

/// Whether a style may be used for a region.
fn suits(style: Style, region: &Region, function: Function, target: Target) -> bool {
    // Elsewhere than on RISC-V, a target with no vectors has registers for them that the function must keep out of.
    let takes_vectors =
        target.vector_bits.is_some() || target.architecture == Architecture::RiscV && !function.forbids_new_vectors();
    (region.can_stream || !style.streams) && (takes_vectors || !matches!(style.arithmetic, Arithmetic::Elements(_)))
}

/// Lowers a function that is a copy of one region, unless it is another region out of its context.
fn lower_copy(copy: Function, original: &Region, strategy: Strategy, usual: &Catalog, words: &Catalog) -> bool {
    let regions = regions::find(copy, usual.target);
    let [region] = &regions.all[..] else { return false };
    if region.instructions.len() != original.instructions.len() || !scalarize::can_scalarize(region, usual.target) {
        return false;
    }
    if let Strategy::Scalar(style) = strategy {
        let mut drafts = Drafts::new(copy, &regions, usual.target);
        drafts.keep(0, drafts.write(0, style));
        drafts.commit();
        return true;
    }
    let catalog = if strategy == Strategy::InWords { words } else { usual };
    let lifted = lift::lift_part(copy, catalog.target, region.instructions.iter().copied().collect());
    let carriers = Graph::new(catalog.target);
    emit::emit(&lifted, &plan::assemble(&lifted.graph, &plan::plan(&lifted.graph, catalog, false), catalog, &carriers));
    true
}

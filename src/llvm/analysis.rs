//! LLVM's analyses of a function: its loops, how often its blocks run, and which of its accesses may alias.

use std::{
    ffi::{CStr, c_char, c_void},
    ptr::NonNull,
};

use llvm_sys::prelude::*;
use rustc_hash::FxHashMap;

use super::{Block, Function, Value, reshape::raw_values};

/// The shim's `Analyses`.
pub(super) type Raw = NonNull<c_void>;

unsafe extern "C" {
    fn lanepack_analyze(function: LLVMValueRef) -> Raw;
    fn lanepack_drop_analyses(analyses: Raw);
    fn lanepack_block_frequency(analyses: Raw, block: LLVMBasicBlockRef) -> f64;
    fn lanepack_each_loop(analyses: Raw, state: *mut c_void, visit: extern "C" fn(*mut c_void, &LoopFacts));
    fn lanepack_unroll_fully(analyses: Raw, header: LLVMBasicBlockRef, turns: u32) -> bool;
    fn lanepack_has_loop_hint(branch: LLVMValueRef, name: *const c_char) -> bool;
    fn lanepack_set_loop_hint(branch: LLVMValueRef, name: *const c_char, is_set: bool);
    fn lanepack_set_unroll_count(branch: LLVMValueRef, count: u32);
    fn lanepack_may_ever_alias(analyses: Raw, one: LLVMValueRef, other: LLVMValueRef, trusts_scopes: bool) -> bool;
    fn lanepack_may_interfere(
        analyses: Raw,
        other: LLVMValueRef,
        writes_only: bool,
        accesses: *const LLVMValueRef,
        count: usize,
        pointer: LLVMValueRef,
        size: u64,
    ) -> bool;
}

/// LLVM's loop analysis takes time quadratic in the depth of a nest, and recurses through it.
const DEEPEST_NEST: u32 = 16;

/// A change to one loop takes time in proportion to its whole function.
const MOST_BLOCKS_IN_LOOPS: usize = 512;

/// What a loop is taken to multiply a block's frequency by, in a nest too deep to analyze.
const TURNS_OF_A_DEEP_LOOP: f64 = 8.0;

/// The analyses of one function, each computed when it is first asked for.
///
/// They follow instructions that are added or erased. After an edit of the control flow, make new ones.
pub struct Analyses<'m> {
    pub(super) raw: Raw,
    pub function: Function<'m>,
}

/// A natural loop.
#[derive(Clone, Debug)]
pub struct Loop<'m> {
    /// In reverse post-order, so the header is first.
    pub blocks: Vec<Block<'m>>,
    /// The only block that enters the loop, if it goes nowhere else.
    pub preheader: Option<Block<'m>>,
    /// The only block that goes back to the header.
    pub latch: Option<Block<'m>>,
    /// Where the latch's branch leaves for, if that is the only way out of the loop and into that block.
    pub exit: Option<Block<'m>>,
    pub is_innermost: bool,
    /// What pragmas ask for.
    pub is_unrolling_forced: bool,
    pub is_unrolling_disabled: bool,
    pub is_vectorizing_disabled: bool,
}

#[repr(C)]
struct LoopFacts {
    blocks: *const LLVMBasicBlockRef,
    block_count: usize,
    preheader: LLVMBasicBlockRef,
    latch: LLVMBasicBlockRef,
    exit: LLVMBasicBlockRef,
    is_innermost: bool,
    is_unrolling_forced: bool,
    is_unrolling_disabled: bool,
    is_vectorizing_disabled: bool,
}

/// The memory that some loads, or some stores, access together.
#[derive(Clone, Copy)]
pub struct Footprint<'a, 'm> {
    pub accesses: &'a [Value<'m>],
    pub pointer: Value<'m>,
    /// `None` if the bytes may lie anywhere in the pointer's object.
    pub size: Option<u64>,
}

impl<'m> Analyses<'m> {
    /// `None` if the function's loops nest so deeply that LLVM would not analyze them in linear time.
    pub fn of(function: Function<'m>) -> Option<Analyses<'m>> {
        function.has_shallow_loops().then(|| Analyses { raw: unsafe { lanepack_analyze(function.0) }, function })
    }

    /// Each loop, before those inside it.
    pub fn loops(&self) -> Vec<Loop<'m>> {
        extern "C" fn collect(state: *mut c_void, facts: &LoopFacts) {
            let block = |raw: LLVMBasicBlockRef| (!raw.is_null()).then(|| Block::new(raw));
            let blocks = unsafe { std::slice::from_raw_parts(facts.blocks, facts.block_count) };
            unsafe { &mut *state.cast::<Vec<Loop>>() }.push(Loop {
                blocks: blocks.iter().copied().map(Block::new).collect(),
                preheader: block(facts.preheader),
                latch: block(facts.latch),
                exit: block(facts.exit),
                is_innermost: facts.is_innermost,
                is_unrolling_forced: facts.is_unrolling_forced,
                is_unrolling_disabled: facts.is_unrolling_disabled,
                is_vectorizing_disabled: facts.is_vectorizing_disabled,
            });
        }
        let mut loops: Vec<Loop> = Vec::new();
        unsafe { lanepack_each_loop(self.raw, (&raw mut loops).cast(), collect) };
        loops
    }

    /// Has LLVM unroll a simplified loop of so many turns, and folds the branches that then have constant conditions.
    /// Tells whether it could.
    pub fn unroll_fully(&self, header: Block<'m>, turns: u32) -> bool {
        unsafe { lanepack_unroll_fully(self.raw, header.0, turns) }
    }

    /// Whether an instruction may write any byte of a footprint.
    pub fn may_write(&self, instruction: Value<'m>, footprint: Footprint<'_, 'm>) -> bool {
        self.may_interfere(instruction, true, footprint)
    }

    /// Whether an instruction may read or write any byte of a footprint.
    pub fn may_touch(&self, instruction: Value<'m>, footprint: Footprint<'_, 'm>) -> bool {
        self.may_interfere(instruction, false, footprint)
    }

    fn may_interfere(&self, other: Value<'m>, writes_only: bool, footprint: Footprint<'_, 'm>) -> bool {
        let Footprint { accesses, pointer, size } = footprint;
        assert!(!accesses.is_empty());
        let (accesses, size) = (raw_values(accesses), size.unwrap_or(0));
        unsafe {
            lanepack_may_interfere(self.raw, other.0, writes_only, accesses.as_ptr(), accesses.len(), pointer.0, size)
        }
    }

    /// Whether two loads or stores may touch one byte of writable memory, in any two turns of a loop. The scopes of
    /// `restrict` pointers say nothing about that if the loop declares them anew in each turn.
    pub fn may_ever_alias(&self, one: Value<'m>, other: Value<'m>, trusts_scopes: bool) -> bool {
        unsafe { lanepack_may_ever_alias(self.raw, one.0, other.0, trusts_scopes) }
    }
}

impl Drop for Analyses<'_> {
    fn drop(&mut self) {
        unsafe { lanepack_drop_analyses(self.raw) }
    }
}

impl<'m> Loop<'m> {
    /// Whether no pragma says what becomes of its turns.
    pub fn may_join_turns(&self) -> bool {
        !(self.is_unrolling_disabled || self.is_unrolling_forced || self.is_vectorizing_disabled)
    }

    pub fn header(&self) -> Block<'m> {
        self.blocks[0]
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value<'m>> {
        self.blocks.iter().copied().flat_map(Block::instructions)
    }
}

impl<'m> Function<'m> {
    /// Whether there are loops, but not so many or so deep that LLVM's passes on them take more than linear time.
    pub fn has_loops_to_analyze(self) -> bool {
        let depths: Vec<u32> =
            self.blocks_in_order().into_iter().map(|(_, depth)| depth).filter(|&depth| depth > 0).collect();
        (1..=MOST_BLOCKS_IN_LOOPS).contains(&depths.len()) && depths.iter().all(|&depth| depth <= DEEPEST_NEST)
    }

    fn has_shallow_loops(self) -> bool {
        self.blocks_in_order().iter().all(|&(_, depth)| depth <= DEEPEST_NEST)
    }

    /// How often each reachable block runs for each call of the function, by profiles, `__builtin_expect` or LLVM's
    /// guesses. A loop about which nothing is known turns 32 times.
    pub fn block_frequencies(self) -> FxHashMap<Block<'m>, f64> {
        let analyses = Analyses::of(self);
        let frequency = |(block, depth): (Block<'m>, u32)| match &analyses {
            Some(analyses) => (block, unsafe { lanepack_block_frequency(analyses.raw, block.0) }),
            None => (block, TURNS_OF_A_DEEP_LOOP.powi(depth.min(DEEPEST_NEST) as i32)),
        };
        self.blocks_in_order().into_iter().map(frequency).collect()
    }
}

impl Value<'_> {
    /// Whether the branch at the end of a loop has a hint such as `llvm.loop.unroll.disable`.
    pub fn has_loop_hint(self, name: &CStr) -> bool {
        unsafe { lanepack_has_loop_hint(self.0, name.as_ptr()) }
    }

    pub fn set_loop_hint(self, name: &CStr, is_set: bool) {
        unsafe { lanepack_set_loop_hint(self.0, name.as_ptr(), is_set) }
    }

    /// Gives the branch at the end of a loop the hint of `#pragma unroll count`.
    pub fn set_unroll_count(self, count: u32) {
        unsafe { lanepack_set_unroll_count(self.0, count) }
    }
}

//! What particular kinds of instruction hold.

use llvm_sys::{LLVMAtomicOrdering, LLVMIntPredicate, LLVMOpcode, core::*, prelude::*};
use rustc_hash::FxHashSet;

use super::{Block, Function, Intrinsic, Value};

unsafe extern "C" {
    fn lanepack_describe_by(old: LLVMValueRef, carrier: LLVMValueRef);
    fn lanepack_first_point_after(definition: LLVMValueRef) -> LLVMValueRef;
}

/// Declares an enum that mirrors part of one in LLVM's C API, with conversions both ways.
macro_rules! mirror {
    ($(#[$meta:meta])* $name:ident of $raw:ident { $($ours:ident = $theirs:ident),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($ours),* }

        impl $name {
            fn from_raw(raw: $raw) -> Option<Self> {
                [$(($raw::$theirs, Self::$ours)),*].into_iter().find_map(|(theirs, ours)| (theirs == raw).then_some(ours))
            }

            pub(super) fn raw(self) -> $raw {
                match self { $(Self::$ours => $raw::$theirs),* }
            }
        }
    };
}

mirror! {
    /// The kinds of instruction that lanepack tells apart.
    Opcode of LLVMOpcode {
        Load = LLVMLoad, Store = LLVMStore, GetElementPtr = LLVMGetElementPtr, Call = LLVMCall, Phi = LLVMPHI,
        Add = LLVMAdd, Sub = LLVMSub, Mul = LLVMMul, UDiv = LLVMUDiv, SDiv = LLVMSDiv, URem = LLVMURem, SRem = LLVMSRem,
        Shl = LLVMShl, LShr = LLVMLShr, AShr = LLVMAShr, And = LLVMAnd, Or = LLVMOr, Xor = LLVMXor,
        ICmp = LLVMICmp, FCmp = LLVMFCmp, Select = LLVMSelect, Freeze = LLVMFreeze,
        Trunc = LLVMTrunc, ZExt = LLVMZExt, SExt = LLVMSExt, BitCast = LLVMBitCast,
        FPToUI = LLVMFPToUI, FPToSI = LLVMFPToSI, UIToFP = LLVMUIToFP, SIToFP = LLVMSIToFP,
        FPTrunc = LLVMFPTrunc, FPExt = LLVMFPExt, PtrToInt = LLVMPtrToInt, IntToPtr = LLVMIntToPtr,
        FNeg = LLVMFNeg, FAdd = LLVMFAdd, FSub = LLVMFSub, FMul = LLVMFMul, FDiv = LLVMFDiv, FRem = LLVMFRem,
        ExtractElement = LLVMExtractElement, InsertElement = LLVMInsertElement, ShuffleVector = LLVMShuffleVector,
        ExtractValue = LLVMExtractValue, InsertValue = LLVMInsertValue,
        Alloca = LLVMAlloca, AtomicRmw = LLVMAtomicRMW, AtomicCmpXchg = LLVMAtomicCmpXchg, VaArg = LLVMVAArg,
        Ret = LLVMRet, Br = LLVMBr, Switch = LLVMSwitch, Unreachable = LLVMUnreachable,
        Invoke = LLVMInvoke, CallBr = LLVMCallBr, CatchSwitch = LLVMCatchSwitch,
    }
}

mirror! {
    /// The predicate of an `icmp`.
    Predicate of LLVMIntPredicate {
        Eq = LLVMIntEQ, Ne = LLVMIntNE,
        Ugt = LLVMIntUGT, Uge = LLVMIntUGE, Ult = LLVMIntULT, Ule = LLVMIntULE,
        Sgt = LLVMIntSGT, Sge = LLVMIntSGE, Slt = LLVMIntSLT, Sle = LLVMIntSLE,
    }
}

impl<'m> Value<'m> {
    /// `None` for anything but an instruction of a kind that [`Opcode`] lists.
    pub fn opcode(self) -> Option<Opcode> {
        self.is_instruction().then(|| Opcode::from_raw(unsafe { LLVMGetInstructionOpcode(self.0) }))?
    }

    /// Whether this is an instruction with that opcode.
    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// The block of an instruction.
    pub fn block(self) -> Block<'m> {
        Block::new(unsafe { LLVMGetInstructionParent(self.0) })
    }

    /// The predicate of an `icmp`.
    pub fn predicate(self) -> Predicate {
        Predicate::from_raw(unsafe { LLVMGetICmpPredicate(self.0) }).expect("all predicates are mirrored")
    }

    /// The function that a call or invoke names directly.
    pub fn callee(self) -> Option<Function<'m>> {
        let is_call = matches!(self.opcode()?, Opcode::Call | Opcode::Invoke);
        is_call.then(|| Value::new(unsafe { LLVMGetCalledValue(self.0) }).as_function())?
    }

    /// Whether this is a call of inline assembly.
    pub fn calls_assembly(self) -> bool {
        matches!(self.opcode(), Some(Opcode::Call | Opcode::Invoke | Opcode::CallBr))
            && Value::new(unsafe { LLVMGetCalledValue(self.0) }).is_a(LLVMIsAInlineAsm)
    }

    /// Whether this is a call of anything but an intrinsic, assembly included.
    pub fn calls_other_code(self) -> bool {
        matches!(self.opcode(), Some(Opcode::Call | Opcode::Invoke | Opcode::CallBr))
            && self.callee().is_none_or(|callee| unsafe { LLVMGetIntrinsicID(callee.0) } == 0)
    }

    /// The arguments of a call or invoke.
    pub fn arguments(self) -> impl Iterator<Item = Value<'m>> {
        self.operands().take(unsafe { LLVMGetNumArgOperands(self.0) } as usize)
    }

    /// The intrinsic that this calls.
    pub fn intrinsic(self) -> Option<Intrinsic> {
        self.callee()?.intrinsic()
    }

    /// The values that a phi merges, and the blocks that they come from.
    pub fn incoming(self) -> impl Iterator<Item = (Value<'m>, Block<'m>)> {
        (0..unsafe { LLVMCountIncoming(self.0) }).map(move |index| unsafe {
            (Value::new(LLVMGetIncomingValue(self.0, index)), Block::new(LLVMGetIncomingBlock(self.0, index)))
        })
    }

    /// Adds an edge to a phi.
    pub fn add_incoming(self, mut value: Value<'m>, mut from: Block<'m>) {
        unsafe { LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1) }
    }

    /// The mask of a `shufflevector`, with `None` for poison lanes.
    pub fn shuffle_mask(self) -> Vec<Option<u32>> {
        (0..unsafe { LLVMGetNumMaskElements(self.0) }).map(|lane| self.shuffle_source(lane)).collect()
    }

    /// One lane of [`Value::shuffle_mask`].
    pub fn shuffle_source(self, lane: u32) -> Option<u32> {
        unsafe { LLVMGetMaskValue(self.0, lane) }.try_into().ok()
    }

    /// The alignment of a load, store, alloca or global, in bytes; 0 for a global that states none.
    pub fn alignment(self) -> u32 {
        match unsafe { LLVMGetAlignment(self.0) } {
            // LLVM's greatest alignment, 4 GiB, wraps in its C API. What is aligned to that is aligned to half of it.
            0 if self.is_instruction() => 1 << 31,
            bytes => bytes,
        }
    }

    pub fn set_alignment(self, bytes: u32) {
        unsafe { LLVMSetAlignment(self.0, bytes) }
    }

    /// Whether a load or store is neither volatile nor atomic, so that it may be split.
    pub fn is_simple_access(self) -> bool {
        unsafe {
            LLVMGetVolatile(self.0) == 0 && LLVMGetOrdering(self.0) == LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
        }
    }

    pub fn is_atomic(self) -> bool {
        unsafe { LLVMIsAtomic(self.0) != 0 }
    }

    /// Copies the metadata of the named kinds from another instruction.
    pub fn copy_metadata(self, from: Value<'m>, kinds: &[&str]) {
        let context = self.ty().context().0;
        for kind in kinds {
            unsafe {
                let kind = LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32);
                if let Some(node) = Value::present(LLVMGetMetadata(from.0, kind)) {
                    LLVMSetMetadata(self.0, kind, node.0);
                }
            }
        }
    }

    /// The first instruction before which code may use this instruction or argument.
    pub fn first_point_after(self) -> Option<Value<'m>> {
        Value::present(unsafe { lanepack_first_point_after(self.0) })
    }

    /// Makes debug records of this value name `carrier`, which has the same bits, or else say "optimized out".
    pub fn describe_by(self, carrier: Option<Value<'m>>) {
        unsafe { lanepack_describe_by(self.0, carrier.map_or(std::ptr::null_mut(), |carrier| carrier.0)) }
    }

    /// Deletes an instruction.
    ///
    /// # Panics
    ///
    /// If it still has a user.
    pub fn erase(self) {
        Value::erase_together(&[self]);
    }

    /// Deletes instructions that may use each other, from the last to the first.
    ///
    /// # Panics
    ///
    /// If any other instruction uses one of them.
    pub fn erase_together(instructions: &[Value<'m>]) {
        let doomed: FxHashSet<Value> = instructions.iter().copied().collect();
        for instruction in instructions {
            if let Some(user) = instruction.users().find(|user| !doomed.contains(user)) {
                panic!("cannot erase `{instruction}`, which `{user}` still uses");
            }
        }
        for instruction in instructions.iter().rev() {
            if instruction.users().next().is_some() {
                instruction.replace_uses_with(instruction.ty().poison());
            }
            unsafe { LLVMInstructionEraseFromParent(instruction.0) }
        }
    }
}

// What the differential runner needs and LLVM's C API lacks. The Rust side is inspect.rs and harness.rs.

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

static const char *lend(StringRef text, size_t *length) {
  *length = text.size();
  return text.data();
}

extern "C" const char *lanepack_opcode_name(LLVMValueRef value, size_t *length) {
  return lend(Instruction::getOpcodeName(Operator::getOpcode(unwrap(value))), length);
}

extern "C" const char *lanepack_variant_name(LLVMValueRef value, size_t *length) {
  if (const auto *compare = dyn_cast<CmpInst>(unwrap(value)))
    return lend(CmpInst::getPredicateName(compare->getPredicate()), length);
  if (const auto *update = dyn_cast<AtomicRMWInst>(unwrap(value)))
    return lend(AtomicRMWInst::getOperationName(update->getOperation()), length);
  return lend("", length);
}

struct IntegerFlags {
  bool nuw, nsw, exact, disjoint, nneg, samesign;
};

extern "C" void lanepack_poison_flags(LLVMValueRef raw, IntegerFlags *flags) {
  const auto *instruction = dyn_cast<Instruction>(unwrap(raw));
  if (!instruction)
    return;
  if (isa<OverflowingBinaryOperator, TruncInst>(instruction)) {
    flags->nuw = instruction->hasNoUnsignedWrap();
    flags->nsw = instruction->hasNoSignedWrap();
  }
  flags->exact = isa<PossiblyExactOperator>(instruction) && instruction->isExact();
  flags->nneg = isa<PossiblyNonNegInst>(instruction) && instruction->hasNonNeg();
  if (const auto *either = dyn_cast<PossiblyDisjointInst>(instruction))
    flags->disjoint = either->isDisjoint();
  if (const auto *compare = dyn_cast<ICmpInst>(instruction))
    flags->samesign = compare->hasSameSign();
}

extern "C" uint64_t lanepack_argument_alignment(LLVMValueRef call, uint32_t index) {
  return unwrap<CallBase>(call)->getParamAlign(index).valueOrOne().value();
}

/// Unlike LLVM's inliner this simplifies nothing, so the pass meets the code as it was written.
extern "C" void lanepack_copy_callee(LLVMValueRef raw) {
  auto *call = unwrap<CallInst>(raw);
  Function &caller = *call->getFunction(), &callee = *call->getCalledFunction();
  BasicBlock *before = call->getParent(), *after = before->splitBasicBlock(call);
  ValueToValueMapTy copy_of;
  for (Argument &argument : callee.args())
    copy_of[&argument] = call->getArgOperand(argument.getArgNo());
  SmallVector<BasicBlock *> copies;
  for (BasicBlock &block : callee)
    copy_of[&block] = copies.emplace_back(CloneBasicBlock(&block, copy_of, "", &caller));
  remapInstructionsInBlocks(copies, copy_of);
  before->getTerminator()->setSuccessor(0, copies.front());
  if (callee.hasPersonalityFn())
    caller.setPersonalityFn(callee.getPersonalityFn());

  PHINode *result = call->use_empty() ? nullptr : PHINode::Create(call->getType(), 1, "", after->begin());
  for (BasicBlock *block : copies) {
    auto *exit = dyn_cast<ReturnInst>(block->getTerminator());
    if (!exit)
      continue;
    if (CallInst *tail = block->getTerminatingMustTailCall())
      tail->setTailCallKind(CallInst::TCK_None);
    if (result)
      result->addIncoming(exit->getReturnValue(), block);
    ReplaceInstWithInst(exit, BranchInst::Create(after));
  }
  if (result)
    call->replaceAllUsesWith(result);
  call->eraseFromParent();
  MergeBlockIntoPredecessor(copies.front());
  MergeBlockIntoPredecessor(after);
}

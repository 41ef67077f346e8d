// Analyses and edits of one function that LLVM's C API lacks. The Rust side is function.rs and instruction.rs.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

extern "C" const char *lanepack_intrinsic_base_name(LLVMValueRef function, size_t *length) {
  const Intrinsic::ID id = unwrap<Function>(function)->getIntrinsicID();
  const StringRef name = id == Intrinsic::not_intrinsic ? "" : Intrinsic::getBaseName(id);
  *length = name.size();
  return name.data();
}

extern "C" uint32_t lanepack_order_blocks(LLVMValueRef raw, LLVMBasicBlockRef *blocks, uint32_t *depths) {
  Function &function = *unwrap<Function>(raw);
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  uint32_t count = 0;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function)) {
    blocks[count] = wrap(block);
    depths[count++] = loops.getLoopDepth(block);
  }
  return count;
}

extern "C" void lanepack_tidy_control_flow(LLVMValueRef raw) {
  Function &function = *unwrap<Function>(raw);
  EliminateUnreachableBlocks(function, nullptr, /*KeepOneInputPHIs=*/true);
  for (BasicBlock &block : function) {
    auto *invoke = dyn_cast<InvokeInst>(block.getTerminator());
    if (!invoke || invoke->use_empty())
      continue;
    BasicBlock *next = invoke->getNormalDest();
    if (!next->getSinglePredecessor() || !next->phis().empty())
      SplitKnownCriticalEdge(invoke, 0);
  }
}

extern "C" LLVMValueRef lanepack_first_point_after(LLVMValueRef definition) {
  if (auto *argument = dyn_cast<Argument>(unwrap(definition)))
    return wrap(&*argument->getParent()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const auto point = unwrap<Instruction>(definition)->getInsertionPointAfterDef();
  return point ? wrap(&**point) : nullptr;
}

extern "C" void lanepack_describe_by(LLVMValueRef raw, LLVMValueRef carrier) {
  Value *old = unwrap(raw);
  SmallVector<DbgVariableRecord *> records;
  findDbgUsers(old, records);
  Value *unknown = PoisonValue::get(Type::getInt8Ty(old->getContext()));
  for (DbgVariableRecord *record : records) {
    // An expression computes on the old type, so only a plain location can name the carrier.
    const bool plain = !record->hasArgList() && !record->getExpression()->isComplex();
    record->replaceVariableLocationOp(old, carrier && plain ? unwrap(carrier) : unknown, /*AllowEmpty=*/true);
  }
}

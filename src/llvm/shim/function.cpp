// Analyses and edits of one function that LLVM's C API lacks. The Rust side is function.rs and instruction.rs.

#include <llvm-c/Core.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/ModuleSlotTracker.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

extern "C" const char *lanepack_intrinsic_base_name(LLVMValueRef function, size_t *length) {
  const Intrinsic::ID id = unwrap<Function>(function)->getIntrinsicID();
  const StringRef name = id == Intrinsic::not_intrinsic ? "" : Intrinsic::getBaseName(id);
  *length = name.size();
  return name.data();
}

/// Finds the same natural loops as LoopInfo, which takes quadratic time and recurses where they nest deeply.
extern "C" uint32_t lanepack_order_blocks(LLVMValueRef raw, LLVMBasicBlockRef *blocks, uint32_t *depths) {
  Function &function = *unwrap<Function>(raw);
  const DominatorTree dominators(function);
  DenseMap<const BasicBlock *, uint32_t> numbers;
  uint32_t count = 0;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function)) {
    blocks[count] = wrap(block);
    numbers[block] = count++;
  }

  // For each block, the header of the nearest and of the furthest loop found around it, or else the block itself.
  auto nearest = to_vector(seq(count)), furthest = nearest;
  for (uint32_t header = count; header--;) {
    SmallVector<const BasicBlock *> pending;
    for (const BasicBlock *from : predecessors(unwrap(blocks[header])))
      if (numbers.contains(from) && dominators.dominates(unwrap(blocks[header]), from))
        pending.push_back(from);
    depths[header] = !pending.empty();
    while (!pending.empty()) {
      uint32_t member = numbers.lookup_or(pending.pop_back_val(), header);
      while (furthest[member] != member)
        member = furthest[member] = furthest[furthest[member]];
      if (member != header) {
        nearest[member] = furthest[member] = header;
        append_range(pending, predecessors(unwrap(blocks[member])));
      }
    }
  }
  for (uint32_t block = 0; block < count; ++block)
    depths[block] += nearest[block] == block ? 0 : depths[nearest[block]];
  return count;
}

extern "C" void lanepack_scalarize(LLVMValueRef function) {
  // The scalarizer crashes on a constant index past the end.
  for (Instruction &found : make_early_inc_range(instructions(unwrap<Function>(function)))) {
    if (!isa<ExtractElementInst, InsertElementInst>(found))
      continue;
    const auto *type = dyn_cast<FixedVectorType>(found.getOperand(0)->getType());
    const auto *index = dyn_cast<ConstantInt>(found.getOperand(found.getNumOperands() - 1));
    if (type && index && index->uge(type->getNumElements())) {
      found.replaceAllUsesWith(PoisonValue::get(found.getType()));
      found.eraseFromParent();
    }
  }
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  ScalarizerPassOptions options;
  options.ScalarizeLoadStore = true;
  ScalarizerPass(options).run(*unwrap<Function>(function), analyses);
}

extern "C" void lanepack_print_each(LLVMValueRef function, LLVMValueRef *values, size_t count, char **texts) {
  ModuleSlotTracker numbers(unwrap<Function>(function)->getParent(), /*ShouldInitializeAllMetadata=*/false);
  for (size_t index = 0; index < count; ++index) {
    std::string text;
    raw_string_ostream out(text);
    unwrap(values[index])->print(out, numbers);
    texts[index] = LLVMCreateMessage(text.c_str());
  }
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

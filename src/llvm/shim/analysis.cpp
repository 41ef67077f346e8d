// LLVM's loops, frequencies, scalar evolution and aliasing. The Rust side is analysis.rs and evolution.rs.

#include "passes.h"

#include <llvm-c/Core.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

using namespace llvm;

/// The analyses of one function, each computed when it is first asked for.
struct Analyses {
  Function &function;
  Managers managers;

  explicit Analyses(Function &function) : function(function) {}

  template <typename Analysis> typename Analysis::Result &get() {
    return managers.functions.getResult<Analysis>(function);
  }
  ScalarEvolution &evolution() { return get<ScalarEvolutionAnalysis>(); }
  Loop *loop_at(LLVMBasicBlockRef header) { return get<LoopAnalysis>().getLoopFor(unwrap(header)); }
};

extern "C" Analyses *lanepack_analyze(LLVMValueRef function) { return new Analyses(*unwrap<Function>(function)); }

extern "C" void lanepack_drop_analyses(Analyses *analyses) { delete analyses; }

extern "C" double lanepack_block_frequency(Analyses &analyses, LLVMBasicBlockRef block) {
  const BlockFrequencyInfo &frequencies = analyses.get<BlockFrequencyAnalysis>();
  return double(frequencies.getBlockFreq(unwrap(block)).getFrequency()) / frequencies.getEntryFreq().getFrequency();
}

struct LoopFacts {
  const LLVMBasicBlockRef *blocks;
  size_t block_count;
  LLVMBasicBlockRef preheader, latch, exit;
  bool is_innermost, is_unrolling_forced, is_unrolling_disabled, is_vectorizing_disabled;
};

extern "C" void lanepack_each_loop(Analyses &analyses, void *state, void (*visit)(void *, const LoopFacts &)) {
  LoopInfo &loops = analyses.get<LoopAnalysis>();
  for (Loop *loop : loops.getLoopsInPreorder()) {
    LoopBlocksRPO order(loop);
    order.perform(&loops);
    const auto blocks = map_to_vector(order, [](BasicBlock *block) { return wrap(block); });
    BasicBlock *latch = loop->getLoopLatch();
    const bool exits_at_latch = latch && loop->getExitingBlock() == latch && isa<BranchInst>(latch->getTerminator());
    const TransformationMode unrolling = hasUnrollTransformation(loop);
    visit(state, {blocks.data(), blocks.size(), wrap(loop->getLoopPreheader()), wrap(latch),
                  wrap(exits_at_latch && loop->hasDedicatedExits() ? loop->getExitBlock() : nullptr),
                  loop->isInnermost(), unrolling == TM_ForcedByUser, (unrolling & TM_Disable) != 0,
                  getOptionalIntLoopAttribute(loop, "llvm.loop.vectorize.width") == 1});
  }
}

extern "C" bool lanepack_unroll_fully(Analyses &analyses, LLVMBasicBlockRef header, uint32_t turns) {
  Loop *loop = analyses.loop_at(header);
  UnrollLoopOptions options{};
  options.Count = turns;
  if (UnrollLoop(loop, options, &analyses.get<LoopAnalysis>(), &analyses.evolution(),
                 &analyses.get<DominatorTreeAnalysis>(), &analyses.get<AssumptionAnalysis>(),
                 &analyses.get<TargetIRAnalysis>(), nullptr, /*PreserveLCSSA=*/true) == LoopUnrollResult::Unmodified)
    return false;
  // Unreachable blocks go too, and branches on constants are folded on the way.
  removeUnreachableBlocks(analyses.function);
  for (BasicBlock &block : make_early_inc_range(analyses.function))
    MergeBlockIntoPredecessor(&block);
  return true;
}

extern "C" bool lanepack_has_loop_hint(LLVMValueRef branch, const char *name) {
  return findOptionMDForLoopID(unwrap<Instruction>(branch)->getMetadata(LLVMContext::MD_loop), name);
}

extern "C" void lanepack_set_loop_hint(LLVMValueRef raw, const char *name, bool is_set) {
  auto *branch = unwrap<Instruction>(raw);
  LLVMContext &context = branch->getContext();
  SmallVector<MDNode *> added;
  if (is_set)
    added.push_back(MDNode::get(context, MDString::get(context, name)));
  MDNode *old = branch->getMetadata(LLVMContext::MD_loop);
  branch->setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(context, old, {name}, added));
}

extern "C" void lanepack_set_unroll_count(LLVMValueRef raw, uint32_t count) {
  auto *branch = unwrap<Instruction>(raw);
  LLVMContext &context = branch->getContext();
  Metadata *number = ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), count));
  MDNode *hint = MDNode::get(context, {MDString::get(context, "llvm.loop.unroll.count"), number});
  MDNode *old = branch->getMetadata(LLVMContext::MD_loop);
  branch->setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(context, old, {}, {hint}));
}

/// Whether `other` may write, or else touch at all, the memory that some loads or stores access. That starts at
/// `pointer`, and takes `size` bytes; zero means that it may lie anywhere in the object.
extern "C" bool lanepack_may_interfere(Analyses &analyses, LLVMValueRef other, bool writes_only,
                                       const LLVMValueRef *accesses, size_t count, LLVMValueRef pointer,
                                       uint64_t size) {
  AAMDNodes tags = unwrap<Instruction>(accesses[0])->getAAMetadata();
  for (LLVMValueRef access : ArrayRef(accesses, count).drop_front())
    tags = tags.merge(unwrap<Instruction>(access)->getAAMetadata());
  // A struct's tag names one member, which a longer access outgrows.
  if (count > 1)
    tags = tags.extendTo(size ? ssize_t(size) : -1);
  const LocationSize extent = size ? LocationSize::precise(size) : LocationSize::beforeOrAfterPointer();
  const ModRefInfo effect = analyses.get<AAManager>().getModRefInfo(unwrap<Instruction>(other),
                                                                    MemoryLocation(unwrap(pointer), extent, tags));
  return writes_only ? isModSet(effect) : isModOrRefSet(effect);
}

/// Whether two loads or stores may touch one byte, in any two turns of a loop.
extern "C" bool lanepack_may_ever_alias(Analyses &analyses, LLVMValueRef one, LLVMValueRef other, bool trusts_scopes) {
  const auto anywhere = [&](LLVMValueRef access) {
    const MemoryLocation place = MemoryLocation::get(unwrap<Instruction>(access));
    AAMDNodes tags = place.AATags;
    if (!trusts_scopes)
      tags.Scope = tags.NoAlias = nullptr;
    return MemoryLocation::getBeforeOrAfter(place.Ptr, tags);
  };
  BatchAAResults aliases(analyses.get<AAManager>());
  aliases.enableCrossIterationMode();
  const MemoryLocation first = anywhere(one), second = anywhere(other);
  return isModSet(aliases.getModRefInfoMask(first)) && isModSet(aliases.getModRefInfoMask(second)) &&
         aliases.alias(first, second) != AliasResult::NoAlias;
}

static const SCEV *if_computed(const SCEV *expression) {
  return isa<SCEVCouldNotCompute>(expression) ? nullptr : expression;
}

extern "C" const SCEV *lanepack_evolution_of(Analyses &analyses, LLVMValueRef value) {
  ScalarEvolution &evolution = analyses.evolution();
  return evolution.isSCEVable(unwrap(value)->getType()) ? evolution.getSCEV(unwrap(value)) : nullptr;
}

extern "C" const SCEV *lanepack_backedge_count(Analyses &analyses, LLVMBasicBlockRef header) {
  return if_computed(analyses.evolution().getBackedgeTakenCount(analyses.loop_at(header)));
}

extern "C" bool lanepack_evolution_constant(const SCEV *expression, int64_t &value) {
  const auto *constant = dyn_cast<SCEVConstant>(expression);
  const auto small = constant ? constant->getAPInt().trySExtValue() : std::nullopt;
  value = small.value_or(0);
  return small.has_value();
}

extern "C" LLVMTypeRef lanepack_evolution_type(const SCEV *expression) { return wrap(expression->getType()); }

extern "C" uint64_t lanepack_evolution_maximum(Analyses &analyses, const SCEV *expression) {
  return analyses.evolution().getUnsignedRangeMax(expression).getLimitedValue();
}

/// The value in a loop's first turn, if each turn adds the same `step` to it.
extern "C" const SCEV *lanepack_evolution_start(Analyses &analyses, const SCEV *expression, LLVMBasicBlockRef header,
                                                const SCEV *&step) {
  ScalarEvolution &evolution = analyses.evolution();
  const Loop *loop = analyses.loop_at(header);
  if (evolution.isLoopInvariant(expression, loop)) {
    step = evolution.getZero(evolution.getEffectiveSCEVType(expression->getType()));
    return expression;
  }
  const auto *recurrence = dyn_cast<SCEVAddRecExpr>(expression);
  if (!recurrence || recurrence->getLoop() != loop || !recurrence->isAffine())
    return nullptr;
  step = recurrence->getStepRecurrence(evolution);
  return recurrence->getStart();
}

/// The expression less its constant term, which goes to `offset`.
extern "C" const SCEV *lanepack_evolution_split(Analyses &analyses, const SCEV *expression, int64_t &offset) {
  const SCEV *term = expression;
  while (const auto *recurrence = dyn_cast<SCEVAddRecExpr>(term))
    term = recurrence->getStart();
  if (const auto *sum = dyn_cast<SCEVAddExpr>(term))
    term = sum->getOperand(0);
  return lanepack_evolution_constant(term, offset) ? analyses.evolution().getMinusSCEV(expression, term) : expression;
}

/// Null for pointers into different objects.
extern "C" const SCEV *lanepack_evolution_minus(Analyses &analyses, const SCEV *left, const SCEV *right) {
  return left->getType() == right->getType() ? if_computed(analyses.evolution().getMinusSCEV(left, right)) : nullptr;
}

/// `address + scale * index`, where the index is unsigned.
extern "C" const SCEV *lanepack_evolution_advance(Analyses &analyses, const SCEV *address, const SCEV *index,
                                                  int64_t scale) {
  ScalarEvolution &evolution = analyses.evolution();
  Type *type = evolution.getEffectiveSCEVType(address->getType());
  const APInt factor = APInt(64, scale, /*isSigned=*/true).sextOrTrunc(type->getIntegerBitWidth());
  const SCEV *distance =
      evolution.getMulExpr(evolution.getConstant(factor), evolution.getTruncateOrZeroExtend(index, type));
  return evolution.getAddExpr(address, distance);
}

extern "C" LLVMValueRef lanepack_evolution_object(Analyses &analyses, const SCEV *address) {
  const auto *object = dyn_cast<SCEVUnknown>(analyses.evolution().getPointerBase(address));
  return object ? wrap(object->getValue()) : nullptr;
}

extern "C" bool lanepack_can_expand(Analyses &analyses, const SCEV *expression, LLVMValueRef before) {
  return SCEVExpander(analyses.evolution(), "").isSafeToExpandAt(expression, unwrap<Instruction>(before));
}

extern "C" LLVMValueRef lanepack_expand(Analyses &analyses, const SCEV *expression, LLVMValueRef before) {
  SCEVExpander expander(analyses.evolution(), "");
  return wrap(expander.expandCodeFor(expression, nullptr, unwrap<Instruction>(before)));
}

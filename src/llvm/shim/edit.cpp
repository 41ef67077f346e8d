// Copying and widening instructions, what they do to memory, and edits of control flow. The Rust side is edit.rs and
// effects.rs.

#include <llvm-c/Core.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

/// Whether an instruction computes each lane of its result from the same lane of its operands.
extern "C" bool lanepack_is_lanewise(LLVMValueRef raw) {
  const Value *value = unwrap(raw);
  if (const auto *call = dyn_cast<IntrinsicInst>(value))
    return isTriviallyVectorizable(call->getIntrinsicID()) && !call->hasOperandBundles();
  return isa<BinaryOperator, UnaryOperator, CmpInst, SelectInst, FreezeInst, CastInst>(value);
}

extern "C" bool lanepack_stays_scalar(LLVMValueRef instruction, unsigned operand) {
  const auto *call = dyn_cast<IntrinsicInst>(unwrap(instruction));
  return call && isVectorIntrinsicWithScalarOpAtArg(call->getIntrinsicID(), operand, nullptr);
}

extern "C" bool lanepack_is_commutative(LLVMValueRef instruction) {
  return unwrap<Instruction>(instruction)->isCommutative();
}

extern "C" unsigned lanepack_predicate_number(LLVMValueRef instruction) {
  const auto *compare = dyn_cast<CmpInst>(unwrap(instruction));
  return compare ? compare->getPredicate() : CmpInst::BAD_ICMP_PREDICATE;
}

/// The operation of a lanewise instruction, on other operands, and with no flags.
extern "C" LLVMValueRef lanepack_build_like(LLVMBuilderRef at, LLVMValueRef raw, LLVMValueRef *raw_operands,
                                            size_t count, LLVMTypeRef raw_type) {
  const auto *model = unwrap<Instruction>(raw);
  const ArrayRef<Value *> operands(unwrap(raw_operands), count);
  Type *type = unwrap(raw_type);
  IRBuilder<> &builder = *unwrap(at);
  if (const auto *call = dyn_cast<IntrinsicInst>(model))
    return wrap(builder.CreateIntrinsic(type, call->getIntrinsicID(), operands));
  if (const auto *cast = dyn_cast<CastInst>(model))
    return wrap(builder.CreateCast(cast->getOpcode(), operands[0], type));
  if (const auto *compare = dyn_cast<CmpInst>(model))
    return wrap(builder.CreateCmp(compare->getPredicate(), operands[0], operands[1]));
  if (isa<SelectInst>(model))
    return wrap(builder.CreateSelect(operands[0], operands[1], operands[2]));
  if (isa<FreezeInst>(model))
    return wrap(builder.CreateFreeze(operands[0]));
  return wrap(builder.CreateNAryOp(model->getOpcode(), operands));
}

/// Gives a new instruction the fast-math flags, and the tags for alias analysis, that all the old ones have.
extern "C" void lanepack_inherit(LLVMValueRef raw, LLVMValueRef *raw_models, size_t count) {
  auto *heir = dyn_cast<Instruction>(unwrap(raw));
  const ArrayRef<Value *> models(unwrap(raw_models), count);
  if (heir && isa<LoadInst, StoreInst>(heir))
    propagateMetadata(heir, models);
  if (!heir || !isa<FPMathOperator>(heir))
    return;
  FastMathFlags flags = FastMathFlags::getFast();
  for (const Value *model : models)
    flags &= isa<FPMathOperator>(model) ? cast<FPMathOperator>(model)->getFastMathFlags() : FastMathFlags();
  heir->copyFastMathFlags(flags);
}

extern "C" LLVMValueRef lanepack_fold_instruction(LLVMValueRef raw) {
  auto *instruction = unwrap<Instruction>(raw);
  return wrap(ConstantFoldInstruction(instruction, instruction->getDataLayout()));
}

extern "C" void lanepack_drop_poison_flags(LLVMValueRef instruction) {
  unwrap<Instruction>(instruction)->dropPoisonGeneratingAnnotations();
}

extern "C" void lanepack_drop_scopes(LLVMValueRef raw) {
  for (const unsigned kind : {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias})
    unwrap<Instruction>(raw)->setMetadata(kind, nullptr);
}

/// Moves an instruction to where it runs even when it did not, and so drops the promises that held only then.
extern "C" void lanepack_speculate(LLVMValueRef raw, LLVMValueRef before) {
  auto *instruction = unwrap<Instruction>(raw);
  instruction->dropUBImplyingAttrsAndMetadata();
  instruction->dropDbgRecords();
  instruction->moveBefore(unwrap<Instruction>(before)->getIterator());
}

extern "C" void lanepack_move_before(LLVMValueRef instruction, LLVMValueRef before) {
  unwrap<Instruction>(instruction)->moveBefore(unwrap<Instruction>(before)->getIterator());
}

/// Whether two pointers come from different variables, or from arguments of which one is `noalias`.
extern "C" bool lanepack_are_in_other_objects(LLVMValueRef one, LLVMValueRef other) {
  const Value *left = getUnderlyingObject(unwrap(one)), *right = getUnderlyingObject(unwrap(other));
  const auto is_apart = [](const Value *own, const Value *rest) {
    return (isIdentifiedObject(own) && isIdentifiedObject(rest)) ||
           (isIdentifiedFunctionLocal(own) && isa<Argument>(rest));
  };
  return left != right && (is_apart(left, right) || is_apart(right, left));
}

struct Effects {
  bool reads, writes, may_stop, is_speculatable, is_removable, is_duplicable, declares_scope;
};

extern "C" void lanepack_effects(LLVMValueRef raw, Effects &effects) {
  const auto *instruction = unwrap<Instruction>(raw);
  const auto *call = dyn_cast<CallBase>(instruction);
  const bool is_unique = isa<AllocaInst>(instruction) || instruction->isEHPad() ||
                         instruction->getType()->isTokenTy() ||
                         (call && (call->cannotDuplicate() || call->isConvergent()));
  const bool is_annotation = isa<AssumeInst, NoAliasScopeDeclInst>(instruction);
  effects = {!is_annotation && instruction->mayReadFromMemory(),
             !is_annotation && instruction->mayWriteToMemory(),
             !isGuaranteedToTransferExecutionToSuccessor(instruction),
             isSafeToSpeculativelyExecute(instruction),
             wouldInstructionBeTriviallyDead(instruction),
             !is_unique,
             isa<NoAliasScopeDeclInst>(instruction)};
}

/// How many bytes can be read at a pointer, anywhere in `function`. With `is_whole`, they are all of its object.
extern "C" uint64_t lanepack_readable_bytes(LLVMValueRef raw, LLVMValueRef raw_function, bool &is_whole) {
  const Value *pointer = unwrap(raw);
  const auto *variable = dyn_cast<GlobalVariable>(pointer);
  is_whole = isa<AllocaInst>(pointer) || (variable && variable->hasDefinitiveInitializer());
  bool may_be_null, may_be_freed;
  const uint64_t bytes = pointer->getPointerDereferenceableBytes(unwrap<Function>(raw_function)->getDataLayout(),
                                                                 may_be_null, may_be_freed);
  return may_be_null || may_be_freed ? 0 : bytes;
}

extern "C" LLVMValueRef lanepack_read_constant(LLVMValueRef raw, uint64_t offset, LLVMTypeRef type) {
  auto *variable = dyn_cast<GlobalVariable>(unwrap(raw));
  if (!variable)
    return nullptr;
  const DataLayout &layout = variable->getDataLayout();
  const APInt at(layout.getIndexTypeSizeInBits(variable->getType()), offset);
  return wrap(ConstantFoldLoadFromConstPtr(variable, unwrap(type), at, layout));
}

/// The last index of a `getelementptr` that is not constant, and the bytes that it counts in.
extern "C" LLVMValueRef lanepack_variable_index(LLVMValueRef raw, uint64_t &stride) {
  const auto *address = unwrap<GetElementPtrInst>(raw);
  Value *found = nullptr;
  for (auto step = gep_type_begin(address); step != gep_type_end(address); ++step) {
    if (isa<Constant>(step.getOperand()))
      continue;
    const TypeSize size = step.getSequentialElementStride(address->getDataLayout());
    found = size.isScalable() ? nullptr : step.getOperand();
    stride = size.getKnownMinValue();
  }
  return wrap(found);
}

extern "C" void lanepack_redirect_phi(LLVMValueRef phi, LLVMBasicBlockRef old, LLVMBasicBlockRef from,
                                      LLVMValueRef value) {
  unwrap<PHINode>(phi)->setIncomingValueForBlock(unwrap(old), unwrap(value));
  unwrap<PHINode>(phi)->replaceIncomingBlockWith(unwrap(old), unwrap(from));
}

extern "C" void lanepack_weigh_branch(LLVMValueRef raw, uint32_t taken, uint32_t not_taken) {
  auto *branch = unwrap<Instruction>(raw);
  branch->setMetadata(LLVMContext::MD_prof, MDBuilder(branch->getContext()).createBranchWeights(taken, not_taken));
}

extern "C" bool lanepack_merge_into_predecessor(LLVMBasicBlockRef block) {
  return MergeBlockIntoPredecessor(unwrap(block));
}

extern "C" void lanepack_erase_blocks(LLVMBasicBlockRef *raw, size_t count) {
  DeleteDeadBlocks(map_to_vector(ArrayRef(raw, count), [](LLVMBasicBlockRef block) { return unwrap(block); }),
                   nullptr, /*KeepOneInputPHIs=*/true);
}

// What IR promises about its values, for the differential runner. The Rust side is promises.rs.

#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace promises {

/// Whether the evaluator can bound this instruction's result, however it is regrouped with its neighbours.
static bool is_estimated(const Instruction &instruction) {
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction))
    return is_contained({Intrinsic::fma, Intrinsic::fmuladd, Intrinsic::vector_reduce_fadd}, call->getIntrinsicID());
  return is_contained<unsigned>({Instruction::FAdd, Instruction::FSub, Instruction::FMul, Instruction::FNeg,
                                 Instruction::FPExt, Instruction::FPTrunc},
                                instruction.getOpcode());
}

static bool only_moves(const Instruction &instruction) {
  return isa<PHINode, SelectInst, ShuffleVectorInst, ExtractElementInst, InsertElementInst, InsertValueInst, FreezeInst,
             StoreInst, ReturnInst>(instruction);
}

/// The float instructions behind a compare, a conversion or anything else that has no use for an estimate.
static DenseSet<const Value *> needed_exactly(const Function &function) {
  SmallVector<const Instruction *> pending;
  for (const Instruction &instruction : instructions(function))
    if (!is_estimated(instruction) && !only_moves(instruction))
      pending.push_back(&instruction);
  DenseSet<const Value *> needed;
  while (!pending.empty())
    for (const Value *operand : pending.pop_back_val()->operands())
      if (isa<Instruction>(operand) && operand->getType()->isFPOrFPVectorTy() && needed.insert(operand).second)
        pending.push_back(cast<Instruction>(operand));
  return needed;
}

static void limit_fast_math(Function &function) {
  const DenseSet<const Value *> exact = needed_exactly(function);
  for (Instruction &instruction : instructions(function)) {
    if (!isa<FPMathOperator>(instruction))
      continue;
    FastMathFlags flags = instruction.getFastMathFlags();
    flags.setAllowReciprocal(false);
    flags.setApproxFunc(false);
    const bool may_regroup = flags.allowReassoc() || flags.allowContract();
    const bool stays = may_regroup && is_estimated(instruction) && !exact.contains(&instruction);
    instruction.copyFastMathFlags(stays ? flags : FastMathFlags());
  }
  for (const char *key : {"no-nans-fp-math", "no-infs-fp-math", "no-signed-zeros-fp-math", "unsafe-fp-math"})
    function.removeFnAttr(key);
}

static std::optional<ConstantRange> range(const Value &value) {
  if (value.getType()->getScalarSizeInBits() > 64)
    return std::nullopt;
  if (const auto *argument = dyn_cast<Argument>(&value))
    return argument->getRange();
  const auto *instruction = dyn_cast<Instruction>(&value);
  if (const MDNode *bounds = instruction ? instruction->getMetadata(LLVMContext::MD_range) : nullptr)
    return bounds->getNumOperands() == 2 ? std::optional(getConstantRangeFromMetadata(*bounds)) : std::nullopt;
  const auto *call = dyn_cast<CallBase>(&value);
  return call ? call->getRange() : std::nullopt;
}

/// `all` holds the attributes that make a value poison or a call undefined.
static void drop_unchecked(Instruction &instruction, const AttributeMask &all) {
  const std::optional<ConstantRange> kept = range(instruction);
  MDNode *bounds = kept ? instruction.getMetadata(LLVMContext::MD_range) : nullptr;
  instruction.dropUBImplyingAttrsAndMetadata(
      {LLVMContext::MD_loop, LLVMContext::MD_tbaa, LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
  instruction.dropPoisonGeneratingMetadata();
  instruction.dropPoisonGeneratingReturnAttributes();
  instruction.setMetadata(LLVMContext::MD_range, bounds);
  if (auto *call = dyn_cast<CallBase>(&instruction)) {
    for (unsigned index = 0; index < call->arg_size(); ++index)
      call->removeParamAttrs(index, all);
    if (kept && !bounds)
      call->addRangeRetAttr(*kept);
  }
}

} // namespace promises

extern "C" void lanepack_keep_checked_promises(LLVMModuleRef module) {
  AttributeMask unchecked, all;
  for (const auto kind :
       {Attribute::NoUndef, Attribute::NoFPClass, Attribute::NonNull, Attribute::DereferenceableOrNull}) {
    unchecked.addAttribute(kind);
    all.addAttribute(kind);
  }
  all.addAttribute(Attribute::Range).addAttribute(Attribute::Dereferenceable);

  for (Function &function : *unwrap(module))
    if (!function.isDeclaration())
      function.removeRetAttrs(all);
  for (Function &function : *unwrap(module)) {
    if (function.isDeclaration())
      continue;
    for (Argument &argument : function.args()) {
      argument.removeAttrs(unchecked);
      if (!promises::range(argument))
        argument.removeAttr(Attribute::Range);
    }
    for (Instruction &instruction : instructions(function))
      promises::drop_unchecked(instruction, all);
    promises::limit_fast_math(function);
    // A program with no C library has no stack guard.
    for (const auto kind : {Attribute::StackProtect, Attribute::StackProtectStrong, Attribute::StackProtectReq})
      function.removeFnAttr(kind);
  }
}

extern "C" bool lanepack_promised_range(LLVMValueRef value, uint64_t *first, uint64_t *end) {
  const std::optional<ConstantRange> range = promises::range(*unwrap(value));
  if (!range || range->isFullSet() || range->isEmptySet())
    return false;
  *first = range->getLower().getZExtValue();
  *end = range->getUpper().getZExtValue();
  return true;
}

extern "C" void lanepack_promised_object(LLVMValueRef pointer, uint64_t *bytes, uint64_t *alignment) {
  const auto *argument = unwrap<Argument>(pointer);
  *bytes = argument->getDereferenceableBytes();
  *alignment = argument->getParamAlign().valueOrOne().value();
}

extern "C" bool lanepack_may_regroup_floats(LLVMValueRef value) {
  const auto *operation = dyn_cast<FPMathOperator>(unwrap(value));
  return operation && (operation->hasAllowReassoc() || operation->hasAllowContract());
}

extern "C" bool lanepack_is_best_called(LLVMValueRef raw) {
  const Function &function = *unwrap<Function>(raw);
  const auto is_plain = [](const Type *type) {
    return type->isVoidTy() || type->isPointerTy() || type->isFloatingPointTy() ||
           (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
  };
  const auto is_passed_plainly = [&](const Argument &argument) {
    return is_plain(argument.getType()) && !argument.hasPointeeInMemoryValueAttr();
  };
  const auto promises_something = [](const Argument &argument) {
    return argument.hasNoAliasAttr() || argument.hasAttribute(Attribute::Dereferenceable) || argument.getRange();
  };
  return function.getCallingConv() == CallingConv::C && !function.isVarArg() && is_plain(function.getReturnType()) &&
         all_of(function.args(), is_passed_plainly) &&
         (function.hasOptSize() || any_of(function.args(), promises_something));
}

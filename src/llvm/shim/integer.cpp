// What LLVM can prove about an integer. The Rust side is integer.rs.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

extern "C" uint32_t lanepack_leading_zeros(LLVMValueRef value, LLVMModuleRef module) {
  return computeKnownBits(unwrap(value), unwrap(module)->getDataLayout()).countMinLeadingZeros();
}

extern "C" uint32_t lanepack_sign_bits(LLVMValueRef value, LLVMModuleRef module) {
  return ComputeNumSignBits(unwrap(value), unwrap(module)->getDataLayout());
}

/// The Rust side's `DeclaredRange`.
struct DeclaredRange {
  uint64_t first, last;
  uint32_t width;
  bool is_binding;
};

extern "C" bool lanepack_declared_range(LLVMValueRef raw, DeclaredRange &declared) {
  const Value *value = unwrap(raw);
  std::optional<ConstantRange> range;
  if (const auto *argument = dyn_cast<Argument>(value))
    range = argument->getRange();
  else if (const auto *call = dyn_cast<CallBase>(value))
    range = call->getRange();
  else if (const auto *load = dyn_cast<LoadInst>(value))
    if (const MDNode *spans = load->getMetadata(LLVMContext::MD_range))
      range = getConstantRangeFromMetadata(*spans);
  if (!range || range->isEmptySet() || range->isFullSet() || range->getBitWidth() > 64)
    return false;
  declared = {range->getLower().getZExtValue(), (range->getUpper() - 1).getZExtValue(), range->getBitWidth(),
              isGuaranteedNotToBePoison(value)};
  return true;
}

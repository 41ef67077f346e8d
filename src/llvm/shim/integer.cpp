// What LLVM can prove about an integer. The Rust side is integer.rs.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

extern "C" uint32_t lanepack_leading_zeros(LLVMValueRef value, LLVMModuleRef module) {
  return computeKnownBits(unwrap(value), unwrap(module)->getDataLayout()).countMinLeadingZeros();
}

extern "C" uint32_t lanepack_sign_bits(LLVMValueRef value, LLVMModuleRef module) {
  return ComputeNumSignBits(unwrap(value), unwrap(module)->getDataLayout());
}

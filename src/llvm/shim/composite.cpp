// Aggregates and constants made of other constants. The Rust side is composite.rs.

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

extern "C" LLVMValueRef lanepack_extract_member(LLVMBuilderRef builder, LLVMValueRef whole, const unsigned *path,
                                                size_t length) {
  return wrap(unwrap(builder)->CreateExtractValue(unwrap(whole), ArrayRef(path, length)));
}

extern "C" LLVMValueRef lanepack_insert_member(LLVMBuilderRef builder, LLVMValueRef whole, LLVMValueRef member,
                                               const unsigned *path, size_t length) {
  return wrap(unwrap(builder)->CreateInsertValue(unwrap(whole), unwrap(member), ArrayRef(path, length)));
}

extern "C" LLVMValueRef lanepack_with_operands(LLVMValueRef raw, LLVMValueRef *values) {
  Constant *old = unwrap<Constant>(raw);
  const ArrayRef<Constant *> operands(unwrap<Constant>(values, old->getNumOperands()), old->getNumOperands());
  if (auto *expression = dyn_cast<ConstantExpr>(old))
    return wrap(expression->getWithOperands(operands));
  if (auto *structure = dyn_cast<StructType>(old->getType()))
    return wrap(ConstantStruct::get(structure, operands));
  if (auto *array = dyn_cast<ArrayType>(old->getType()))
    return wrap(ConstantArray::get(array, operands));
  return wrap(ConstantVector::get(operands));
}

extern "C" LLVMValueRef lanepack_fold(LLVMValueRef constant, LLVMModuleRef module) {
  return wrap(ConstantFoldConstant(unwrap<Constant>(constant), unwrap(module)->getDataLayout()));
}

extern "C" LLVMValueRef lanepack_as_instruction(LLVMBuilderRef builder, LLVMValueRef expression) {
  return wrap(unwrap(builder)->Insert(unwrap<ConstantExpr>(expression)->getAsInstruction()));
}

namespace {
/// Where the lanes of a fixed vector lie in the integer that it casts to. A scalar is a single lane.
struct Lanes {
  Type *element;
  unsigned count, width;
  bool big_endian;

  Lanes(Type *type, const Module &module)
      : element(type->getScalarType()), count(type->isVectorTy() ? cast<FixedVectorType>(type)->getNumElements() : 1),
        width(type->getScalarSizeInBits()), big_endian(module.getDataLayout().isBigEndian()) {}

  unsigned start(unsigned lane) const { return (big_endian ? count - 1 - lane : lane) * width; }
};
} // namespace

extern "C" LLVMValueRef lanepack_reinterpret(LLVMValueRef raw, LLVMTypeRef type, LLVMModuleRef module) {
  Constant *constant = unwrap<Constant>(raw);
  const Lanes from(constant->getType(), *unwrap(module)), to(unwrap(type), *unwrap(module));
  APInt bits(to.count * to.width, 0);
  for (unsigned lane = 0; lane < from.count; ++lane) {
    const Constant *value = constant->getType()->isVectorTy() ? constant->getAggregateElement(lane) : constant;
    if (auto *integer = dyn_cast_or_null<ConstantInt>(value))
      bits.insertBits(integer->getValue(), from.start(lane));
    else if (auto *real = dyn_cast_or_null<ConstantFP>(value))
      bits.insertBits(real->getValue().bitcastToAPInt(), from.start(lane));
    else if (!isa_and_nonnull<UndefValue>(value))
      return nullptr;
  }
  SmallVector<Constant *> lanes;
  for (unsigned lane = 0; lane < to.count; ++lane) {
    Constant *integer = ConstantInt::get(constant->getContext(), bits.extractBits(to.width, to.start(lane)));
    lanes.push_back(ConstantExpr::getBitCast(integer, to.element));
  }
  return wrap(unwrap(type)->isVectorTy() ? ConstantVector::get(lanes) : lanes.front());
}

extern "C" void lanepack_each_debug_constant(LLVMValueRef function, void *state,
                                             LLVMValueRef (*replace)(void *, LLVMValueRef, bool)) {
  for (Instruction &instruction : instructions(unwrap<Function>(function)))
    for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange()))
      for (unsigned index = 0; index < record.getNumVariableLocationOps(); ++index) {
        auto *constant = dyn_cast_or_null<Constant>(record.getVariableLocationOp(index));
        const bool plain = !record.hasArgList() && !record.getExpression()->isComplex();
        if (LLVMValueRef replacement = constant ? replace(state, wrap(constant), plain) : nullptr)
          record.replaceVariableLocationOp(index, unwrap(replacement));
      }
}

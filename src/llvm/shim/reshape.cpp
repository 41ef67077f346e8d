// Edits that change the type of something, which LLVM's C API lacks. The Rust side is reshape.rs.

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/CodeGen/ExpandVectorPredication.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

/// Drops the attributes that spoke of a type that has changed.
static AttributeList still_valid(AttributeList attributes, FunctionType *before, FunctionType *after) {
  LLVMContext &context = before->getContext();
  if (before->getReturnType() != after->getReturnType())
    attributes = attributes.removeAttributesAtIndex(context, AttributeList::ReturnIndex);
  for (unsigned index = 0; index < before->getNumParams(); ++index)
    attributes = before->getParamType(index) == after->getParamType(index)
                     ? attributes.removeParamAttribute(context, index, Attribute::Returned)
                     : attributes.removeParamAttributes(context, index);
  return attributes;
}

extern "C" LLVMValueRef lanepack_move_body(LLVMValueRef raw, LLVMTypeRef signature) {
  Function &old = *unwrap<Function>(raw);
  Function *moved = Function::Create(unwrap<FunctionType>(signature), old.getLinkage(), old.getAddressSpace());
  old.getParent()->getFunctionList().insert(old.getIterator(), moved);
  moved->copyAttributesFrom(&old);
  moved->setAttributes(still_valid(old.getAttributes(), old.getFunctionType(), moved->getFunctionType()));
  moved->setComdat(old.getComdat());
  moved->copyMetadata(&old, 0);
  moved->takeName(&old);
  moved->splice(moved->begin(), &old);
  for (auto [from, to] : zip(old.args(), moved->args()))
    to.takeName(&from);
  old.replaceAllUsesWith(moved);
  return wrap(moved);
}

extern "C" LLVMValueRef lanepack_call_instead(LLVMValueRef raw, LLVMValueRef function, LLVMValueRef *values) {
  CallBase &old = *unwrap<CallBase>(raw);
  Function *callee = unwrap<Function>(function);
  const ArrayRef<Value *> arguments(unwrap(values), old.arg_size());
  SmallVector<OperandBundleDef> bundles;
  old.getOperandBundlesAsDefs(bundles);

  IRBuilder<> builder(&old);
  CallBase *call;
  if (auto *invoke = dyn_cast<InvokeInst>(&old)) {
    call = builder.CreateInvoke(callee, invoke->getNormalDest(), invoke->getUnwindDest(), arguments, bundles);
  } else {
    call = builder.CreateCall(callee, arguments, bundles);
    cast<CallInst>(call)->setTailCallKind(cast<CallInst>(old).getTailCallKind());
  }
  call->setCallingConv(old.getCallingConv());
  call->setAttributes(still_valid(old.getAttributes(), old.getFunctionType(), callee->getFunctionType()));
  call->copyMetadata(old, {LLVMContext::MD_dbg, LLVMContext::MD_prof});
  return wrap(call);
}

extern "C" LLVMValueRef lanepack_overload(LLVMValueRef raw, LLVMTypeRef signature) {
  Function &intrinsic = *unwrap<Function>(raw);
  const FunctionType &type = *unwrap<FunctionType>(signature);
  return wrap(Intrinsic::getOrInsertDeclaration(intrinsic.getParent(), intrinsic.getIntrinsicID(),
                                                type.getReturnType(), type.params()));
}

// Which registers pass a vector depends on the subtarget at each end of the call. Tuning sets its preferred width.
static bool pass_vectors_alike(const Function &one, const Function &other) {
  constexpr StringRef KEYS[] = {"target-cpu", "tune-cpu", "target-features", "use-soft-float", "prefer-vector-width"};
  const auto is_shared = [&](StringRef key) { return one.getFnAttribute(key) == other.getFnAttribute(key); };
  const auto needs_512_bits = [](const Function &function) {
    return function.getFnAttributeAsParsedInteger("min-legal-vector-width", 512) > 256;
  };
  return all_of(KEYS, is_shared) && needs_512_bits(one) == needs_512_bits(other);
}

extern "C" bool lanepack_has_private_signature(LLVMValueRef raw) {
  const Function &function = *unwrap<Function>(raw);
  const auto is_plain_call = [&](const Use &use) {
    const auto *call = dyn_cast<CallBase>(use.getUser());
    return call && call->isCallee(&use) && call->getFunctionType() == function.getFunctionType() &&
           !call->isMustTailCall() && pass_vectors_alike(function, *call->getFunction());
  };
  const auto forwards_signature = [](const BasicBlock &block) {
    return block.getTerminatingMustTailCall() || block.getTerminatingDeoptimizeCall();
  };
  return function.hasLocalLinkage() && !function.isVarArg() && !function.hasFnAttribute(Attribute::Naked) &&
         !function.use_empty() && all_of(function.uses(), is_plain_call) && none_of(function, forwards_signature);
}

extern "C" void lanepack_retype_global(LLVMValueRef raw, LLVMValueRef contents) {
  GlobalVariable &global = *unwrap<GlobalVariable>(raw);
  const DataLayout &layout = global.getDataLayout();
  const bool is_declaration = global.isDeclaration();
  global.setAlignment(global.getPointerAlignment(layout));
  global.replaceInitializer(unwrap<Constant>(contents));
  if (is_declaration)
    global.setInitializer(nullptr);
}

extern "C" void lanepack_set_allocated_type(LLVMValueRef alloca, LLVMTypeRef type) {
  unwrap<AllocaInst>(alloca)->setAllocatedType(unwrap(type));
}

extern "C" LLVMValueRef lanepack_address_in_bytes(LLVMValueRef raw) {
  auto &address = *unwrap<GetElementPtrInst>(raw);
  IRBuilder<> builder(&address);
  Value *offset = emitGEPOffset(&builder, address.getDataLayout(), &address);
  return wrap(builder.CreatePtrAdd(address.getPointerOperand(), offset, "", address.getNoWrapFlags()));
}

extern "C" bool lanepack_expand_predicated(LLVMValueRef raw) {
  auto *call = dyn_cast<VPIntrinsic>(unwrap(raw));
  // The cost model of no target at all asks for everything to be expanded.
  return call && expandVectorPredicationIntrinsic(*call, TargetTransformInfo(call->getDataLayout())) !=
                     VPExpansionDetails::IntrinsicUnchanged;
}

extern "C" void lanepack_erase_unused(LLVMValueRef *values, size_t count) {
  SmallVector<WeakTrackingVH> candidates(unwrap(values), unwrap(values) + count);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(candidates);
}

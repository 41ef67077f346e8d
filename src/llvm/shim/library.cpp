// Linking, dispatchers, calling conventions and archives. The Rust side is library.rs.

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/CodeGen/Analysis.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace {

/// Hears the linker's errors, on which LLVM would otherwise exit.
struct LinkErrors : DiagnosticHandler {
  std::string &text;

  explicit LinkErrors(std::string &text) : text(text) {}

  bool handleDiagnostics(const DiagnosticInfo &info) override {
    raw_string_ostream stream(text);
    DiagnosticPrinterRawOStream printer(stream);
    if (info.getSeverity() == DS_Error)
      info.print(printer);
    return true;
  }
};

/// An empty function that is called as `model` is, and that promises nothing of what `model` does.
Function *add_forwarder(Function &model, const Twine &name) {
  LLVMContext &context = model.getContext();
  auto *forwarder = Function::Create(model.getFunctionType(), GlobalValue::InternalLinkage, name, model.getParent());
  AttrBuilder kept(context);
  for (const Attribute attribute : model.getAttributes().getFnAttrs())
    if (attribute.isStringAttribute() || attribute.hasAttribute(Attribute::NoUnwind) ||
        attribute.hasAttribute(Attribute::UWTable))
      kept.addAttribute(attribute);
  kept.removeAttribute("frame-pointer").addAttribute(Attribute::NoInline);
  if (model.isVarArg())
    kept.addAttribute("thunk");
  forwarder->setAttributes(model.getAttributes().removeFnAttributes(context).addFnAttributes(context, kept));
  forwarder->setCallingConv(model.getCallingConv());
  BasicBlock::Create(context, "", forwarder);
  return forwarder;
}

/// Ends a forwarder with a jump to `target`.
void forward_to(IRBuilder<> &builder, Value *target) {
  Function &forwarder = *builder.GetInsertBlock()->getParent();
  const SmallVector<Value *> arguments(make_pointer_range(forwarder.args()));
  CallInst *call = builder.CreateCall(forwarder.getFunctionType(), target, arguments);
  call->setCallingConv(forwarder.getCallingConv());
  call->setAttributes(forwarder.getAttributes().removeFnAttributes(forwarder.getContext()));
  // Only `musttail` passes variadic arguments on. Elsewhere the back end may make a call where a jump is not safe.
  call->setTailCallKind(forwarder.isVarArg() ? CallInst::TCK_MustTail : CallInst::TCK_Tail);
  if (call->getType()->isVoidTy())
    builder.CreateRetVoid();
  else
    builder.CreateRet(call);
}

} // namespace

/// Null for success.
extern "C" char *lanepack_link(LLVMModuleRef into, LLVMModuleRef from) {
  LLVMContext &context = unwrap(into)->getContext();
  std::string errors;
  auto previous = context.getDiagnosticHandler();
  context.setDiagnosticHandler(std::make_unique<LinkErrors>(errors));
  const bool failed = Linker::linkModules(*unwrap(into), std::unique_ptr<Module>(unwrap(from)));
  context.setDiagnosticHandler(std::move(previous));
  return failed ? LLVMCreateMessage(errors.c_str()) : nullptr;
}

extern "C" void lanepack_make_position_independent(LLVMModuleRef raw) {
  Module &module = *unwrap(raw);
  if (!module.getTargetTriple().isOSBinFormatELF())
    return;
  module.setModuleFlag(Module::Min, "PIC Level", uint32_t(PICLevel::BigPIC));
  if (module.getPIELevel() != PIELevel::Default)
    module.setModuleFlag(Module::Max, "PIE Level", uint32_t(PIELevel::Default));
  for (GlobalValue &global : module.global_values())
    if (!global.isImplicitDSOLocal())
      global.setDSOLocal(false);
}

extern "C" void lanepack_allow_optimizing(LLVMValueRef raw) {
  auto *function = unwrap<Function>(raw);
  if (!function->hasOptNone())
    return;
  function->removeFnAttr(Attribute::OptimizeNone);
  function->removeFnAttr(Attribute::NoInline);
}

extern "C" LLVMValueRef lanepack_add_dispatcher(LLVMValueRef model, const char *name) {
  return wrap(add_forwarder(*unwrap<Function>(model), name));
}

/// ```llvm
/// @f.chosen = internal global ptr @f.first
/// define @f(%args...)       { tail call (load atomic @f.chosen)(%args...) }
/// define @f.first(%args...) { %best = @f.versions[@choose()]; store atomic %best, @f.chosen; tail call %best(%args...) }
/// ```
///
/// Threads that race all store the same pointer, and it publishes no data, so the accesses need no ordering.
extern "C" void lanepack_fill_dispatcher(LLVMValueRef empty, const LLVMValueRef *raw, size_t count, LLVMValueRef choose) {
  auto *dispatcher = unwrap<Function>(empty);
  Module &module = *dispatcher->getParent();
  PointerType *pointer = dispatcher->getType();
  const StringRef name = dispatcher->getName();
  const Align alignment = module.getDataLayout().getABITypeAlign(pointer);
  const auto add_variable = [&](const char *suffix, bool is_constant, Constant *value) {
    return new GlobalVariable(module, value->getType(), is_constant, GlobalValue::InternalLinkage, value,
                              name + suffix);
  };
  const auto versions = map_to_vector(ArrayRef(raw, count), [](LLVMValueRef each) { return unwrap<Constant>(each); });
  Function *first = add_forwarder(*dispatcher, name + ".first");
  GlobalVariable *table = add_variable(".versions", true, ConstantArray::get(ArrayType::get(pointer, count), versions));
  GlobalVariable *chosen = add_variable(".chosen", false, first);

  IRBuilder<> builder(&dispatcher->getEntryBlock());
  LoadInst *known = builder.CreateAlignedLoad(pointer, chosen, alignment);
  known->setAtomic(AtomicOrdering::Monotonic);
  forward_to(builder, known);

  builder.SetInsertPoint(&first->getEntryBlock());
  Value *index = builder.CreateCall(unwrap<Function>(choose));
  Value *best = builder.CreateLoad(pointer, builder.CreateGEP(pointer, table, index));
  builder.CreateAlignedStore(best, chosen, alignment)->setAtomic(AtomicOrdering::Monotonic);
  forward_to(builder, best);
}

extern "C" char *lanepack_describe_passing(LLVMTargetMachineRef machine, LLVMValueRef signature, LLVMValueRef cpu_of) {
  const Function &host = *unwrap<Function>(cpu_of);
  const auto *call = dyn_cast<CallBase>(unwrap(signature));
  const auto *function = dyn_cast<Function>(unwrap(signature));
  const FunctionType *type = call ? call->getFunctionType() : function->getFunctionType();
  const AttributeList attributes = call ? call->getAttributes() : function->getAttributes();
  const CallingConv::ID convention = call ? call->getCallingConv() : function->getCallingConv();
  const TargetLowering &lowering = *reinterpret_cast<TargetMachine *>(machine)->getSubtargetImpl(host)->getTargetLowering();

  std::string text;
  raw_string_ostream out(text);
  const auto describe = [&](Type *whole) {
    SmallVector<EVT> parts;
    ComputeValueVTs(lowering, host.getDataLayout(), whole, parts);
    for (const EVT part : parts)
      out << lowering.getNumRegistersForCallingConv(host.getContext(), convention, part) << 'x'
          << lowering.getRegisterTypeForCallingConv(host.getContext(), convention, part) << ' ';
  };
  describe(type->getReturnType());
  for (unsigned index = 0; index < (call ? call->arg_size() : type->getNumParams()); ++index) {
    out << ", ";
    describe(call ? call->getArgOperand(index)->getType() : type->getParamType(index));
    if (Type *copied = attributes.getParamByValType(index))
      out << "byval " << host.getDataLayout().getTypeAllocSize(copied);
  }
  return LLVMCreateMessage(text.c_str());
}

extern "C" LLVMMemoryBufferRef lanepack_write_archive(const char *triple, const char *name, const char *object,
                                                      size_t length, char **error) {
  const NewArchiveMember member(MemoryBufferRef(StringRef(object, length), name));
  auto file = writeArchiveToBuffer(member, SymtabWritingMode::NormalSymtab,
                                   object::Archive::getDefaultKindForTriple(Triple(triple)), /*Deterministic=*/true,
                                   /*Thin=*/false);
  if (file)
    return wrap(file->release());
  *error = LLVMCreateMessage(toString(file.takeError()).c_str());
  return nullptr;
}

extern "C" char *lanepack_source_name(const char *raw) {
  const std::string symbol = GlobalValue::dropLLVMManglingEscape(raw).str();
  std::string name;
  const bool is_mangled = nonMicrosoftDemangle(symbol, name, /*CanHaveLeadingDot=*/false, /*ParseParams=*/false);
  return LLVMCreateMessage((is_mangled ? name : demangle(symbol)).c_str());
}

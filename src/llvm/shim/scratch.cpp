// Copies of instructions in a module of their own, and the length of their machine code. The Rust side is scratch.rs.

#include "subtarget.h"

#include <llvm-c/Core.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/CGPassBuilderOption.h>
#include <llvm/Target/TargetLoweringObjectFile.h>

using namespace llvm;

/// See edit.cpp.
extern "C" bool lanepack_are_in_other_objects(LLVMValueRef one, LLVMValueRef other);

/// A code generator that compiles as `llc -O2` does, short of printing. Its passes take longer to set up than to run on
/// a small function, so they are kept.
struct Generator {
  std::unique_ptr<TargetMachine> machine;
  legacy::PassManager passes;
  MCContext *symbols = nullptr;
  /// The machine instructions of the last module.
  size_t length = 0;
};

namespace {
/// The last pass. The machine code is freed as soon as the passes end.
struct CountInstructions : ModulePass {
  static inline char id;
  size_t &length;
  MachineModuleInfo &code;
  CountInstructions(size_t &length, MachineModuleInfo &code) : ModulePass(id), length(length), code(code) {}

  StringRef getPassName() const override { return "Count machine instructions"; }

  bool runOnModule(Module &module) override {
    length = 0;
    for (const Function &function : module)
      if (const MachineFunction *compiled = code.getMachineFunction(function)) {
        for (const MachineBasicBlock &block : *compiled)
          length += count_if(block, [](const MachineInstr &found) { return !found.isMetaInstruction(); });
        code.deleteMachineFunctionFor(const_cast<Function &>(function));
      }
    return false;
  }
};
} // namespace

/// Null for a triple with no back end, or if the host's options cut the code generator short or choose GlobalISel.
extern "C" Generator *lanepack_create_generator(LLVMModuleRef module) {
  const Triple triple(Triple::normalize(unwrap(module)->getTargetTriple().str()));
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  auto generator = std::make_unique<Generator>();
  generator->machine.reset(target ? target->createTargetMachine(triple, "", "", TargetOptions(), Reloc::PIC_) : nullptr);
  if (!generator->machine || TargetPassConfig::hasLimitedCodeGenPipeline())
    return nullptr;

  legacy::PassManager &passes = generator->passes;
  passes.add(new TargetLibraryInfoWrapperPass(triple));
  auto *code = new MachineModuleInfoWrapperPass(generator->machine.get());
  TargetPassConfig *pipeline = generator->machine->createPassConfig(passes);
  pipeline->setDisableVerify(true);
  passes.add(pipeline);
  passes.add(code);
  // GlobalISel ends the process for a type that it cannot legalize.
  if (getCGPassBuilderOption().EnableGlobalISelOption.value_or(false) || pipeline->addISelPasses())
    return nullptr;
  pipeline->addMachinePasses();
  pipeline->setInitialized();
  generator->symbols = &code->getMMI().getContext();
  passes.add(new CountInstructions(generator->length, code->getMMI()));
  return generator.release();
}

extern "C" void lanepack_dispose_generator(Generator *generator) { delete generator; }

/// Whether an operand means the same in any module.
static bool is_literal(const Value *value) {
  const auto *vector = dyn_cast<ConstantVector>(value);
  return isa<ConstantData>(value) || (vector && all_of(vector->operand_values(), IsaPred<ConstantData>));
}

/// The values that some instructions take from elsewhere. Arguments come first, so that they keep their registers.
static SmallVector<Value *> inputs_of(const SetVector<Instruction *> &members) {
  SetVector<Value *> found;
  for (Instruction *member : members)
    for (Value *operand : isa<CallInst>(member) ? cast<CallInst>(member)->data_ops() : member->operands())
      if (!is_literal(operand) && !members.contains(dyn_cast<Instruction>(operand)))
        found.insert(operand);
  const auto rank = [](const Value *input) { return isa<Argument>(input) ? cast<Argument>(input)->getArgNo() : ~0U; };
  SmallVector<Value *> inputs(found.getArrayRef());
  stable_sort(inputs, [&](const Value *left, const Value *right) { return rank(left) < rank(right); });
  return inputs;
}

/// Whether every back end can pass a value to a function and back. Some end the process for types that they cannot.
static bool is_passable(const Value *value) {
  const Type *type = value->getType();
  if (isa<FixedVectorType>(type))
    return type->isIntOrIntVectorTy() && is_contained({8U, 16U, 32U, 64U}, type->getScalarSizeInBits());
  return type->isPointerTy() ? type->getPointerAddressSpace() == 0
                             : type->isIntegerTy() && type->getIntegerBitWidth() <= 128;
}

/// Gives `copy` the attributes that choose instructions. Others, such as `interrupt`, have rules for the signature.
static void copy_choice_of_instructions(const Function &source, Function &copy, const TargetMachine &machine) {
  constexpr StringRef KEYS[] = {"target-cpu",     "tune-cpu",           "target-features",
                                "use-soft-float", "prefer-vector-width", "min-legal-vector-width"};
  copy_known_attributes(source, copy, machine);
  for (const Attribute &attribute : source.getAttributes().getFnAttrs())
    if (attribute.isStringAttribute() && !is_contained(KEYS, attribute.getKindAsString()))
      copy.removeFnAttr(attribute.getKindAsString());
  for (const auto kind :
       {Attribute::NoImplicitFloat, Attribute::OptimizeForSize, Attribute::MinSize, Attribute::VScaleRange})
    if (source.hasFnAttribute(kind))
      copy.addFnAttr(source.getFnAttribute(kind));
  copy.setDoesNotThrow();
}

/// The text of a module whose one function does what some instructions do. It takes their inputs, and returns the
/// results that others use. They come in order, and none is a phi or calls anything but an intrinsic. Null if one of
/// those values cannot be passed.
extern "C" char *lanepack_outline(const Generator &generator, LLVMValueRef *raw, size_t count) {
  const TargetMachine *machine = generator.machine.get();
  SetVector<Instruction *> members;
  for (const LLVMValueRef member : ArrayRef(raw, count))
    members.insert(unwrap<Instruction>(member));
  const Function &source = *members.front()->getFunction();
  const SmallVector<Value *> inputs = inputs_of(members);
  const auto is_member = [&](User *user) { return members.contains(cast<Instruction>(user)); };
  // A scalar's load is here only to be folded, and drafts of the same instructions use it too.
  const auto outputs = filter_to_vector(members, [&](Instruction *member) {
    return !all_of(member->users(), is_member) && !(isa<LoadInst>(member) && member->getType()->isIntegerTy());
  });
  if (!all_of(inputs, is_passable) || !all_of(outputs, is_passable))
    return nullptr;

  LLVMContext &context = source.getContext();
  Module module("", context);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  const auto type_of = [](const Value *value) { return value->getType(); };
  Type *result = outputs.empty() ? Type::getVoidTy(context) : StructType::get(context, map_to_vector(outputs, type_of));
  Function &copy = *Function::Create(FunctionType::get(result, map_to_vector(inputs, type_of), false),
                                     GlobalValue::ExternalLinkage, "outline", module);
  copy_choice_of_instructions(source, copy, *machine);

  DenseMap<Value *, Value *> copies;
  for (auto [input, parameter] : zip(inputs, copy.args())) {
    copies[input] = &parameter;
    const auto is_apart = [input = input](Value *other) {
      return other == input || !other->getType()->isPointerTy() || lanepack_are_in_other_objects(wrap(input), wrap(other));
    };
    if (input->getType()->isPointerTy() && all_of(inputs, is_apart))
      parameter.addAttr(Attribute::NoAlias);
  }
  IRBuilder<> builder(BasicBlock::Create(context, "", &copy));
  for (Instruction *member : members) {
    Instruction *clone = builder.Insert(member->clone());
    copies[member] = clone;
    clone->setDebugLoc(DebugLoc());
    // The context keeps a map of assignments, which only this call updates.
    clone->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    clone->eraseMetadataIf([](unsigned, MDNode *) { return true; });
    for (Use &operand : clone->operands())
      operand.set(copies.lookup_or(operand.get(), operand.get()));
    if (auto *call = dyn_cast<CallInst>(clone))
      call->setCalledFunction(module.getOrInsertFunction(call->getCalledFunction()->getName(), call->getFunctionType()));
  }
  Value *results = outputs.empty() ? nullptr : PoisonValue::get(result);
  for (const auto [index, output] : enumerate(outputs))
    results = builder.CreateInsertValue(results, copies[output], index);
  builder.Insert(ReturnInst::Create(context, results));
  return LLVMPrintModuleToString(wrap(&module));
}

/// The number of machine instructions that a module compiles to, or 0 after an error.
extern "C" size_t lanepack_machine_length(Generator &generator, LLVMModuleRef raw) {
  Module &module = *unwrap(raw);
  bool failed = false;
  module.getContext().setDiagnosticHandlerCallBack(
      [](const DiagnosticInfo *info, void *failed) { *static_cast<bool *>(failed) |= info->getSeverity() == DS_Error; },
      &failed);
  // `-opt-bisect-limit` counts the host's passes alone.
  static OptPassGate open_gate;
  module.getContext().setOptPassGate(open_gate);
  // The printer would do this, and instruction selection may name symbols.
  generator.machine->getObjFileLowering()->Initialize(*generator.symbols, *generator.machine);
  generator.passes.run(module);
  module.getContext().setDiagnosticHandlerCallBack(nullptr);
  return failed ? 0 : generator.length;
}

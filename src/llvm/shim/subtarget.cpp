// What LLVM's own subtarget says about a function, which the C API does not expose. The Rust side is subtarget.rs.

#include "subtarget.h"

#include <llvm-c/Core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

/// Rust frees both strings.
struct SubtargetAnswer {
  char *architecture;
  char *features;
  uint32_t word_bits;
  uint32_t vector_bits;
};

/// A list of features without those that LLVM does not know, and would print a warning for.
static std::string known_features(StringRef list, const MCSubtargetInfo &generic) {
  const auto is_known = [&](StringRef flag) {
    return any_of(generic.getAllProcessorFeatures(),
                  [&](const SubtargetFeatureKV &feature) { return flag.substr(1) == feature.Key; });
  };
  SmallVector<StringRef> known;
  copy_if(split(list, ','), std::back_inserter(known), is_known);
  return join(known, ",");
}

static std::string enabled_features(const MCSubtargetInfo &subtarget) {
  std::string enabled;
  for (const SubtargetFeatureKV &feature : subtarget.getEnabledProcessorFeatures())
    enabled.append(feature.Key).push_back(' ');
  return enabled;
}

extern "C" char *lanepack_enabled_features(const char *triple, const char *cpu, const char *features) {
  std::string error;
  const Triple parsed(Triple::normalize(triple));
  const Target *target = TargetRegistry::lookupTarget(parsed, error);
  const std::unique_ptr<MCSubtargetInfo> generic(target ? target->createMCSubtargetInfo(parsed, "", "") : nullptr);
  if (!generic)
    return LLVMCreateMessage("");
  const std::unique_ptr<MCSubtargetInfo> named(target->createMCSubtargetInfo(
      parsed, generic->isCPUStringValid(cpu) ? cpu : "", known_features(features, *generic)));
  return LLVMCreateMessage(enabled_features(*named).c_str());
}

/// Whether the function names a CPU of another word size than its triple's, for which LLVM ends the process.
static bool has_foreign_cpu(const Function &probe, const Target &target, const Triple &triple) {
  const StringRef cpu = probe.getFnAttribute("target-cpu").getValueAsString();
  if (cpu.empty() || !(triple.isX86_64() || triple.isRISCV() || triple.isLoongArch()))
    return false;
  const std::unique_ptr<MCSubtargetInfo> named(target.createMCSubtargetInfo(triple, cpu, ""));
  return named->checkFeatures("+64bit") != triple.isArch64Bit();
}

void copy_known_attributes(const Function &function, Function &probe, const TargetMachine &machine) {
  const MCSubtargetInfo &generic = *machine.getMCSubtargetInfo();
  for (const Attribute &attribute : function.getAttributes().getFnAttrs()) {
    if (!attribute.isStringAttribute())
      continue;
    const StringRef key = attribute.getKindAsString(), value = attribute.getValueAsString();
    if (key == "target-features") {
      probe.addFnAttr(key, known_features(value, generic));
    } else if ((key != "target-cpu" && key != "tune-cpu") || generic.isCPUStringValid(value)) {
      probe.addFnAttr(key, value);
    }
  }
  if (has_foreign_cpu(probe, machine.getTarget(), machine.getTargetTriple()))
    probe.removeFnAttr("target-cpu");
}

/// The size of the widest legal vector of bytes, or 0.
static uint32_t widest_legal_vector(const TargetLowering &lowering) {
  for (const uint32_t bits : {512, 256, 128})
    if (lowering.isTypeLegal(MVT::getVectorVT(MVT::i8, bits / 8)))
      return bits;
  return 0;
}

/// A plugin cannot reach its host's `TargetMachine`, so this makes another, and asks it about a copy of the function's
/// attributes.
extern "C" void lanepack_ask_subtarget(LLVMValueRef value, SubtargetAnswer &answer) {
  const Function &function = *unwrap<Function>(value);
  const Triple triple(Triple::normalize(function.getParent()->getTargetTriple().str()));
  std::string error, features;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  const std::unique_ptr<TargetMachine> machine(
      target ? target->createTargetMachine(triple, "", "", TargetOptions(), std::nullopt) : nullptr);

  answer.word_bits = triple.isArch32Bit() || triple.isArch16Bit() ? 32 : 64;
  answer.vector_bits = 0;
  if (machine) {
    // What is wrong with the attributes is for the real back end to report.
    LLVMContext context;
    context.setDiagnosticHandlerCallBack([](const DiagnosticInfo *, void *) {});
    Module module("probe", context);
    module.setTargetTriple(triple);
    module.setDataLayout(machine->createDataLayout());
    Function &probe = *Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                                        GlobalValue::ExternalLinkage, "probe", module);
    copy_known_attributes(function, probe, *machine);

    if (const TargetSubtargetInfo *subtarget = machine->getSubtargetImpl(probe)) {
      features = enabled_features(*subtarget);
      // NVPTX has one subtarget for each machine, and reads no function's attributes.
      if (triple.isNVPTX()) {
        const auto named = [&](StringRef key) { return probe.getFnAttribute(key).getValueAsString(); };
        features = enabled_features(*std::unique_ptr<MCSubtargetInfo>(
            target->createMCSubtargetInfo(triple, named("target-cpu"), named("target-features"))));
      }
      if (function.hasFnAttribute(Attribute::StrictFP))
        features += "strictfp";
      if (const TargetLowering *lowering = subtarget->getTargetLowering()) {
        answer.word_bits = lowering->isTypeLegal(MVT::i64) ? 64 : 32;
        // In SME's streaming mode the types stay legal, and only the cost model tells that NEON is off.
        const TargetTransformInfo costs = machine->getTargetTransformInfo(probe);
        if (costs.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector).isNonZero() &&
            !function.hasFnAttribute(Attribute::NoImplicitFloat))
          answer.vector_bits = widest_legal_vector(*lowering);
      }
    }
  }
  const StringRef prefix = Triple::getArchTypePrefix(triple.getArch());
  const StringRef architecture = prefix.empty() ? Triple::getArchTypeName(triple.getArch()) : prefix;
  answer.architecture = LLVMCreateMessage(architecture.str().c_str());
  answer.features = LLVMCreateMessage(features.c_str());
}

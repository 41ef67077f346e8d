// What LLVM knows about triples and the names of CPUs and features. The Rust side is machine.rs.

#include <llvm-c/Core.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

using namespace llvm;

extern "C" void lanepack_register_targets() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
}

/// Null for an architecture that LLVM does not know.
extern "C" char *lanepack_data_layout(const char *triple) {
  const Triple parsed(Triple::normalize(triple));
  return parsed.getArch() == Triple::UnknownArch ? nullptr : LLVMCreateMessage(parsed.computeDataLayout().c_str());
}

extern "C" bool lanepack_same_architecture(const char *one, const char *other) {
  return Triple(Triple::normalize(one)).getArch() == Triple(Triple::normalize(other)).getArch();
}

/// Null for a triple with no back end.
static std::unique_ptr<MCSubtargetInfo> generic_subtarget(const char *triple) {
  std::string error;
  const Triple parsed(Triple::normalize(triple));
  const Target *target = TargetRegistry::lookupTarget(parsed, error);
  return std::unique_ptr<MCSubtargetInfo>(target ? target->createMCSubtargetInfo(parsed, "", "") : nullptr);
}

extern "C" bool lanepack_knows_cpu(const char *triple, const char *cpu) {
  const auto info = generic_subtarget(triple);
  return info && info->isCPUStringValid(cpu);
}

extern "C" bool lanepack_knows_feature(const char *triple, const char *name) {
  const auto info = generic_subtarget(triple);
  const auto matches = [&](const SubtargetFeatureKV &feature) { return StringRef(name) == feature.Key; };
  return info && any_of(info->getAllProcessorFeatures(), matches);
}

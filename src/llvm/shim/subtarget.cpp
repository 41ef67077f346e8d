// CPU features, which LLVM's C API does not expose. The Rust side is subtarget.rs.

#include <llvm-c/Core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>

using namespace llvm;

extern "C" char *lanepack_enabled_features(const char *triple, const char *cpu, const char *features) {
  std::string error, enabled;
  const Triple parsed(Triple::normalize(triple));
  const Target *target = TargetRegistry::lookupTarget(parsed, error);
  if (!target)
    return LLVMCreateMessage("");

  // LLVM prints a warning for each name that it does not know, so those are dropped first.
  const std::unique_ptr<MCSubtargetInfo> generic(target->createMCSubtargetInfo(parsed, "", ""));
  if (!generic)
    return LLVMCreateMessage("");
  SmallVector<StringRef> known;
  for (StringRef flag : split(features, ',')) {
    const auto names = [&](const SubtargetFeatureKV &feature) { return flag.substr(1) == feature.Key; };
    if (any_of(generic->getAllProcessorFeatures(), names))
      known.push_back(flag);
  }
  const std::unique_ptr<MCSubtargetInfo> info(
      target->createMCSubtargetInfo(parsed, generic->isCPUStringValid(cpu) ? cpu : "", join(known, ",")));

  for (const SubtargetFeatureKV &feature : info->getEnabledProcessorFeatures())
    enabled.append(feature.Key).push_back(' ');
  return LLVMCreateMessage(enabled.c_str());
}

// Optimization remarks and errors. The Rust side is remark.rs.

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/LLVMContext.h>

using namespace llvm;

static constexpr char pass_name[] = "lanepack";

extern "C" bool lanepack_remarks_wanted(LLVMContextRef raw) {
  LLVMContext &context = *unwrap(raw);
  return context.getLLVMRemarkStreamer() || context.getDiagHandlerPtr()->isAnyRemarkEnabled(pass_name);
}

/// Every host prints this kind as a plain error. rustc drops the generic kind unseen.
extern "C" void lanepack_emit_error(LLVMContextRef context, const char *message) {
  unwrap(context)->diagnose(DiagnosticInfoInlineAsm(/*LocCookie=*/0, message));
}

/// `parts` holds `count` pairs of a key and its text. `place` may be null.
extern "C" void lanepack_remark(LLVMValueRef raw, LLVMMetadataRef place, bool missed, const char *name,
                                const char *const *parts, size_t count) {
  Function &function = *unwrap<Function>(raw);
  const DiagnosticLocation location =
      place ? DiagnosticLocation(DebugLoc(unwrap<DILocation>(place))) : DiagnosticLocation(function.getSubprogram());
  const auto emit = [&](auto remark) {
    for (size_t part = 0; part < count; ++part)
      remark << DiagnosticInfoOptimizationBase::Argument(parts[2 * part], parts[2 * part + 1]);
    function.getContext().diagnose(remark);
  };
  if (missed)
    emit(OptimizationRemarkMissed(pass_name, name, location, &function.getEntryBlock()));
  else
    emit(OptimizationRemark(pass_name, name, location, &function.getEntryBlock()));
}

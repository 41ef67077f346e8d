// What the code generator says while it runs. The Rust side is codegen.rs.

#include <llvm-c/TargetMachine.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace {

/// Hears the assembly printer's count of each function's instructions, and errors, on which LLVM would otherwise exit.
struct Listener : DiagnosticHandler {
  void *state;
  void (*on_count)(void *state, LLVMValueRef function, size_t instructions);
  void (*on_error)(void *state, const char *message);
  std::unique_ptr<DiagnosticHandler> previous;

  bool isAnalysisRemarkEnabled(StringRef pass) const override { return pass == "asm-printer"; }
  bool isAnyRemarkEnabled() const override { return true; }

  bool handleDiagnostics(const DiagnosticInfo &info) override {
    if (info.getSeverity() == DS_Error) {
      std::string message;
      raw_string_ostream stream(message);
      DiagnosticPrinterRawOStream printer(stream);
      info.print(printer);
      on_error(state, message.c_str());
    } else if (info.getKind() == DK_MachineOptimizationRemarkAnalysis) {
      const auto *remark = static_cast<const DiagnosticInfoOptimizationBase *>(&info);
      for (const auto &argument : remark->getArgs())
        if (size_t count; argument.Key == "NumInstructions" && !StringRef(argument.Val).getAsInteger(10, count))
          on_count(state, wrap(&remark->getFunction()), count);
    }
    return true;
  }
};

} // namespace

/// LLVM's default is `.ctors`, which lld and today's C libraries do not run.
extern "C" void lanepack_use_init_array(LLVMTargetMachineRef machine) {
  reinterpret_cast<TargetMachine *>(machine)->Options.UseInitArray = true;
}

extern "C" void lanepack_start_listening(LLVMContextRef context, void *state, decltype(Listener::on_count) on_count,
                                         decltype(Listener::on_error) on_error) {
  auto listener = std::make_unique<Listener>();
  listener->state = state;
  listener->on_count = on_count;
  listener->on_error = on_error;
  listener->previous = unwrap(context)->getDiagnosticHandler();
  unwrap(context)->setDiagnosticHandler(std::move(listener));
}

extern "C" void lanepack_stop_listening(LLVMContextRef context) {
  const auto listener = unwrap(context)->getDiagnosticHandler();
  unwrap(context)->setDiagnosticHandler(std::move(static_cast<Listener &>(*listener).previous));
}

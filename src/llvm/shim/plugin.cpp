// The pass's place in LLVM's pass manager. The Rust side is ../../plugin.rs.

#include <llvm-c/Core.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>

using namespace llvm;

/// False after a bug in the pass.
using Run = bool (*)(LLVMModuleRef module, const char *flag, const char *parameters, bool *changed);

namespace {

cl::opt<std::string> flag("lanepack-options", cl::value_desc("list"),
                          cl::desc("Options of the lanepack pass: force-pack, scalars, no-scalars"));

struct LanepackPass : PassInfoMixin<LanepackPass> {
  Run lower;
  std::string parameters;

  explicit LanepackPass(Run lower, StringRef parameters = "") : lower(lower), parameters(parameters) {}

  static StringRef name() { return "lanepack"; }

  /// Stock code generation gets some narrow vectors wrong, so `optnone` and bisection do not skip the pass.
  static bool isRequired() { return true; }

  void printPipeline(raw_ostream &out, function_ref<StringRef(StringRef)>) {
    out << name();
    if (!parameters.empty())
      out << '<' << parameters << '>';
  }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    bool changed = false;
    // A module that is half rewritten must not reach the next pass.
    if (!lower(wrap(&module), flag.c_str(), parameters.c_str(), &changed))
      report_fatal_error("internal error in lanepack; please report it there, with the input",
                         /*gen_crash_diag=*/false);
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

/// What stands between the angle brackets, if `text` names this pass.
std::optional<StringRef> parameters_of(StringRef text) {
  const bool named = text.consume_front("lanepack") || text.consume_front("nybbler");
  if (named && (text.empty() || (text.consume_front("<") && text.consume_back(">"))))
    return text;
  return std::nullopt;
}

} // namespace

extern "C" void lanepack_register_passes(PassBuilder &builder, Run lower) {
  if (PassInstrumentationCallbacks *callbacks = builder.getPassInstrumentationCallbacks())
    callbacks->addClassToPassName(LanepackPass::name(), "lanepack");
  builder.registerPipelineParsingCallback(
      [=](StringRef text, ModulePassManager &passes, ArrayRef<PassBuilder::PipelineElement> inner) {
        const auto parameters = parameters_of(text);
        if (!parameters || !inner.empty())
          return false;
        passes.addPass(LanepackPass(lower, *parameters));
        return true;
      });
  // This runs before an LTO link too. Waiting for the link would silently do nothing, as clang does not hand its
  // plugins to the linker.
  builder.registerOptimizerLastEPCallback(
      [=](ModulePassManager &passes, OptimizationLevel, ThinOrFullLTOPhase) { passes.addPass(LanepackPass(lower)); });
  builder.registerFullLinkTimeOptimizationLastEPCallback(
      [=](ModulePassManager &passes, OptimizationLevel) { passes.addPass(LanepackPass(lower)); });
}

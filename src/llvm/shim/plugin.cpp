// The pass's place in LLVM's pass manager. The Rust side is ../../plugin.rs.

#include <llvm-c/Core.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>

using namespace llvm;

/// What a run of the pass changed.
struct Changes {
  bool any = false;
  std::vector<Function *> lowered;
};

extern "C" void lanepack_note_changes(Changes &changes, const LLVMValueRef *lowered, size_t count) {
  changes.any = true;
  transform(ArrayRef(lowered, count), std::back_inserter(changes.lowered),
            [](LLVMValueRef function) { return unwrap<Function>(function); });
}

/// False after a bug in the pass.
using Run = bool (*)(LLVMModuleRef module, const char *flag, const char *parameters, Changes &changes);

namespace {

cl::opt<std::string> flag("lanepack-options", cl::value_desc("list"),
                          cl::desc("Options of the lanepack pass: force-pack, scalars, no-scalars"));

struct LanepackPass : PassInfoMixin<LanepackPass> {
  Run lower;
  std::string parameters;
  /// Passes for just the functions that were lowered.
  FunctionPassManager afterwards;

  explicit LanepackPass(Run lower, StringRef parameters = "") : lower(lower), parameters(parameters) {}

  static StringRef name() { return "lanepack"; }

  /// Stock code generation gets some narrow vectors wrong, so `optnone` and bisection do not skip the pass.
  static bool isRequired() { return true; }

  void printPipeline(raw_ostream &out, function_ref<StringRef(StringRef)>) {
    out << name();
    if (!parameters.empty())
      out << '<' << parameters << '>';
  }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &module_analyses) {
    Changes changes;
    // A module that is half rewritten must not reach the next pass.
    if (!lower(wrap(&module), flag.c_str(), parameters.c_str(), changes))
      report_fatal_error("internal error in lanepack; please report it there, with the input",
                         /*gen_crash_diag=*/false);
    if (!changes.any)
      return PreservedAnalyses::all();

    auto &analyses = module_analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
    analyses.clear();
    for (Function *function : changes.lowered)
      afterwards.run(*function, analyses);
    return PreservedAnalyses::none();
  }
};

/// The pass as it ends a default pipeline. LLVM's unroller has run by then, and passed over loops that were only long
/// because they were narrow, so it gets a second turn. Before an LTO link, the link gives it one.
LanepackPass ending_pipeline(Run lower, OptimizationLevel level, bool links_later) {
  LanepackPass pass(lower);
  if (level.getSpeedupLevel() >= 2 && !level.isOptimizingForSize() && !links_later)
    pass.afterwards.addPass(LoopUnrollPass(LoopUnrollOptions(level.getSpeedupLevel())));
  return pass;
}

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
  builder.registerOptimizerLastEPCallback([=](ModulePassManager &passes, OptimizationLevel level,
                                              ThinOrFullLTOPhase phase) {
    const bool links_later = phase == ThinOrFullLTOPhase::ThinLTOPreLink || phase == ThinOrFullLTOPhase::FullLTOPreLink;
    passes.addPass(ending_pipeline(lower, level, links_later));
  });
  builder.registerFullLinkTimeOptimizationLastEPCallback([=](ModulePassManager &passes, OptimizationLevel level) {
    passes.addPass(ending_pipeline(lower, level, /*links_later=*/false));
  });
}

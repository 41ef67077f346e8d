// lanepack's places in LLVM's pipelines, and LLVM's passes as lanepack runs them. The Rust side is pipeline.rs.

#include "guard.h"
#include "passes.h"

#include <llvm-c/Core.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

enum class Point : uint8_t { Start, Peephole, BeforeVectorizers, End };
enum class Outcome : uint8_t { Unchanged, Changed, Failed };

/// Where a pipeline has come to.
struct Visit {
  Point point;
  bool unrolls;
  LLVMModuleRef module;
  LLVMValueRef function;
  const char *flag;
  const char *parameters;
};

/// The Rust code that a pipeline calls at each point.
struct Hook {
  void *state;
  Outcome (*run)(void *state, const Visit &visit);

  PreservedAnalyses operator()(const Visit &visit) const {
    const Outcome outcome = run(state, visit);
    // A module that is half rewritten must not reach the next pass.
    if (outcome == Outcome::Failed)
      report_fatal_error("internal error in lanepack; please report it there, with the input",
                         /*gen_crash_diag=*/false);
    return outcome == Outcome::Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

namespace {

cl::opt<std::string> flag("lanepack-options", cl::value_desc("list"),
                          cl::desc("Options of the lanepack pass: force-pack, scalars, no-scalars, no-unroll"));

/// A pass on a module. Stock code generation gets some narrow vectors wrong, so `optnone` and bisection do not skip it.
template <Point point> struct ModuleStage : PassInfoMixin<ModuleStage<point>> {
  Hook hook;
  std::string parameters;
  bool unrolls;

  explicit ModuleStage(Hook hook, StringRef parameters = "", bool unrolls = true)
      : hook(hook), parameters(parameters), unrolls(unrolls) {}

  static StringRef name() { return point == Point::Start ? "lanepack-start" : "lanepack"; }
  static bool isRequired() { return true; }

  void printPipeline(raw_ostream &out, function_ref<StringRef(StringRef)>) {
    out << name();
    if (!parameters.empty())
      out << '<' << parameters << '>';
  }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    return hook({point, unrolls, wrap(&module), nullptr, flag.c_str(), parameters.c_str()});
  }
};

/// A pass on a function, which only makes code faster.
template <Point point> struct FunctionStage : PassInfoMixin<FunctionStage<point>> {
  Hook hook;

  explicit FunctionStage(Hook hook) : hook(hook) {}

  static StringRef name() { return point == Point::Peephole ? "lanepack-hold-loops" : "lanepack-vectorize"; }

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    return hook({point, false, wrap(function.getParent()), wrap(&function), "", ""});
  }
};

using Start = ModuleStage<Point::Start>;
using HoldLoops = FunctionStage<Point::Peephole>;
using Vectorize = FunctionStage<Point::BeforeVectorizers>;
using Lower = ModuleStage<Point::End>;

/// Before an LTO link nothing is unrolled, as the link runs the unroller itself.
Lower ending_pipeline(Hook hook, OptimizationLevel level, bool links_later) {
  return Lower(hook, "", level.getSpeedupLevel() >= 2 && !level.isOptimizingForSize() && !links_later);
}

/// What stands between the angle brackets, if `text` names the lowering.
std::optional<StringRef> parameters_of(StringRef text) {
  const bool named = text.consume_front("lanepack") || text.consume_front("nybbler");
  if (named && (text.empty() || (text.consume_front("<") && text.consume_back(">"))))
    return text;
  return std::nullopt;
}

template <typename Stage, typename Passes> void register_name(PassBuilder &builder, Hook hook) {
  if (PassInstrumentationCallbacks *callbacks = builder.getPassInstrumentationCallbacks())
    callbacks->addClassToPassName(Stage::name(), Stage::name());
  builder.registerPipelineParsingCallback(
      [=](StringRef text, Passes &passes, ArrayRef<PassBuilder::PipelineElement> inner) {
        const bool named = text == Stage::name() && inner.empty();
        if (named)
          passes.addPass(Stage(hook));
        return named;
      });
}

/// Null for a triple with no back end. Each function's attributes choose its CPU.
std::unique_ptr<TargetMachine> machine_for(const Module &module) {
  std::string error;
  const Triple &triple = module.getTargetTriple();
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  return std::unique_ptr<TargetMachine>(target ? target->createTargetMachine(triple, "", "", {}, {}) : nullptr);
}

} // namespace

extern "C" void lanepack_register_passes(PassBuilder &builder, Hook hook) {
  guard_odd_lanes(builder);
  register_name<Start, ModulePassManager>(builder, hook);
  register_name<HoldLoops, FunctionPassManager>(builder, hook);
  register_name<Vectorize, FunctionPassManager>(builder, hook);
  register_name<Lower, ModulePassManager>(builder, hook);
  builder.registerPipelineParsingCallback(
      [=](StringRef text, ModulePassManager &passes, ArrayRef<PassBuilder::PipelineElement> inner) {
        const auto parameters = parameters_of(text);
        if (!parameters || !inner.empty())
          return false;
        passes.addPass(Lower(hook, *parameters));
        return true;
      });

  builder.registerPipelineStartEPCallback(
      [=](ModulePassManager &passes, OptimizationLevel) { passes.addPass(Start(hook)); });
  // A link's pipelines have no start, and their bitcode may have been made without the plugin.
  builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [=](ModulePassManager &passes, OptimizationLevel) { passes.addPass(Start(hook)); });
  builder.registerPipelineEarlySimplificationEPCallback(
      [=](ModulePassManager &passes, OptimizationLevel, ThinOrFullLTOPhase phase) {
        if (phase == ThinOrFullLTOPhase::ThinLTOPostLink)
          passes.addPass(Start(hook));
      });
  builder.registerPeepholeEPCallback(
      [=](FunctionPassManager &passes, OptimizationLevel) { passes.addPass(HoldLoops(hook)); });
  builder.registerVectorizerStartEPCallback([=](FunctionPassManager &passes, OptimizationLevel level) {
    if (level != OptimizationLevel::O0)
      passes.addPass(Vectorize(hook));
  });
  // This runs before an LTO link too. Waiting for the link would silently do nothing, as clang does not hand its
  // plugins to the linker.
  builder.registerOptimizerLastEPCallback([=](ModulePassManager &passes, OptimizationLevel level,
                                              ThinOrFullLTOPhase phase) {
    const bool links_later = phase == ThinOrFullLTOPhase::ThinLTOPreLink || phase == ThinOrFullLTOPhase::FullLTOPreLink;
    passes.addPass(ending_pipeline(hook, level, links_later));
  });
  builder.registerFullLinkTimeOptimizationLastEPCallback([=](ModulePassManager &passes, OptimizationLevel level) {
    passes.addPass(ending_pipeline(hook, level, /*links_later=*/false));
  });
}

extern "C" void lanepack_optimize(LLVMModuleRef module, Hook hook) {
  PipelineTuningOptions as_clang_has_them;
  as_clang_has_them.LoopInterleaving = as_clang_has_them.LoopUnrolling = true;
  as_clang_has_them.LoopVectorization = as_clang_has_them.SLPVectorization = true;
  const auto machine = machine_for(*unwrap(module));
  Managers managers(machine.get(), as_clang_has_them);
  lanepack_register_passes(managers.builder, hook);
  managers.builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2).run(*unwrap(module), managers.modules);
}

extern "C" void lanepack_run_passes(LLVMValueRef raw, const char *pipeline, bool needs_costs) {
  Function &function = *unwrap<Function>(raw);
  const auto machine = needs_costs ? machine_for(*function.getParent()) : nullptr;
  // A back end ends the process on a CPU that it does not know.
  const StringRef cpu = function.getFnAttribute("target-cpu").getValueAsString();
  if (needs_costs && !(machine && (cpu.empty() || machine->getMCSubtargetInfo()->isCPUStringValid(cpu))))
    return;
  Managers managers(machine.get());
  FunctionPassManager passes;
  cantFail(managers.builder.parsePassPipeline(passes, pipeline));
  passes.run(function, managers.functions);
}

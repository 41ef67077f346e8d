// LLVM's pass manager, set up for lanepack's own use.

#pragma once

#include <llvm/Passes/PassBuilder.h>

/// A pass builder and its analysis managers. They are not the host's, which may be another copy of LLVM, or absent.
struct Managers {
  llvm::PassInstrumentationCallbacks instrumentation;
  llvm::PassBuilder builder;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;

  explicit Managers(llvm::TargetMachine *machine = nullptr, llvm::PipelineTuningOptions tuning = {})
      : builder(machine, tuning, std::nullopt, &instrumentation) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(call_graph);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, call_graph, modules);
  }
};

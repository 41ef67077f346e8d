// Reading modules, with control over the data layout and the verifier. The Rust side is io.rs.

#include <llvm-c/Core.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/AutoUpgrade.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;

/// The parser derives unstated alignments from the data layout, so a missing one has to be supplied while it runs.
static auto layout_or_that_of(StringRef default_triple) {
  return [=](StringRef named, StringRef layout) -> std::optional<std::string> {
    const Triple triple(Triple::normalize(named.empty() ? default_triple : named));
    if (!layout.empty() || triple.getArch() == Triple::UnknownArch)
      return std::nullopt;
    return triple.computeDataLayout();
  };
}

/// `text` is followed by a NUL. On failure, `place` gets the line and the column, from 1, or zeros.
extern "C" LLVMModuleRef lanepack_parse_text(LLVMContextRef raw, const char *text, size_t length, const char *name,
                                             const char *default_triple, uint32_t place[2], char **error) {
  LLVMContext &context = *unwrap(raw);
  const StringRef source(text, length);
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(source, name), SMLoc());
  auto module = std::make_unique<Module>(name, context);
  SMDiagnostic problem;
  // Upgrading debug info aborts on an invalid module, so it waits for lanepack_verify.
  if (!LLParser(source, sources, problem, module.get(), nullptr, context)
           .Run(/*UpgradeDebugInfo=*/false, layout_or_that_of(default_triple)))
    return wrap(module.release());
  place[0] = std::max(problem.getLineNo(), 0);
  place[1] = problem.getColumnNo() + 1;
  *error = LLVMCreateMessage(problem.getMessage().str().c_str());
  return nullptr;
}

extern "C" LLVMModuleRef lanepack_parse_bitcode(LLVMContextRef context, const char *bytes, size_t length,
                                                const char *name, const char *default_triple, char **error) {
  const MemoryBufferRef buffer(StringRef(bytes, length), name);
  auto module = parseBitcodeFile(buffer, *unwrap(context), ParserCallbacks(layout_or_that_of(default_triple)));
  if (module)
    return wrap(module->release());
  *error = LLVMCreateMessage(toString(module.takeError()).c_str());
  return nullptr;
}

/// Null for a valid module. With `forgive_debug_info`, bad debug info is dropped with a warning, as opt does.
extern "C" char *lanepack_verify(LLVMModuleRef raw, bool forgive_debug_info) {
  Module &module = *unwrap(raw);
  std::string problems;
  raw_string_ostream stream(problems);
  bool bad_debug_info = false;
  if (!verifyModule(module, &stream, forgive_debug_info ? &bad_debug_info : nullptr)) {
    if (forgive_debug_info && (bad_debug_info || getDebugMetadataVersionFromModule(module) != DEBUG_METADATA_VERSION))
      UpgradeDebugInfo(module);
    return nullptr;
  }
  // The verifier does not say which function it means.
  for (const Function &function : module) {
    std::string own = ("in @" + function.getName() + ": ").str();
    raw_string_ostream own_stream(own);
    if (!function.isDeclaration() && verifyFunction(function, &own_stream))
      return LLVMCreateMessage(own.c_str());
  }
  return LLVMCreateMessage(problems.c_str());
}

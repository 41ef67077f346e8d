// What LLVM's C API lacks for globals. The Rust side is global.rs.

#include <llvm-c/Core.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

using namespace llvm;

extern "C" void lanepack_erase_global(LLVMValueRef raw) {
  auto *global = unwrap<GlobalValue>(raw);
  global->removeDeadConstantUsers();
  global->eraseFromParent();
}

extern "C" void lanepack_replace_address(LLVMValueRef function, LLVMValueRef replacement, bool in_calls_too) {
  unwrap(function)->replaceUsesWithIf(unwrap(replacement), [=](Use &use) {
    const auto *call = dyn_cast<CallBase>(use.getUser());
    return in_calls_too || !call || !call->isCallee(&use);
  });
}

// See subtarget.cpp.

#pragma once

#include <llvm/IR/Function.h>
#include <llvm/Target/TargetMachine.h>

/// Gives `probe` the string attributes of `function`, less those for which LLVM would warn or end the process.
void copy_known_attributes(const llvm::Function &function, llvm::Function &probe, const llvm::TargetMachine &machine);

// See guard.cpp.

#pragma once

#include <llvm/Passes/PassBuilder.h>

/// Call this before registering the passes that need to see the bitcasts.
void guard_odd_lanes(llvm::PassBuilder &builder);

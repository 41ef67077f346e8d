// The LLVM layer and what it imports, for its doctests, which cannot reach the crate's private modules.

#[path = "../../src/lane/mod.rs"]
mod lane;
#[path = "../../src/llvm/mod.rs"]
mod llvm;
#[path = "../../src/target/mod.rs"]
mod target;

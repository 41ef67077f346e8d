// Keeps LLVM's optimizer from reinterpreting the bits of vectors whose lane width is not a power of two.
//
// Where a bitcast regroups lanes, VectorCombine and the constant folder assume that one width divides the other, and
// miscompile the rest. The optimizer also makes such bitcasts itself, from two others or from a store and a load. So
// while it runs, the only way into or out of such a vector is a call that it cannot see through:
//
//   %v = load <32 x i6>, ptr %p                   %1 = load <24 x i8>, ptr %p
//                                          <->    %v = call <32 x i6> @lanepack.cast(<24 x i8> %1)
//   %b = bitcast <32 x i6> %v to <24 x i8>        %b = call <24 x i8> @lanepack.cast.1(<32 x i6> %v)

#include "guard.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace {

/// The attribute of the declarations that stand for bitcasts.
constexpr StringLiteral cast_mark = "lanepack-cast";

bool has_odd_lanes(const Type *type) {
  return isa<FixedVectorType>(type) && type->isIntOrIntVectorTy() && !isPowerOf2_32(type->getScalarSizeInBits());
}

/// A type of the same size that the optimizer gets right.
Type *plain_bits(const Type *type) {
  const unsigned bits = type->getPrimitiveSizeInBits();
  if (bits % 8)
    return IntegerType::get(type->getContext(), bits);
  return FixedVectorType::get(Type::getInt8Ty(type->getContext()), bits / 8);
}

/// A copy of a simple load, for another type of the same size.
LoadInst *load_as(Type *type, LoadInst &old) {
  LoadInst *load = IRBuilder<>(&old).CreateAlignedLoad(type, old.getPointerOperand(), old.getAlign());
  copyMetadataForLoad(*load, old);
  return load;
}

class CastHider {
public:
  explicit CastHider(Module &module) : module(module) {}

  void hide(Instruction &instruction) {
    if (isa<BitCastInst>(instruction)) {
      Value *source = instruction.getOperand(0);
      if (has_odd_lanes(source->getType()) || has_odd_lanes(instruction.getType()))
        replace(instruction, source);
    } else if (auto *load = dyn_cast<LoadInst>(&instruction); load && load->isSimple() && may_be_forwarded(*load)) {
      replace(*load, load_as(plain_bits(load->getType()), *load));
    } else if (auto *store = dyn_cast<StoreInst>(&instruction); store && store->isSimple() && may_be_forwarded(*store)) {
      store->setOperand(0, opaque_cast(store->getValueOperand(), plain_bits(getLoadStoreType(store)), *store));
    }
  }

  bool changed() const { return !casts.empty(); }

private:
  Module &module;
  DenseMap<FunctionType *, Function *> casts;
  DenseMap<AllocaInst *, bool> has_one_type;

  /// Whether an access to such a vector could meet one of another type. Those to a plain local variable cannot.
  bool may_be_forwarded(Instruction &access) {
    if (!has_odd_lanes(getLoadStoreType(&access)))
      return false;
    auto *local = dyn_cast<AllocaInst>(getLoadStorePointerOperand(&access));
    if (!local)
      return true;
    const auto [entry, is_new] = has_one_type.try_emplace(local);
    if (is_new)
      entry->second = isAllocaPromotable(local);
    return !entry->second;
  }

  void replace(Instruction &old, Value *source) {
    old.replaceAllUsesWith(opaque_cast(source, old.getType(), old));
    old.eraseFromParent();
  }

  Value *opaque_cast(Value *source, Type *to, Instruction &before) {
    FunctionType *type = FunctionType::get(to, source->getType(), /*isVarArg=*/false);
    Function *&cast = casts[type];
    if (!cast) {
      cast = Function::Create(type, GlobalValue::ExternalLinkage, "lanepack.cast", module);
      cast->addFnAttr(cast_mark);
      cast->setDoesNotAccessMemory();
      for (const auto kind : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::Speculatable, Attribute::NoSync,
                              Attribute::NoFree, Attribute::NoCallback})
        cast->addFnAttr(kind);
    }
    return IRBuilder<>(&before).CreateCall(cast, source);
  }
};

struct HideCastsPass : PassInfoMixin<HideCastsPass> {
  static StringRef name() { return "lanepack-hide-casts"; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    CastHider hider(module);
    for (Function &function : module)
      for (Instruction &instruction : make_early_inc_range(instructions(function)))
        hider.hide(instruction);
    return hider.changed() ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

/// Joins a bitcast with the bitcast or the load before it, and with the stores after it, as InstCombine would have.
void join_with_neighbours(BitCastInst &cast) {
  // Code that cannot be reached may use its own result, so this takes one step at a time.
  if (auto *earlier = dyn_cast<BitCastInst>(cast.getOperand(0)); earlier && earlier->getOperand(0) != &cast) {
    cast.setOperand(0, earlier->getOperand(0));
    RecursivelyDeleteTriviallyDeadInstructions(earlier);
  }
  Value *source = cast.getOperand(0);
  auto *load = dyn_cast<LoadInst>(source);
  if (source->getType() == cast.getType()) {
    cast.replaceAllUsesWith(source);
  } else if (load && load->isSimple() && load->hasOneUse()) {
    cast.replaceAllUsesWith(load_as(cast.getType(), *load));
  } else {
    cast.replaceUsesWithIf(source, [](Use &use) {
      const auto *store = dyn_cast<StoreInst>(use.getUser());
      return store && store->isSimple();
    });
  }
  RecursivelyDeleteTriviallyDeadInstructions(&cast);
}

struct RestoreCastsPass : PassInfoMixin<RestoreCastsPass> {
  static StringRef name() { return "lanepack-restore-casts"; }

  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    SmallVector<WeakVH> restored;
    bool changed = false;
    for (Function &function : make_early_inc_range(module)) {
      if (!function.hasFnAttribute(cast_mark))
        continue;
      for (User *user : make_early_inc_range(function.users())) {
        auto *call = cast<CallInst>(user);
        // No builder, which would fold a constant.
        auto *bitcast = new BitCastInst(call->getArgOperand(0), call->getType());
        ReplaceInstWithInst(call, bitcast);
        restored.push_back(bitcast);
      }
      function.eraseFromParent();
      changed = true;
    }
    for (Value *bitcast : restored)
      if (bitcast)
        join_with_neighbours(*cast<BitCastInst>(bitcast));
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

/// Lets a pipeline that LLVM has printed be parsed again.
template <typename Pass> void register_guard(PassBuilder &builder) {
  if (PassInstrumentationCallbacks *callbacks = builder.getPassInstrumentationCallbacks())
    callbacks->addClassToPassName(Pass::name(), Pass::name());
  builder.registerPipelineParsingCallback(
      [](StringRef text, ModulePassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (text == Pass::name())
          passes.addPass(Pass());
        return text == Pass::name();
      });
}

} // namespace

void guard_odd_lanes(PassBuilder &builder) {
  register_guard<HideCastsPass>(builder);
  register_guard<RestoreCastsPass>(builder);
  builder.registerPipelineStartEPCallback(
      [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(HideCastsPass()); });
  builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(HideCastsPass()); });
  builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &passes, OptimizationLevel, ThinOrFullLTOPhase) { passes.addPass(RestoreCastsPass()); });
  builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(RestoreCastsPass()); });
}

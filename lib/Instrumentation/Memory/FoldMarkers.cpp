// Binds markers on static objects, and erases those that cannot fail.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/Memory/Marker.h"
#include "cudasan/Instrumentation/Memory/OriginTracer.h"
#include "cudasan/Instrumentation/Memory/Stages.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace cudasan {
namespace {

class MarkerFolder {
public:
  MarkerFolder(Function &F, FunctionAnalysisManager &Analyses, SiteTable &Sites)
      : F(F), Analyses(Analyses), Sites(Sites),
        Dominators(Analyses.getResult<DominatorTreeAnalysis>(F)) {}

  Folded run() {
    // In this order, a marker comes after all that dominate it.
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
      for (Instruction &I : make_early_inc_range(*Block))
        if (const std::optional<Marker> M = Marker::of(I))
          fold(*M);
    for (Marker M : Needless)
      M.erase();
    return Result;
  }

private:
  void fold(Marker M) {
    if (!M.isBound()) {
      const bool Safe = isSafe(M.pointer(), M.size(), M.call(), /*Depth=*/4);
      const std::optional<StaticObject> Object =
          StaticObject::behind(M.pointer(), F.getDataLayout());
      if (Safe || Object)
        noteChange(mayPointToLocal(M.pointer()) ? Folded::MarkersOnLocals
                                                : Folded::Markers);
      if (Safe)
        return Needless.push_back(M);
      if (Object)
        bindToStatic(M, *Object, Sites);
    }
    if (M.constantSize() == 0 ||
        (M.isBound() && (repeatsEarlier(M) || isAlwaysInBounds(M)))) {
      noteChange(Folded::Markers);
      return Needless.push_back(M);
    }
    // It proves less than another access of its size needs.
    if (!M.mayEnclose())
      Kept[M.position()].push_back(M);
  }

  void noteChange(Folded Change) { Result = std::max(Result, Change); }

  static bool mayPointToLocal(const Value *Pointer) {
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Pointer, Objects);
    return any_of(Objects, IsaPred<AllocaInst>);
  }

  bool covers(Marker Earlier, Value *Size, Instruction &At) const {
    auto *Bytes = dyn_cast<ConstantInt>(Size);
    const std::optional<int64_t> Checked = Earlier.constantSize();
    return (Earlier.size() == Size ||
            (Bytes && Checked && Bytes->getValue().ule(*Checked))) &&
           Dominators.dominates(&Earlier.call(), &At);
  }

  /// Only the latest are compared, which keeps the time linear.
  ArrayRef<Marker> recentlyKept(Value *Position) const {
    const auto Found = Kept.find(Position);
    return Found == Kept.end() ? ArrayRef<Marker>()
                               : ArrayRef(Found->second).take_back(16);
  }

  /// Looks through choices too: `std::min` returns one between two locals.
  bool isSafe(Value *Pointer, Value *Size, Instruction &At, unsigned Depth) {
    if (const auto Object = StaticObject::behind(Pointer, F.getDataLayout()))
      return Object->contains(Pointer, Size);
    if (any_of(recentlyKept(Pointer),
               [&](Marker Earlier) { return covers(Earlier, Size, At); }))
      return true;
    if (!Depth || !isa<Constant>(Size))
      return false;
    if (auto *Select = dyn_cast<SelectInst>(Pointer))
      return isSafe(Select->getTrueValue(), Size, *Select, Depth - 1) &&
             isSafe(Select->getFalseValue(), Size, *Select, Depth - 1);
    auto *Phi = dyn_cast<PHINode>(Pointer);
    return Phi && all_of(Phi->incoming_values(), [&](Use &In) {
             return isSafe(In, Size,
                           *Phi->getIncomingBlock(In)->getTerminator(),
                           Depth - 1);
           });
  }

  bool repeatsEarlier(Marker M) const {
    return any_of(recentlyKept(M.position()), [&](Marker Earlier) {
      return Earlier.origin() == M.origin() &&
             covers(Earlier, M.size(), M.call());
    });
  }

  /// Conditions on the way here and the trip counts of loops each narrow it.
  ConstantRange rangeAt(Value *V, Instruction &At) {
    auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
    return Analyses.getResult<LazyValueAnalysis>(F)
        .getConstantRange(V, &At, /*UndefAllowed=*/false)
        .intersectWith(Evolution.getSignedRange(Evolution.getSCEV(V)));
  }

  bool isAlwaysInBounds(Marker M) {
    auto *Begin = dyn_cast<ConstantInt>(M.origin().Begin);
    auto *End = dyn_cast<ConstantInt>(M.origin().End);
    if (!Begin || !Begin->isZero() || !End)
      return false;
    const ConstantRange Position = rangeAt(M.position(), M.call());
    const ConstantRange Size = rangeAt(M.size(), M.call());
    return !Position.isEmptySet() && !Size.isEmptySet() &&
           Position.getUnsignedMax()
               .uadd_sat(Size.getUnsignedMax())
               .ule(End->getValue());
  }

  Function &F;
  FunctionAnalysisManager &Analyses;
  SiteTable &Sites;
  DominatorTree &Dominators;
  DenseMap<Value *, SmallVector<Marker, 1>> Kept;
  SmallVector<Marker> Needless;
  Folded Result = Folded::Nothing;
};

} // namespace

Folded foldMarkers(Function &F, FunctionAnalysisManager &Analyses,
                   ModuleState &State) {
  const SmallVector<Marker, 0> Markers = Marker::allIn(F);
  if (Markers.empty())
    return Folded::Nothing;
  if (isChecked(F))
    return MarkerFolder(F, Analyses, State.Sites).run();
  // An indirect call in excluded code was resolved, and its callee inlined.
  for (Marker M : Markers)
    M.erase();
  return Folded::MarkersOnLocals;
}

} // namespace cudasan

// Lists the steps of each instruction of a function.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ListSteps.h"

#include "Arithmetic.h"
#include "Calls.h"
#include "Deferred.h"
#include "InlinePTX.h"
#include "Instrumentation/Core/Marker.h"
#include "Poison.h"
#include "PureChoices.h"
#include "Warps.h"
#include "llvm/ADT/PostOrderIterator.h"

using namespace llvm;

namespace cudasan {
namespace {

using abi::Operation;

class StepLister {
public:
  StepLister(Trail &Path, const Granules &Sizes)
      : Path(Path), Accesses(Path, Sizes) {}

  void run() {
    // What is emitted on the way has no steps.
    SmallVector<Instruction *> Original;
    for (BasicBlock *Block : ReversePostOrderTraversal(&Path.F))
      append_range(Original, make_pointer_range(*Block));
    for (Instruction *I : Original)
      if (isa<PHINode>(I)) {
        Shadows Own;
        for (const Element &Part : elementsOf(I->getType(), Path.Layout))
          Own.push_back(Path.addPhi(Part, *I->getParent()));
        Path.define(I, Own);
        Phis[I] = std::move(Own);
      }
    Later.emplace(Path);
    receiveArguments(Path, Accesses);
    int Scopes = 0;
    for (Instruction *I : Original) {
      const int Opened = scopesOpenedBy(*I);
      if (I->isTerminator())
        leave(*I);
      else if (Scopes <= 0 && Opened <= 0 && !isa<PHINode, AllocaInst>(I))
        follow(*I);
      Scopes = I->isTerminator() ? 0 : Scopes + Opened;
    }
  }

private:
  void follow(Instruction &I) {
    if (I.hasMetadata(LLVMContext::MD_nosanitize) || declarationBehind(I))
      return;
    auto *Call = dyn_cast<CallInst>(&I);
    if (const std::optional<Marker> Check = Marker::of(I)) {
      // Or the check of its bounds would report it first, as an overflow.
      Path.moveBefore(I);
      if (Check->constantSize().value_or(0) > 0 &&
          !(Path.State.Opts.LiftedFrom && Check->isBound() &&
            Check->origin().isStatic()))
        Path.useAsAddress(Path.shadowOf(Check->position()));
    } else if (Call && Call->isInlineAsm()) {
      followInlinePTX(*Call, Path, Accesses);
    } else if (Call && callsProgram(*Call)) {
      followCall(*Call, Path, Accesses);
    } else if (!Accesses.follow(I) && !followWarpIntrinsic(I, Path, Accesses)) {
      followArithmetic(I, Path);
    }
    if (writesUnseen(I)) {
      Path.moveAfter(I);
      Path.add({Operation::Forget});
    }
  }

  /// Whether `c ? a : b` has become a branch is up to the optimiser. So where a
  /// branch only chooses values, those are as unwritten as its condition.
  void branch(Instruction &End, Shadow Condition) {
    // A library may branch on what its caller then discards, as `sinf` does.
    if (!Condition || Path.isInLibrary())
      return;
    if (BasicBlock *Join = Choices.joinOfChoice(*End.getParent()))
      Deciders[Join].push_back({End.getParent(), Condition});
    else
      Path.use(Condition);
  }

  void leave(Instruction &End) {
    if (auto *Return = dyn_cast<ReturnInst>(&End))
      return followReturn(*Return, Path);
    Path.moveBefore(End);
    // A frozen condition is one that the optimiser tests sooner than the
    // source.
    if (isa<BranchInst, SwitchInst>(End) && End.getNumSuccessors() > 1 &&
        !isa<FreezeInst>(End.getOperand(0)))
      branch(End, Path.shadowOf(End.getOperand(0)));

    // All are read before any is written, since one phi may take another.
    std::vector<Step> Moves;
    for (BasicBlock *Next : SmallSetVector<BasicBlock *, 2>(
             from_range, successors(End.getParent())))
      for (PHINode &Phi : Next->phis())
        for (const auto [Index, To] : enumerate(Phis.lookup(&Phi)))
          Moves.push_back(moveInto(Phi, Index, To, End));
    for (Step &Move : Moves)
      Path.add(std::move(Move));
  }

  Step moveInto(PHINode &Phi, unsigned Index, Shadow To, Instruction &End) {
    const Element Part = elementsOf(Phi.getType(), Path.Layout)[Index];
    Step Move = {Operation::Move, Part.Bits,
                 Later->incoming(Phi,
                                 Phi.getIncomingValueForBlock(End.getParent()),
                                 Index)};
    Move.IsReal = Part.IsReal;
    for (const auto &[From, Condition] : Deciders.lookup(Phi.getParent()))
      if (Path.Dominators.dominates(From, End.getParent()))
        Move.A = Path.add({Operation::Decide, Part.Bits, Move.A, Condition});
    if (Path.Definitions[Move.A].PhiBlock)
      Move.A = Path.add(Move);
    Move.To = To;
    // The code after a loop may still need what the phi was.
    if (auto *Branch = dyn_cast<BranchInst>(&End);
        Branch && Branch->isConditional() &&
        Branch->getSuccessor(0) != Branch->getSuccessor(1) &&
        Path.Dominators.dominates(Phi.getParent(), End.getParent())) {
      Move.Does = Operation::Select;
      Move.X = Branch->getCondition();
      Move.B = To;
      if (Branch->getSuccessor(1) == Phi.getParent())
        std::swap(Move.A, Move.B);
    }
    return Move;
  }

  Trail &Path;
  AccessFollower Accesses;
  std::optional<Deferred> Later;
  DenseMap<Instruction *, Shadows> Phis;
  PureChoices Choices{Path.Dominators, Path.State.Opts.LiftedFrom.has_value()};
  /// For a join: the blocks whose branches choose its phis, and their
  /// conditions.
  DenseMap<BasicBlock *, SmallVector<std::pair<BasicBlock *, Shadow>, 1>>
      Deciders;
};

} // namespace

void listSteps(Trail &Path, const Granules &Sizes) {
  StepLister(Path, Sizes).run();
}

} // namespace cudasan

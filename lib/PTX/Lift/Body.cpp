// Lifts a function's body: its scopes, labels, branches and calls.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Body.h"

#include "Calls.h"
#include "Depot.h"
#include "Instructions.h"
#include "VectorRegisters.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cudasan::ptx {
namespace {

class BodyLifter {
public:
  BodyLifter(const Symbols::Definition &Of, Symbols &Known, SourceLines &Lines,
             ArrayRef<Statement> Body)
      : In(Of, Known), Builder(In.Builder), Lines(Lines), Body(Body) {}

  void run() {
    Lines.enter(*In.Of.In, *In.Of.Lifted, Body);
    Builder.SetCurrentDebugLocation(Lines.start());
    takeParameters(In);
    findLabels();
    for (const Statement &S : Body) {
      if (In.Known.hasFailed())
        return;
      lift(S);
    }
    emitReturn(In);
    if (In.Known.hasFailed())
      return;
    keepLoopsRolled();
    In.promote();
  }

private:
  BasicBlock *newBlock() {
    return BasicBlock::Create(Builder.getContext(), "", In.Of.Lifted);
  }
  void goOnAt(BasicBlock *Next) {
    Builder.CreateBr(Next);
    startBlock(Next);
  }
  /// The blocks keep the order of the text.
  void startBlock(BasicBlock *Next) {
    Next->moveAfter(Builder.GetInsertBlock());
    Builder.SetInsertPoint(Next);
  }

  /// A label holds for its whole scope, so each scope's are found beforehand.
  void findLabels() {
    SmallVector<const Statement *> Open = {nullptr};
    for (const Statement &S : Body)
      if (S.Is == Statement::Kind::OpenScope)
        Open.push_back(&S);
      else if (S.Is == Statement::Kind::CloseScope && Open.size() == 1)
        return In.Known.fail("it has a '}' that closes nothing");
      else if (S.Is == Statement::Kind::CloseScope)
        Open.pop_back();
      else if (S.Is == Statement::Kind::Label &&
               !Labels.try_emplace({Open.back(), S.Name}, &S).second)
        return In.Known.fail("it has the label " + S.Name + " twice");
  }

  const Statement *findLabel(StringRef Name) {
    for (const Statement *Scope : reverse(OpenScopes))
      if (const Statement *Found = Labels.lookup({Scope, Name}))
        return Found;
    In.Known.fail("it has no label " + Name);
    return nullptr;
  }
  BasicBlock *blockAt(const Statement *Label) {
    BasicBlock *&Block = Blocks[Label];
    return Block ? Block : Block = newBlock();
  }

  void lift(const Statement &S) {
    switch (S.Is) {
    case Statement::Kind::OpenScope:
      OpenScopes.push_back(&S);
      return In.openScope();
    case Statement::Kind::CloseScope:
      OpenScopes.pop_back();
      return In.closeScope();
    case Statement::Kind::Register:
      return In.declareRegisters(S);
    case Statement::Kind::Label:
      return goOnAt(LatestLabel = blockAt(&S));
    case Statement::Kind::Directive:
      return liftDirective(S);
    case Statement::Kind::Instruction:
      liftInstruction(S);
      return In.UsedBytes.reset();
    }
  }

  void liftDirective(const Statement &S) {
    if (S.Name == "loc")
      return Builder.SetCurrentDebugLocation(Lines.read(S.Text));
    if (S.Name == "pragma" && S.Text.contains("nounroll"))
      Rolled.insert(LatestLabel);
    if (uint32_t Mask = 0;
        S.Name == "pragma" && !S.Text.split("used_bytes_mask")
                                   .second.split('"')
                                   .first.trim()
                                   .getAsInteger(0, Mask))
      In.UsedBytes = Mask;
    if (is_contained(
            {"pragma", "callprototype", "calltargets", "branchtargets"},
            S.Name))
      return;
    Expected<std::vector<Variable>> Declared = parseVariables(S.Text);
    if (!Declared)
      return In.Known.fail(Declared.takeError());
    for (const Variable &V : *Declared) {
      In.declare(V);
      splitDepot(V);
    }
  }

  void splitDepot(const Variable &V) {
    const std::vector<uint64_t> Starts = startsInDepot(V, Body);
    for (const auto [Index, Start] : enumerate(Starts)) {
      Variable Part = V;
      Part.Type = "b8";
      Part.Elements =
          (Index + 1 < Starts.size() ? Starts[Index + 1] : V.size()) - Start;
      Part.Alignment = commonAlignment(V.Alignment, Start);
      Locals[Start] =
          In.addLocal(typeOf(Part, Builder.getContext()), Part.Alignment);
      // The checker of uninitialised values fills a local from here.
      Builder.CreateLifetimeStart(Locals[Start]);
    }
  }

  void liftInstruction(const Statement &S) {
    Value *Guard = S.Guard ? In.read(*S.Guard, 1) : nullptr;
    if (S.Guard && !Guard)
      return In.Known.fail("it has a guard that is no predicate");
    if (S.Name == "bra")
      return liftBranch(S, Guard);
    const bool Leaves = is_contained({"brx", "ret", "exit", "trap"}, S.Name);
    if (!Guard || !(Leaves || S.Name == "call" || needsBranch(S, In))) {
      In.Guard = Guard;
      liftAction(S);
      In.Guard = nullptr;
      return;
    }
    BasicBlock *Then = newBlock(), *After = newBlock();
    Builder.CreateCondBr(Guard, Then, After);
    startBlock(Then);
    liftAction(S);
    goOnAt(After);
  }

  void liftAction(const Statement &S) {
    if (const auto Start = depotOffsetIn(S); Start && !Locals.empty()) {
      const bool IsLocal = S.Operands[1].Name == "%SPL";
      return In.write(
          S.Operands[0],
          Builder.CreateAddrSpaceCast(
              Locals.at(*Start),
              Builder.getPtrTy(IsLocal ? NVPTXAS::ADDRESS_SPACE_LOCAL
                                       : NVPTXAS::ADDRESS_SPACE_GENERIC)));
    }
    if (S.Name == "call")
      return liftCall(S, In);
    if (S.Name == "alloca" || S.Name.starts_with("stack"))
      return In.Known.fail("it allocates on the stack at run time");
    if (liftExit(S))
      return startBlock(newBlock());
    if (!liftArithmetic(S, In) && (In.Guard || !liftEffect(S, In)))
      liftAsInlinePTX(S, In);
  }

  /// Ends the block, if \p S is of a kind that does.
  bool liftExit(const Statement &S) {
    if (S.Name == "brx") {
      liftSwitch(S);
    } else if (S.Name == "ret" ||
               (S.Name == "exit" && In.Of.Source->IsKernel)) {
      emitReturn(In);
    } else if (S.Name == "exit" || S.Name == "trap") {
      Builder.CreateIntrinsic(S.Name == "exit"
                                  ? Intrinsic::ID{Intrinsic::nvvm_exit}
                                  : Intrinsic::trap,
                              {});
      Builder.CreateUnreachable();
    } else {
      return false;
    }
    return true;
  }

  void liftBranch(const Statement &S, Value *Guard) {
    const Statement *Label =
        findLabel(S.Operands.empty() ? "" : S.Operands[0].Name);
    if (!Label)
      return;
    BasicBlock *Next = newBlock();
    if (Guard)
      Builder.CreateCondBr(Guard, blockAt(Label), Next);
    else
      Builder.CreateBr(blockAt(Label));
    startBlock(Next);
  }

  /// `brx.idx index, list`, where `list: .branchtargets a, b;` comes earlier.
  void liftSwitch(const Statement &S) {
    const Statement *List =
        S.Operands.size() == 2 ? findLabel(S.Operands[1].Name) : nullptr;
    Value *Index = List ? In.read(S.Operands[0], 32) : nullptr;
    if (!Index || List + 1 == Body.end() || List[1].Name != "branchtargets")
      return In.Known.fail("it has a brx with no list of targets");
    SwitchInst *Switch = nullptr;
    unsigned Case = 0;
    for (const StringRef Name :
         split(List[1].Text.substr(strlen(".branchtargets")), ',')) {
      BasicBlock *Target = blockAt(findLabel(Name.trim()));
      if (Switch)
        Switch->addCase(Builder.getInt32(++Case), Target);
      else
        Switch = Builder.CreateSwitch(Index, Target);
    }
    if (!Switch)
      In.Known.fail("it has a brx with no targets");
  }

  /// The back end writes the pragma again for these.
  void keepLoopsRolled() {
    LLVMContext &Context = Builder.getContext();
    const LoopInfo Loops{DominatorTree(*In.Of.Lifted)};
    for (Loop *L : Loops.getLoopsInPreorder())
      if (any_of(L->blocks(), [&](BasicBlock *Block) {
            return Rolled.contains(Block) && Loops.getLoopFor(Block) == L;
          }))
        L->setLoopID(makePostTransformationMetadata(
            Context, nullptr, {},
            {MDNode::get(Context,
                         MDString::get(Context, "llvm.loop.unroll.disable"))}));
  }

  Frame In;
  IRBuilderBase &Builder;
  SourceLines &Lines;
  ArrayRef<Statement> Body;
  /// By the statement that opens the label's scope, which is null for the
  /// outermost, and its name.
  DenseMap<std::pair<const Statement *, StringRef>, const Statement *> Labels;
  SmallVector<const Statement *> OpenScopes = {nullptr};
  DenseMap<const Statement *, BasicBlock *> Blocks;
  BasicBlock *LatestLabel = nullptr;
  SmallPtrSet<BasicBlock *, 8> Rolled;
  /// By their offsets in the depot.
  std::map<uint64_t, AllocaInst *> Locals;
};

} // namespace

void liftBody(const Symbols::Definition &Of, Symbols &Known,
              SourceLines &Lines) {
  Expected<std::vector<Statement>> Body =
      parse(*Of.Source->Body, Syntax::Module);
  if (!Body)
    return Known.fail(Body.takeError());
  *Body = withoutVectorRegisters(std::move(*Body));
  BodyLifter(Of, Known, Lines, *Body).run();
}

} // namespace cudasan::ptx

// Finds the variables whose addresses go where their bounds cannot follow.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Analysis/Scopes.h"
#include "Analysis/StaticObject.h"
#include "Instrumentation/Core/Marker.h"
#include "Instrumentation/Core/StorePins.h"
#include "VariableLists.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

constexpr StringLiteral EscapesTag = "cudasan-escapes",
                        BiasedTag = "cudasan-escapes-biased";

bool isSubtraction(Value *Index) {
  match(Index, m_ZExtOrSExt(m_Value(Index)));
  return match(Index, m_CombineOr(m_Negative(), m_Sub(m_Value(), m_Value()))) ||
         match(Index, m_c_BinOp(m_Value(), m_Negative()));
}

/// Whether an address in an integer only serves to measure a distance.
bool isOnlyCompared(const User &Address) {
  return all_of(Address.users(), [](const User *By) {
    return isa<ICmpInst>(By) ||
           match(By, m_Sub(m_PtrToInt(m_Value()), m_PtrToInt(m_Value())));
  });
}

using CallSet = SmallSetVector<CallInst *, 4>;

class EscapeFinder {
public:
  explicit EscapeFinder(CallSet &BlindCalls) : BlindCalls(BlindCalls) {}

  /// The tag for \p Variable; empty if it stays.
  StringRef run(Value &Variable) {
    Pointers.insert({&Variable, false});
    StringRef Tag;
    for (size_t I = 0; I < Pointers.size(); ++I) {
      const auto Next = Pointers[I];
      for (Use &U : Next.getPointer()->uses()) {
        if (!escapesBy(U, Next.getInt()))
          continue;
        if (Next.getInt() || (isa<PtrToIntOperator>(U.getUser()) &&
                              !isOnlyCompared(*U.getUser())))
          Tag = BiasedTag;
        else if (Tag.empty())
          Tag = EscapesTag;
      }
    }
    return Tag;
  }

private:
  bool follow(Value *Derived, bool IsBiased) {
    Pointers.insert({Derived, IsBiased});
    return false;
  }

  bool escapesBy(Use &U, bool IsBiased) {
    User *By = U.getUser();
    if (auto *Step = dyn_cast<GEPOperator>(By))
      return follow(By, IsBiased || any_of(Step->indices(), isSubtraction));
    if (isa<AddrSpaceCastOperator, PHINode, SelectInst, FreezeInst>(By))
      return follow(By, IsBiased);
    // An address within the shared window is traced, or remarked on.
    if (isa<PtrToIntOperator>(By))
      return U->getType()->getPointerAddressSpace() !=
             NVPTXAS::ADDRESS_SPACE_SHARED;
    if (isa<Constant>(By))
      return isa<GlobalVariable>(By) || any_of(By->users(), [](User *Holder) {
               return !Holder->getName().starts_with("llvm.");
             });
    if (auto *Call = dyn_cast<CallInst>(By))
      return escapesInto(*Call, U, IsBiased);
    if (isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(By))
      return U.getOperandNo() != isa<StoreInst>(By);
    return !isa<LoadInst, ICmpInst>(By);
  }

  bool escapesInto(CallInst &Call, Use &U, bool IsBiased) {
    if (asMarkLive(&Call))
      return follow(&Call, IsBiased);
    if (!Call.isArgOperand(&U) || Call.isByValArgument(U.getOperandNo()) ||
        Marker::of(Call) || isStorePin(Call) || asMarkDead(&Call))
      return false;
    Function *Callee = Call.getCalledFunction();
    if (!Callee)
      return true;
    if (Callee->isIntrinsic())
      return Call.getType()->isPointerTy() ||
             isa<VAStartInst, VACopyInst>(Call);
    if (!isChecked(*Callee))
      return Callee->getName() != "vprintf" &&
             Callee->getName() != "__assertfail";
    if (Callee->isVarArg() || Callee->isInterposable()) {
      BlindCalls.insert(&Call);
      return true;
    }
    return follow(Callee->getArg(U.getOperandNo()), IsBiased);
  }

  /// Their callees get neither bounds nor lists.
  CallSet &BlindCalls;
  SmallSetVector<PointerIntPair<Value *, 1, bool>, 16> Pointers;
};

} // namespace

void tagEscapingVariables(Module &M, ModuleState &State) {
  CallSet BlindCalls;
  auto TagFor = [&](Value &Variable) {
    return StaticObject::behind(&Variable, M.getDataLayout())
               ? EscapeFinder(BlindCalls).run(Variable)
               : "";
  };
  for (GlobalVariable &Global : M.globals()) {
    if (Global.getName().starts_with("llvm.") ||
        Global.getName().starts_with("__cudasan_"))
      continue;
    Global.removeDeadConstantUsers();
    if (const StringRef Tag = TagFor(Global); !Tag.empty())
      Global.addAttribute(Tag);
  }
  for (Function &F : make_filter_range(M, isChecked)) {
    for (Argument &Arg : F.args())
      if (const StringRef Tag = TagFor(Arg); !Tag.empty())
        Arg.addAttr(Attribute::get(M.getContext(), Tag));
    for (Instruction &I : instructions(F)) {
      auto *Local = dyn_cast<AllocaInst>(&I);
      if (const StringRef Tag = Local ? TagFor(I) : ""; !Tag.empty()) {
        I.setMetadata(Tag, MDNode::get(M.getContext(), {}));
        if (!Local->isStaticAlloca())
          State.addUnchecked(I, abi::Unchecked::EscapedPointer);
      }
    }
  }
  for (CallInst *Call : BlindCalls)
    if (isChecked(*Call->getFunction()))
      State.addUnchecked(*Call, abi::Unchecked::EscapedPointer);
}

std::optional<uint64_t> escapeFlagsOf(const Value &Variable) {
  auto Has = [&](StringRef Tag) {
    if (auto *Global = dyn_cast<GlobalVariable>(&Variable))
      return Global->hasAttribute(Tag);
    auto *Arg = dyn_cast<Argument>(&Variable);
    return Arg ? Arg->getAttributes().hasAttribute(Tag)
               : cast<Instruction>(Variable).hasMetadata(Tag);
  };
  if (Has(BiasedTag))
    return abi::BiasedFlag;
  return Has(EscapesTag) ? std::optional<uint64_t>(0) : std::nullopt;
}

} // namespace cudasan

// Whether an instruction may set or poll a flag in global memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FlagAccess.h"

#include "PTX/Parser.h"
#include "Synchronization.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cudasan {
namespace {

bool mayBeGlobal(const Value *Pointer) {
  const auto IsInOtherSpace = [](const Value *V) {
    return V->getType()->getPointerAddressSpace() >
           NVPTXAS::ADDRESS_SPACE_GLOBAL;
  };
  if (IsInOtherSpace(Pointer))
    return false;
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects, nullptr, /*MaxLookup=*/0);
  return !all_of(Objects, [&](const Value *Object) {
    auto *Arg = dyn_cast<Argument>(Object);
    return IsInOtherSpace(Object) || isa<AllocaInst>(Object) ||
           (Arg && Arg->hasByValAttr());
  });
}

/// Inline PTX may take an address as an integer, or name a variable.
bool mayAddressGlobal(const CallBase &Call) {
  const auto IsPointer = [](const Value *V) {
    return V->getType()->isPointerTy();
  };
  return none_of(Call.args(), IsPointer) ||
         any_of(Call.args(), [&](const Value *V) {
           return IsPointer(V)
                      ? mayBeGlobal(V)
                      : Call.isInlineAsm() && V->getType()->isIntegerTy(64);
         });
}

/// \p Words are those of a PTX instruction or an intrinsic, such as "atom",
/// "sys", "add".
FlagAccess ofOperation(ArrayRef<StringRef> Words, const CallBase &Call,
                       bool IsResultUsed) {
  if (Words.size() > 1 && Words[0] == "multimem")
    Words = Words.drop_front();
  const auto Has = [&](std::initializer_list<StringRef> Any) {
    return any_of(Any, [&](StringRef W) { return is_contained(Words, W); });
  };
  const StringRef Name = Words.empty() ? "" : Words[0];
  if (Name == "membar" || Name == "fence")
    return {!Has({"cta", "proxy", "mbarrier_init"})};
  const bool Updates = is_contained({"atom", "atomic", "red"}, Name);
  if ((!Updates && Name != "ld" && Name != "st") ||
      any_of(Words, [](StringRef W) { return W.starts_with("shared"); }) ||
      Has({"local", "param", "const"}) || !mayAddressGlobal(Call))
    return {};

  if (Name == "ld")
    return {false, IsResultUsed &&
                       Has({"volatile", "relaxed", "acquire", "cv", "cg"})};
  const bool Signals = Updates ? Has({"sys", "release", "acq_rel"}) ||
                                     (Has({"exch"}) && !IsResultUsed)
                               : Has({"volatile", "relaxed", "release", "wt"});
  return {Signals && !Has({"cta"}), Updates && Name != "red" && IsResultUsed};
}

FlagAccess ofInlinePTX(const CallBase &Call, StringRef Text) {
  const auto Body = expectedToOptional(ptx::parse(Text));
  if (!Body)
    return FlagAccess::unknown();
  FlagAccess All;
  StringSet<> LabelsAhead;
  bool Loops = false;
  for (const ptx::Statement &S : reverse(*Body)) {
    if (S.Is == ptx::Statement::Kind::Label)
      LabelsAhead.insert(S.Name);
    if (S.Is != ptx::Statement::Kind::Instruction)
      continue;
    if (S.Name == "call")
      return FlagAccess::unknown();
    Loops |= S.Name == "brx" || (S.Name == "bra" && !S.Operands.empty() &&
                                 !LabelsAhead.contains(S.Operands[0].Name));
    SmallVector<StringRef> Words = {S.Name};
    append_range(Words, S.Modifiers);
    All |= ofOperation(Words, Call, Body->size() > 1 || !Call.use_empty());
  }
  All.Spins = Loops && All.Polls;
  return All;
}

FlagAccess ofCall(CallBase &Call) {
  if (auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return ofInlinePTX(Call, Asm->getAsmString());
  if (auto *Fill = dyn_cast<MemIntrinsic>(&Call); Fill && Fill->isVolatile()) {
    auto *Copy = dyn_cast<MemTransferInst>(Fill);
    return {mayBeGlobal(Fill->getDest()),
            Copy && mayBeGlobal(Copy->getSource())};
  }
  StringRef Name = Call.getCalledOperand()->getName();
  if (!Name.consume_front("llvm.nvvm."))
    return {};
  return ofOperation(to_vector(split(Name, '.')), Call, !Call.use_empty());
}

} // namespace

FlagAccess &FlagAccess::operator|=(const FlagAccess &Other) {
  Signals |= Other.Signals;
  Polls |= Other.Polls;
  Spins |= Other.Spins;
  return *this;
}

FlagAccess FlagAccess::of(Instruction &I) {
  if (auto *Call = dyn_cast<CallBase>(&I))
    return ofCall(*Call);
  if (!I.isVolatile() && !I.isAtomic())
    return {};
  const SyncScope::ID Scope =
      getAtomicSyncScopeID(&I).value_or(SyncScope::System);
  const bool IsWide = Scope != SyncScope::SingleThread &&
                      I.getContext().getSyncScopeName(Scope) != "block";
  if (isa<FenceInst>(I))
    return {IsWide};
  if (!mayBeGlobal(I.getOperand(isa<StoreInst>(I) ? 1 : 0)))
    return {};
  if (isa<LoadInst, StoreInst>(I))
    return {IsWide && isa<StoreInst>(I), !I.use_empty()};

  auto *Update = dyn_cast<AtomicRMWInst>(&I);
  const bool IsStore =
      Update && Update->getOperation() == AtomicRMWInst::Xchg && I.use_empty();
  const bool Releases = Synchronization::of(I).does(abi::ReleasesToDevice);
  const bool IsOfSystem = Scope == SyncScope::System && !isRelaxedAtomic(I);
  return {IsWide && (IsStore || Releases || IsOfSystem), !I.use_empty()};
}

} // namespace cudasan

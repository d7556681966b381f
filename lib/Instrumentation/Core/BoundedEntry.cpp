// A copy of a kernel that is told the bounds of its pointer arguments.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BoundedEntry.h"

#include "DeviceRuntime.h"
#include "IndexCheck.h"
#include "KernelInfo.h"
#include "Marker.h"
#include "PTX/Attributes.h"
#include "cudasan/ABI/Checkers.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

uint32_t flagsOf(const Function &Entry) {
  const bool IsSelfContained =
      none_of(instructions(Entry), [](const Instruction &I) {
        auto *Call = dyn_cast<CallInst>(&I);
        return Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(Call) &&
               !runtime::isFinalReport(I);
      });
  return (IsSelfContained ? abi::EntryHeader::IsSelfContained : 0U) |
         (Entry.hasFnAttribute(ptx::ArraysAttribute)
              ? abi::EntryHeader::TakesArrays
              : 0U);
}

constexpr size_t FirstRootSlot = 1;

std::optional<KernelArgument> argumentWithAddress(Value *Address) {
  if (!Address->getType()->isIntegerTy(64))
    return std::nullopt;
  match(Address, m_PtrToInt(m_Value(Address)));
  return kernelArgumentIn(Address);
}

bool hasRoomForBounds(const Function &Kernel) {
  // What every driver and architecture allows.
  constexpr uint64_t MostArgumentBytes = 4096;
  uint64_t Bytes = 0;
  for (const Argument &Arg : Kernel.args()) {
    Type *Held = Arg.hasByValAttr() ? Arg.getParamByValType() : Arg.getType();
    Bytes =
        alignTo(Bytes, std::max(Arg.getParamAlign().valueOrOne(),
                                Kernel.getDataLayout().getABITypeAlign(Held))) +
        Kernel.getDataLayout().getTypeAllocSize(Held);
  }
  return alignTo(Bytes, sizeof(abi::Slot)) +
             (FirstRootSlot + abi::MostRoots + abi::MostRanges) *
                 sizeof(abi::Slot) <=
         MostArgumentBytes;
}

void setSlotCount(Argument &Slots, size_t Count) {
  LLVMContext &Context = Slots.getContext();
  Slots.removeAttr(Attribute::ByVal);
  Slots.addAttr(Attribute::getWithByValType(
      Context,
      ArrayType::get(Type::getInt8Ty(Context), Count * sizeof(abi::Slot))));
}

Function *copyWithSlots(Function &Kernel, ModuleState &State) {
  LLVMContext &Context = Kernel.getContext();
  SmallVector<Type *> Types(Kernel.getFunctionType()->params());
  Types.push_back(PointerType::getUnqual(Context));
  // Nothing in the module refers to it.
  Function *Copy = Function::Create(
      FunctionType::get(Kernel.getReturnType(), Types, /*isVarArg=*/false),
      Kernel.isDiscardableIfUnused() ? GlobalValue::WeakODRLinkage
                                     : Kernel.getLinkage(),
      Kernel.getName() + abi::EntrySuffix, Kernel.getParent());
  ValueToValueMapTy Copies;
  for (auto [Old, New] : zip(Kernel.args(), Copy->args())) {
    New.setName(Old.getName());
    Copies[&Old] = &New;
  }
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Copy, &Kernel, Copies,
                    CloneFunctionChangeType::LocalChangesOnly, Returns);
  if (const auto Source =
          State.FunctionBySubprogram.find(Kernel.getSubprogram());
      Source != State.FunctionBySubprogram.end())
    State.FunctionBySubprogram.try_emplace(Copy->getSubprogram(),
                                           unsigned{Source->second});

  Argument &Slots = *Copy->getArg(Kernel.arg_size());
  Slots.setName("bounds");
  Slots.addAttr(Attribute::ReadOnly);
  Slots.addAttr(Attribute::getWithAlignment(Context, Align::Of<abi::Slot>()));
  setSlotCount(Slots, FirstRootSlot + abi::MostRoots + abi::MostRanges);
  return Copy;
}

Value *emitRoot(IRBuilderBase &Builder, Function &F, abi::RootPlace Place) {
  Argument *Arg = F.getArg(Place.Argument);
  if (!Arg->hasByValAttr())
    return Arg->getType()->isPointerTy() ? emitAddress(Builder, Arg) : Arg;
  return emitAddress(
      Builder,
      Builder.CreateAlignedLoad(
          Builder.getPtrTy(),
          Builder.CreateConstGEP1_64(Builder.getInt8Ty(), Arg, Place.Offset),
          commonAlignment(Arg->getParamAlign().valueOrOne(), Place.Offset)));
}

using ArgumentSet = SmallSetVector<KernelArgument, 8>;

void addLookedUpArguments(Function &Kernel, ArgumentSet &Arguments) {
  for (Instruction &I :
       make_filter_range(instructions(Kernel), runtime::isLookUp))
    if (const auto Argument = argumentWithAddress(I.getOperand(0));
        Argument && Arguments.size() < abi::MostRoots)
      Arguments.insert(*Argument);
}

/// Each entry costs as much compile time as the kernel, whose callees ptxas
/// copies too. A large kernel runs long enough to repay a lookup.
SmallVector<abi::EntryKind, 2> worthwhileKinds(Function &Kernel,
                                               const Reachability &Calls) {
  constexpr unsigned LargestWhole = 6000, LargestInterior = 10000,
                     LargestThatOnlyCalls = 1000;
  unsigned Size = 0;
  for (const Function *F : Calls.from(&Kernel))
    Size += isChecked(*F) ? F->getInstructionCount() : 0;
  // An entry makes its callees' checks no cheaper. It only saves the lookups.
  const bool OnlyCalls =
      Size > Kernel.getInstructionCount() && !Marker::existsIn(Kernel);
  SmallVector<abi::EntryKind, 2> Kinds;
  if (!OnlyCalls && Size <= LargestWhole)
    Kinds.push_back(abi::EntryKind::Whole);
  if (Size <= (OnlyCalls ? LargestThatOnlyCalls : LargestInterior))
    Kinds.push_back(abi::EntryKind::Interior);
  return Kinds;
}

} // namespace

SmallVector<BoundedEntry, 2> BoundedEntry::copiesOf(Function &Kernel,
                                                    const Reachability &Calls,
                                                    ModuleState &State) {
  ArgumentSet Arguments;
  addLookedUpArguments(Kernel, Arguments);
  if (Arguments.empty() || !hasRoomForBounds(Kernel))
    return {};
  SmallVector<BoundedEntry, 2> Entries;
  for (const abi::EntryKind Kind : worthwhileKinds(Kernel, Calls))
    Entries.push_back(
        BoundedEntry(Kernel, Kind, Arguments.getArrayRef(), State));
  return Entries;
}

std::optional<BoundedEntry>
BoundedEntry::apartCopyOf(Function &Kernel,
                          ArrayRef<std::pair<KernelArgument, bool>> Accessed,
                          ModuleState &State) {
  if (!hasRoomForBounds(Kernel))
    return std::nullopt;
  Accessed = Accessed.take_front(abi::MostRoots);
  ArgumentSet Arguments(from_range, make_first_range(Accessed));
  addLookedUpArguments(Kernel, Arguments);
  BoundedEntry Entry(Kernel, abi::EntryKind::Apart, Arguments.getArrayRef(),
                     State);
  for (const auto [Index, IsWritten] : enumerate(make_second_range(Accessed)))
    Entry.WrittenRoots |= uint32_t{IsWritten} << Index;
  return Entry;
}

void BoundedEntry::assume(Guard Passed) {
  assert(Kind != abi::EntryKind::Interior && "it is what failed proofs get");
  if (Kind == abi::EntryKind::Apart)
    Kind = abi::EntryKind::Proven;
  Proof = std::move(Passed);
}

BoundedEntry::BoundedEntry(Function &Kernel, abi::EntryKind Kind,
                           ArrayRef<KernelArgument> Arguments,
                           ModuleState &State)
    : Kernel(&Kernel), Copy(copyWithSlots(Kernel, State)), Kind(Kind) {
  for (const auto &[Argument, Offset] : Arguments)
    Roots.push_back({Argument, Offset, 1});
  takeAlignmentFromHost();
  takeBoundsFromHost();
}

std::optional<unsigned>
BoundedEntry::rootFor(std::optional<KernelArgument> Argument) const {
  for (const auto [Index, Root] : enumerate(Roots))
    if (Argument == KernelArgument(Root.Argument, Root.Offset))
      return Index;
  return std::nullopt;
}

std::optional<unsigned> BoundedEntry::rootAt(Value *Address) const {
  return rootFor(argumentWithAddress(Address));
}

std::optional<unsigned> BoundedEntry::rootBehind(Value *Pointer) const {
  Value *Address = nullptr;
  return match(Pointer, m_IntToPtr(m_Value(Address)))
             ? rootAt(Address)
             : rootFor(kernelArgumentBehind(Pointer));
}

Value *BoundedEntry::emitIsWritten(IRBuilderBase &Builder,
                                   Value *Address) const {
  Value *IsWritten = Builder.getFalse();
  for (size_t Root = 0; Root < Roots.size(); ++Root) {
    if (!(WrittenRoots >> Root & 1))
      continue;
    auto IsAtLeast = [&](size_t Offset) {
      return Builder.CreateICmpUGE(Address,
                                   emitSlotWord(Builder, Address->getType(),
                                                FirstRootSlot + Root, Offset));
    };
    Value *IsFromBegin = IsAtLeast(offsetof(abi::Slot, First));
    Value *IsFromEnd = IsAtLeast(offsetof(abi::Slot, Second));
    IsWritten =
        Builder.CreateOr(Builder.CreateXor(IsFromBegin, IsFromEnd), IsWritten);
  }
  return IsWritten;
}

Value *BoundedEntry::emitSlotWord(IRBuilderBase &Builder, Type *Word,
                                  size_t Slot, size_t Offset) const {
  LoadInst *Load = Builder.CreateLoad(
      Word, Builder.CreateConstInBoundsGEP1_64(
                Builder.getInt8Ty(), Copy->getArg(Kernel->arg_size()),
                Slot * sizeof(abi::Slot) + Offset));
  Load->setMetadata(LLVMContext::MD_invariant_load,
                    MDNode::get(Builder.getContext(), {}));
  return Load;
}

bool BoundedEntry::isSlotWord(Value *V, size_t Slot, size_t Offset) const {
  APInt Found(64, 0);
  auto *Load = dyn_cast<LoadInst>(V);
  return Load && Load->getPointerAddressSpace() == 0 &&
         Load->getPointerOperand()->stripAndAccumulateInBoundsConstantOffsets(
             Copy->getDataLayout(), Found) ==
             Copy->getArg(Kernel->arg_size()) &&
         Found == Slot * sizeof(abi::Slot) + Offset;
}

/// Wider accesses may lie behind the program's own test of the alignment, so a
/// root that need not start an allocation is only held to its narrowest.
void BoundedEntry::takeAlignmentFromHost() {
  auto MaskedRoot = [&](Value *V) -> std::pair<abi::RootPlace *, uint64_t> {
    Value *Address = nullptr;
    uint64_t Mask = 0;
    const auto Root = match(V, m_And(m_Value(Address), m_ConstantInt(Mask)))
                          ? rootAt(Address)
                          : std::nullopt;
    return {Root ? &Roots[*Root] : nullptr, Mask};
  };
  if (Kind == abi::EntryKind::Whole)
    for (abi::RootPlace &Root : Roots)
      Root.Alignment = abi::WholeAlignment;
  else
    for (const Marker M : Marker::allIn(*Copy))
      if (const auto [Root, Mask] = MaskedRoot(M.position());
          Root && Mask < abi::WholeAlignment && isMask_64(Mask) &&
          (Root->Alignment == 1 || Mask < Root->Alignment))
        Root->Alignment = Mask + 1;

  for (Instruction &I : instructions(*Copy))
    if (const auto [Root, Mask] = MaskedRoot(&I);
        Root && Mask < Root->Alignment)
      I.replaceAllUsesWith(Constant::getNullValue(I.getType()));
}

void BoundedEntry::takeBoundsFromHost() {
  SmallVector<std::pair<Value *, unsigned>> Addresses;
  auto Consider = [&](Value &V) {
    if (const std::optional<unsigned> Root = rootAt(&V))
      Addresses.emplace_back(&V, *Root);
  };
  for_each(Copy->args(), Consider);
  for_each(instructions(*Copy), Consider);

  IRBuilder<> Builder(&*Copy->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  SmallVector<Origin> Origins;
  for (const auto [Index, Place] : enumerate(Roots)) {
    auto Word = [&, Slot = FirstRootSlot + Index](size_t Offset) {
      return emitSlotWord(Builder, Builder.getInt64Ty(), Slot, Offset);
    };
    Value *Root = emitRoot(Builder, *Copy, Place);
    Value *Begin =
        Kind == abi::EntryKind::Whole ? Root : Word(offsetof(abi::Slot, First));
    Origins.push_back({Begin, Word(offsetof(abi::Slot, Second)), Root});
  }
  SmallVector<WeakTrackingVH> Replaced;
  for (const auto &[Address, Root] : Addresses) {
    const Origin &Given = Origins[Root];
    for (User *LookUp : Address->users())
      if (runtime::isLookUp(*cast<Instruction>(LookUp)))
        for (User *By : LookUp->users())
          if (auto *Part = dyn_cast<ExtractValueInst>(By)) {
            Part->replaceAllUsesWith(Part->getIndices()[0] ? Given.End
                                                           : Given.Begin);
            Replaced.push_back(Part);
          }
    if (Address != Given.Root)
      Address->replaceAllUsesWith(Given.Root);
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
}

bool BoundedEntry::hasBoundsOf(const Origin &Object) const {
  const std::optional<unsigned> Root = rootAt(Object.Root);
  // A dead or carved object has the root, and other bounds.
  return Root &&
         isSlotWord(Object.End, FirstRootSlot + *Root,
                    offsetof(abi::Slot, Second)) &&
         (Kind == abi::EntryKind::Whole
              ? Object.Begin == Object.Root
              : isSlotWord(Object.Begin, FirstRootSlot + *Root,
                           offsetof(abi::Slot, First)));
}

Value *BoundedEntry::emitIsInBounds(IRBuilderBase &Builder, Value *Position,
                                    int64_t Low, int64_t High,
                                    const Origin &Object) {
  if (!hasBoundsOf(Object) || !isInt<30>(Low) || !isInt<30>(High) ||
      Low == High)
    return nullptr;
  const std::optional<unsigned> Root = rootAt(Object.Root);
  abi::RangeRequest Asked = {*Root, abi::Operand::Address, 1,
                             static_cast<int32_t>(Low),
                             static_cast<int32_t>(High)};
  Value *Operand = Position;
  if (const auto Offset =
          ScaledIndex::of(Position, Object.Root, Copy->getDataLayout())) {
    Asked = {*Root,
             Offset->IsSigned ? abi::Operand::SignedIndex
                              : abi::Operand::UnsignedIndex,
             Offset->Scale, Asked.Low + Offset->Constant,
             Asked.High + Offset->Constant};
    Operand = Offset->emitIndex(Builder);
  }

  const size_t Index = find(Ranges, Asked) - Ranges.begin();
  if (Index == abi::MostRanges)
    return nullptr;
  if (Index == Ranges.size())
    Ranges.push_back(Asked);
  auto Word = [&](size_t Offset) {
    return emitSlotWord(Builder, Operand->getType(),
                        FirstRootSlot + Roots.size() + Index, Offset);
  };
  Value *First =
      Kind == abi::EntryKind::Whole && Asked.Of != abi::Operand::Address
          ? Builder.getInt32(
                static_cast<uint32_t>(abi::rangeOf(Asked, 0, {}).First))
          : Word(offsetof(abi::Slot, First));
  return Builder.CreateICmpULT(
      match(First, m_Zero()) ? Operand : Builder.CreateSub(Operand, First),
      Word(offsetof(abi::Slot, Second)));
}

Value *BoundedEntry::emitSharedSplit(IRBuilderBase &Builder, Align PerCell,
                                     Guard Unless) {
  assert(Kind == abi::EntryKind::Apart && "no other entry has race checks");
  BytesPerCell = PerCell.value();
  Proof = std::move(Unless);
  return emitSlotWord(Builder, Builder.getInt64Ty(), 0,
                      offsetof(abi::Slot, Second));
}

void BoundedEntry::hideSharedShadow() {
  for (Instruction &I : make_early_inc_range(instructions(*Copy)))
    if (match(&I,
              m_Intrinsic<Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size>())) {
      IRBuilder<> Builder(&I);
      I.replaceAllUsesWith(
          emitSlotWord(Builder, I.getType(), 0,
                       offsetof(abi::Slot, Second) +
                           offsetof(abi::SharedSplit, ProgramsBytes)));
      I.eraseFromParent();
    }
}

std::string BoundedEntry::description() const {
  return bytesOf(abi::EntryHeader{
             Kind, static_cast<uint32_t>(Kernel->arg_size()),
             static_cast<uint32_t>(Roots.size()),
             static_cast<uint32_t>(Ranges.size()), WrittenRoots, flagsOf(*Copy),
             static_cast<uint32_t>(Proof.size()), BytesPerCell}) +
         bytesOfEach(Roots) + bytesOfEach(Ranges) + bytesOfEach(Proof);
}

void BoundedEntry::finish(MutableArrayRef<BoundedEntry> Entries,
                          ModuleState &State) {
  for (BoundedEntry &E : Entries) {
    if (E.BytesPerCell)
      E.hideSharedShadow();
    setSlotCount(*E.Copy->getArg(E.Kernel->arg_size()),
                 FirstRootSlot + E.Roots.size() + E.Ranges.size());
    E.Copy->setName(
        abi::entryName(E.Kernel->getName(), E.Kind, E.description()));
    State.Descriptions[E.Kernel->getName()].Entries.push_back(E.description());
  }
}

} // namespace cudasan

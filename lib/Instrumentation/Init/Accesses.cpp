// The steps and the quick tests of loads, stores, copies and sets.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Accesses.h"

#include "Analysis/CudaFunctions.h"
#include "Analysis/PointerBase.h"
#include "Filters.h"
#include "Poison.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cudasan {
namespace {

using abi::Operation;

/// Code also copies an array of structs, with their padding, as integers.
bool isOwnElement(const Access &Read) {
  const auto Objects = objectsOf(Read.Pointer);
  auto *Variable =
      Objects.size() == 1 ? dyn_cast<GlobalVariable>(Objects[0]) : nullptr;
  Type *Declared = Variable ? Variable->getValueType() : nullptr;
  while (Declared && Declared->isArrayTy())
    Declared = Declared->getArrayElementType();
  return Declared && Declared->getScalarSizeInBits() == Read.Part.Bits &&
         Read.Part.Bits > CHAR_BIT &&
         (Read.Part.IsReal || !Variable->isDeclaration());
}

/// Whether the source masks, shifts or widens a number on its way elsewhere.
/// The same instructions also move the members of a struct, and set bits in
/// place.
bool storesAlteredNumber(StoreInst &Store) {
  auto *Change = dyn_cast<Instruction>(Store.getValueOperand());
  if (!Change || !(Change->isShift() || isa<ZExtInst>(Change) ||
                   Change->getOpcode() == Instruction::And))
    return false;
  Value *Number = Change->getOperand(0);
  if (isa<CastInst>(Number))
    Number = cast<CastInst>(Number)->getOperand(0);
  auto *Load = dyn_cast<LoadInst>(Number);
  const Spaces May = Spaces::of(Store.getPointerOperand());
  return Load && readsNumber(*Load) && May.Global &&
         !Store.getFunction()->hasOptNone() &&
         Load->getPointerOperand() != Store.getPointerOperand();
}

/// The type as which a vector of bytes or shorts is tested, or null.
Type *wordsFor(Type *Accessed, Align Alignment) {
  const unsigned Bits = Accessed->getPrimitiveSizeInBits();
  return Accessed->isVectorTy() && Accessed->getScalarSizeInBits() < 32 &&
                 Bits && Bits % 32 == 0 && Alignment >= abi::WordSize
             ? FixedVectorType::get(Type::getInt32Ty(Accessed->getContext()),
                                    Bits / 32)
             : nullptr;
}

} // namespace

bool isOnlyRead(const Argument &Copy) {
  if (Copy.getParent()->hasOptNone())
    return false;
  SmallVector<const User *> Users(Copy.users());
  while (!Users.empty())
    if (const User *By = Users.pop_back_val();
        isa<GetElementPtrInst, AddrSpaceCastInst>(By))
      append_range(Users, By->users());
    else if (!isa<LoadInst>(By))
      return false;
  return true;
}

/// Taking the address of an argument that was passed by value would copy it to
/// the stack. Other variables that have a value from the start are never
/// filled.
bool isNeverFilled(Value *Pointer) {
  const Spaces May = Spaces::of(Pointer);
  return !(May.Global || May.Shared || May.Local) ||
         all_of(objectsOf(Pointer), [](Value *Object) {
           if (auto *Arg = dyn_cast<Argument>(Object))
             return Arg->hasByValAttr() &&
                    (Arg->getParent()->hasKernelCallingConv() ||
                     isOnlyRead(*Arg));
           auto *Variable = dyn_cast<GlobalVariable>(Object);
           return Variable && Variable->hasInitializer() &&
                  !isa<UndefValue>(Variable->getInitializer()) &&
                  (Variable->isConstant() ||
                   !Variable->getInitializer()->isNullValue());
         });
}

/// A word that is stored whole may have Poison's byte just where the word had
/// an unwritten one. No quick test of the value sees that, but for a byte's.
void watchLines(Step &Store, const Access &Write) {
  const int32_t Size = divideCeil(Write.Part.Bits, CHAR_BIT);
  if (Store.Means != Hit::Screens || Size == 1)
    return;
  const int32_t Unit = std::min(Write.Alignment.value(), abi::LineSize);
  const int32_t Skipped = Write.Part.Offset % Unit;
  Store.Lines = {Store.Constant - Skipped};
  if (Skipped + Size > Unit)
    Store.Lines.push_back(Store.Constant + Size - 1);
}

LoadInst *emitOwnLoad(IRBuilderBase &Builder, Value *Pointer, uint64_t Offset,
                      unsigned Bytes) {
  LoadInst *Load = Builder.CreateAlignedLoad(
      Builder.getIntNTy(Bytes * CHAR_BIT),
      Offset ? Builder.CreatePtrAdd(Pointer, Builder.getInt64(Offset))
             : Pointer,
      Align(Bytes));
  markAsOwn(*Load);
  return Load;
}

Step AccessFollower::stepAt(Operation Does, const Access &Of) const {
  const Spaces May = Spaces::of(Of.Pointer);
  // Accesses at constant distances then share one captured address.
  APInt Offset(Path.Layout.getIndexTypeSizeInBits(Of.Pointer->getType()), 0);
  Value *Base = Of.Pointer->stripAndAccumulateConstantOffsets(
      Path.Layout, Offset, /*AllowNonInbounds=*/!May.Local);
  if (!Offset.isSignedIntN(24) || (May.Shared && (May.Global || May.Local))) {
    Base = Of.Pointer;
    Offset = 0;
  }
  if (Of.Guard) {
    IRBuilder<> Builder(&Path.current());
    Base = Builder.CreateSelect(Of.Guard, emitAddress(Builder, Base),
                                Builder.getInt64(0));
  }
  Step New = {Does, Of.Part.Bits};
  New.X = Base;
  New.Constant = static_cast<int32_t>(Offset.getSExtValue() + Of.Part.Offset);
  New.Flags = Sizes.flagsFor(Of.Pointer, Does != Operation::Load) |
              (May.Shared && !May.Global && !May.Local ? abi::IsInShared : 0);
  New.IsReal = Of.Part.IsReal;
  New.Reads = May;
  New.IsInBlock = May.Shared || May.Local;
  if (May.Global && Does != Operation::Load && Does != Operation::CopyRange)
    New.Means = Does == Operation::Store && Of.Part.Bits <= CHAR_BIT &&
                        !New.IsInBlock && !Of.Guard
                    ? Hit::ReadsBack
                    : Hit::Screens;
  return New;
}

std::function<SiteTable::Chain()>
AccessFollower::siteOfRead(Value *Pointer, uint64_t Size) const {
  return [Pointer, Size, I = &Path.current(), &State = Path.State] {
    const std::optional<StaticObject> Object =
        variableAt(Pointer, I->getDataLayout());
    // As when the optimiser has put the variable in a register.
    if (const auto Declared =
            Object ? declarationOfScalar(*Object->base()) : std::nullopt)
      return *Declared;
    return State.Sites.prepend(abi::Field::Size, Twine(Size),
                               describeFinding(abi::Finding::Uninitialized, *I,
                                               State, "READ", Object));
  };
}

/// Code updates a byte or a short by swapping its word, whose other bytes may
/// be unwritten, and compares the word with what it has loaded before.
bool AccessFollower::isQuiet(Value *Pointer) const {
  if (!Swapped) {
    Swapped.emplace();
    for (Instruction &I : instructions(Path.F))
      if (isCompareAndSwap(I) && I.getOperand(0)->getType()->isPointerTy())
        Swapped->insert(Path.F.hasOptNone() ? nullptr
                                            : stripOffsets(I.getOperand(0)));
  }
  return Path.isIgnored() || Swapped->contains(stripOffsets(Pointer)) ||
         (Swapped->contains(nullptr) && Spaces::of(Pointer).isShareable());
}

Shadow AccessFollower::load(const Access &Read, Shadow Otherwise) {
  if (isNeverFilled(Read.Pointer))
    return Clean;
  Step New = stepAt(Operation::Load, Read);
  New.A = Otherwise;
  if (isQuiet(Read.Pointer))
    New.Flags |= abi::IsQuiet;
  if (readsNumber(Path.current()) && isOwnElement(Read))
    New.Flags |= abi::IsNumber;
  if (Path.isInTileLibrary())
    New.Flags |= abi::IsQuietInBlock;
  New.Site = siteOfRead(Read.Pointer, divideCeil(Read.Part.Bits, CHAR_BIT));
  New.Test = [Read, Flags = New.Flags,
              Kernel = Sizes.Kernel](IRBuilderBase &Builder) {
    return emitPoisonTest(Builder, Read, /*IsStore=*/false, Flags, Kernel);
  };
  return Path.add(std::move(New));
}

void AccessFollower::prepareStore(const Access &Write) {
  const unsigned Bits = Write.Part.Bits;
  if (!Write.Data || !Spaces::of(Write.Pointer).Global ||
      (Bits != 8 && Bits != 16) ||
      commonAlignment(Write.Alignment, Write.Part.Offset) < Bits / CHAR_BIT)
    return;
  Step New = stepAt(Operation::PrepareStore, Write);
  New.Y = Write.Data;
  New.IsUrgent = true;
  New.Test = [Write](IRBuilderBase &Builder) {
    return emitFirstStoreTest(Builder, Write);
  };
  Path.add(std::move(New));
}

void AccessFollower::store(const Access &Write, Shadow Stored) {
  if (isNeverFilled(Write.Pointer)) {
    if (Spaces::of(Write.Pointer).Global)
      Path.use(Stored, Operation::UseIfComputed);
    return;
  }
  if (const Spaces May = Spaces::of(Write.Pointer); !May.Shared && !May.Local)
    if (auto *Fixed = dyn_cast_or_null<Constant>(Write.Data.Of);
        Fixed && Fixed->isNullValue())
      return;
  Step New = stepAt(Operation::Store, Write);
  New.A = Stored;
  New.Y = Write.OldByte;
  watchLines(New, Write);
  New.Flags |= Path.isIgnored() ? abi::IsIgnored : 0;
  New.Site = Path.siteOfUse();
  New.Test = [Write, Flags = New.Flags,
              Kernel = Sizes.Kernel](IRBuilderBase &Builder) {
    return emitPoisonTest(Builder, Write, /*IsStore=*/true, Flags, Kernel);
  };
  // A later store cannot make it wrong, only too careful.
  New.Reads = {};
  Path.add(std::move(New));
}

Shadow AccessFollower::loadFragment(Value *Pointer, const Scalar &Data) {
  Step New = {Operation::LoadFragment, 32, Clean, Clean, Pointer, Data};
  New.Flags = Path.isIgnored() ? abi::IsQuiet : 0;
  New.IsReal = true;
  New.Site = siteOfRead(Pointer, abi::WordSize);
  New.Test = [Data](IRBuilderBase &Builder) {
    return emitHalfTest(Builder, Data.emit(Builder));
  };
  return Path.add(std::move(New));
}

void AccessFollower::followLoad(LoadInst &Load) {
  const auto Parts = elementsOf(Load.getType(), Path.Layout);
  Value *Pointer = Load.getPointerOperand();
  int64_t Offset = 0;
  Shadows Own;
  if (const auto Argument = Copied.find(
          GetPointerBaseWithConstantOffset(Pointer, Offset, Path.Layout));
      Argument != Copied.end()) {
    const auto &[Pieces, PieceBits] = Argument->second;
    for (const Element &Part : Parts) {
      const uint64_t Start = (Offset + Part.Offset) * CHAR_BIT;
      const ArrayRef<Shadow> Rest = ArrayRef(Pieces).drop_front(
          std::min<uint64_t>(Start / PieceBits, Pieces.size()));
      Own.push_back(Start % PieceBits % Part.Bits
                        ? Clean
                        : Path.regroup(Rest, PieceBits, Part.Bits,
                                       Start % PieceBits / Part.Bits + 1)
                              .back());
    }
    return Path.define(&Load, std::move(Own));
  }

  // Or LLVM would know that a `bool` cannot be Poison.
  Load.setMetadata(LLVMContext::MD_range, nullptr);
  IRBuilder<> Builder(Load.getNextNode());
  Type *Words = wordsFor(Load.getType(), Load.getAlign());
  Value *Data = Words ? Builder.CreateBitCast(&Load, Words) : &Load;
  Path.moveAfter(Builder);
  for (const auto [Index, Part] :
       enumerate(elementsOf(Data->getType(), Path.Layout)))
    Own.push_back(load({Pointer, Part, Load.getAlign(), Scalar(Data, Index)}));
  Path.define(&Load,
              Words ? Path.regroup(Own, 32, Parts[0].Bits, Parts.size()) : Own);
}

void AccessFollower::followStore(StoreInst &Store, Value *OldByte) {
  Value *Stored = Store.getValueOperand();
  const uint64_t Size = Path.Layout.getTypeStoreSize(Stored->getType());
  // Whole words of Poison speak for themselves.
  if (isPoisonOfDeclaration(*Stored) &&
      (Size >= abi::WordSize || !Path.F.hasOptNone()))
    return;
  Type *Words = wordsFor(Stored->getType(), Store.getAlign());
  Value *Data =
      Words ? IRBuilder<>(&Store).CreateBitCast(Stored, Words) : Stored;
  SmallVector<Access, 1> Writes;
  for (const auto [Index, Part] :
       enumerate(elementsOf(Data->getType(), Path.Layout)))
    Writes.push_back({Store.getPointerOperand(), Part, Store.getAlign(),
                      Scalar(Data, Index), nullptr, OldByte});
  for (const Access &Write : Writes)
    prepareStore(Write);
  Path.moveAfter(Store);
  Shadows Own = Path.shadowsOf(Stored);
  if (Own.size() == 1 && storesAlteredNumber(Store))
    Own[0] = Path.add({Operation::Add, Writes[0].Part.Bits, Own[0]});
  if (Words && !Own.empty())
    Own = Path.regroup(Own, Stored->getType()->getScalarSizeInBits(), 32,
                       Writes.size());
  for (const auto &[Write, Each] : zip(Writes, Own))
    store(Write, Each);
}

void AccessFollower::followRange(MemIntrinsic &Range) {
  constexpr uint64_t MostTestedPieces = 32;
  auto *Copy = dyn_cast<MemTransferInst>(&Range);
  Value *To = Range.getRawDest();
  Value *From = Copy && !isNeverFilled(Copy->getRawSource())
                    ? Copy->getRawSource()
                    : nullptr;
  const Shadow Byte = Copy ? Clean : Path.shadowOf(Range.getArgOperand(1));
  auto *Length = dyn_cast<ConstantInt>(Range.getLength());
  const Align Unit = commonAlignment(
      std::min({Range.getDestAlign().valueOrOne(), Align(abi::WordSize),
                Copy ? Copy->getSourceAlign().valueOrOne() : Align(4)}),
      Length ? Length->getZExtValue() : 1);
  const unsigned Bits = Unit.value() * CHAR_BIT;
  auto *Value = dyn_cast<ConstantInt>(Range.getArgOperand(1));

  // A small struct is copied by loads and stores, in the end.
  if (Length && Length->getZExtValue() <= MostTestedPieces * Unit.value() &&
      !isa<MemMoveInst>(Range) && (Copy || Value)) {
    IRBuilder<> Builder(Range.getNextNode());
    for (uint64_t At = 0; At < Length->getZExtValue(); At += Unit.value()) {
      const Scalar Data =
          Copy ? Scalar(emitOwnLoad(Builder, Copy->getRawSource(), At,
                                    Unit.value()))
               : Builder.getInt(APInt::getSplat(Bits, Value->getValue()));
      const Element Part = {Bits, At, false};
      Path.moveAfter(Builder);
      store({To, Part, Unit, Data},
            From ? load({From, Part, Unit, Data}) : Clean);
    }
    return;
  }
  if (isNeverFilled(To))
    return;
  Path.moveAfter(Range);
  Step New = stepAt(Operation::CopyRange, {To, {CHAR_BIT, 0, false}, Unit, {}});
  New.A = Byte;
  New.Y = From;
  New.Z = Range.getLength();
  New.Reads = {true, true, true};
  New.IsInBlock = true;
  // It reads at the destination's granule, which the source may not have.
  if (From && Sizes.flagsFor(From, false) != Sizes.flagsFor(To, true))
    New.Y = New.Flags & (abi::ByHalves | abi::ByBytes) ? nullptr : From;
  New.Flags |= (Path.isIgnored() ? abi::IsIgnored | abi::IsQuiet : 0) |
               (Path.isInTileLibrary() ? abi::IsQuietInBlock : 0);
  New.Site = siteOfRead(From ? From : To, Unit.value());
  if (!Value || abi::bytesLikePoison(Value->getZExtValue() * 0x01010101))
    New.Test = [](IRBuilderBase &Builder) { return Builder.getTrue(); };
  Path.add(std::move(New));
}

bool AccessFollower::follow(Instruction &I) {
  auto *Range = dyn_cast<MemIntrinsic>(&I);
  auto *Call = dyn_cast<CallInst>(&I);
  const std::optional<AtomicUpdate> Update =
      Call && Call->isInlineAsm() ? std::nullopt : AtomicUpdate::of(I);
  if (!Range && !Update && !isa<LoadInst, StoreInst>(I))
    return false;

  Value *Pointer = I.getOperand(isa<StoreInst>(I));
  auto *Store = dyn_cast<StoreInst>(&I);
  Instruction *OldByte =
      Store && !isNeverFilled(Pointer) ? emitOldByte(*Store) : nullptr;
  // An unwritten address has to be reported before any access of it.
  Path.moveBefore(I, OldByte ? *OldByte : I);
  // The maths library's tables only compute a function of their index. In PTX,
  // nothing tells its copies of them from the program's tables.
  const Spaces May = Spaces::of(Pointer);
  const bool IsLookUp =
      !Range && !Update &&
      (Path.State.Opts.LiftedFrom ? !May.isShareable() || isNeverFilled(Pointer)
                                  : isMathsTable(stripOffsets(Pointer)));
  const Shadow Address = Path.shadowOf(Pointer);
  if (!IsLookUp)
    Path.useAsAddress(Address);
  if (Range) {
    if (auto *Copy = dyn_cast<MemTransferInst>(Range))
      Path.useAsAddress(Path.shadowOf(Copy->getRawSource()));
    Path.useAsAddress(Path.shadowOf(Range->getLength()));
    followRange(*Range);
  } else if (Store) {
    followStore(*Store, OldByte);
  } else if (auto *Load = dyn_cast<LoadInst>(&I)) {
    Path.moveAfter(I);
    followLoad(*Load);
    if (IsLookUp)
      Path.decide(Load, Address);
  } else {
    followAtomic(I, *Update);
  }
  return true;
}

} // namespace cudasan

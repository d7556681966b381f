// Loads, stores, atomics and fences.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Addresses.h"
#include "CPU/Core/RunningThread.h"
#include "Copies.h"
#include "Formats.h"
#include "Registers.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using cudasan::ptx::Operand;

namespace cudasan::cpu {

static AtomicOrdering takeOrdering(Operation &Op) {
  return StringSwitch<AtomicOrdering>(
             Op.takeAny({"weak", "volatile", "relaxed", "acquire", "release",
                         "acq_rel", "sc"}))
      .Cases({"volatile", "relaxed"}, AtomicOrdering::Monotonic)
      .Case("acquire", AtomicOrdering::Acquire)
      .Case("release", AtomicOrdering::Release)
      .Case("acq_rel", AtomicOrdering::AcquireRelease)
      .Case("sc", AtomicOrdering::SequentiallyConsistent)
      .Default(AtomicOrdering::NotAtomic);
}

namespace {
/// What loads, stores and atomics have in common.
struct Access {
  explicit Access(Operation &Op)
      : Space(takeSpace(Op)), Ordering(takeOrdering(Op)), Scope(takeScope(Op)),
        Element(Op.takeType(DataType::Scalar | DataType::Packed, 128)) {
    StringRef Vector = Op.takeAny({"v2", "v4", "v8"});
    Count = Vector.empty() ? 1 : Vector[1] - '0';
    takeCacheHints(Op);
    Op.ignore({"mmio"});
  }

  /// What to load or store. x86 moves an aligned vector of 16 bytes at once,
  /// which atomics of that size and CUB's tile descriptors rely on.
  Type *inMemory(Operation &Op) const {
    unsigned Bits = Element.totalBits() * Count;
    return Op.bitsType({DataType::Untyped, std::min(Bits, 64U),
                        unsigned(divideCeil(Bits, 64))});
  }
  Type *inRegisters(Operation &Op) const {
    return FixedVectorType::get(Op.getIntNTy(Element.totalBits()), Count);
  }
  Align alignment() const { return Align(Element.totalBits() * Count / 8); }

  StringRef Space;
  AtomicOrdering Ordering;
  SyncScope::ID Scope;
  DataType Element;
  unsigned Count;
};
} // namespace

static void load(Operation &Op) {
  Access How(Op);
  bool IsConstant = Op.take("nc") || Op.name() == "ldu" ||
                    How.Space == "const" || How.Space == "param";
  bool SkipsCache =
      is_contained({"cg", "cv"}, Op.takeAny({"ca", "cg", "cs", "lu", "cv"}));
  bool SeesOthers =
      How.Ordering != AtomicOrdering::NotAtomic ||
      (!IsConstant && (SkipsCache || Op.registers().hasSideEffects()));
  Value *Pointer = readAddress(Op, 1, How.Space);
  Value *Loaded = Op.CreateAlignedLoad(How.inMemory(Op), Pointer,
                                       How.alignment(), SeesOthers);
  if (isAcquireOrStronger(How.Ordering)) {
    Op.CreateFence(AtomicOrdering::Acquire, How.Scope);
    Op.CreateStore(Pointer,
                   emitBlockField(Op, offsetof(abi::cpu::Block, Watched)));
  }
  Loaded = Op.CreateBitCast(Loaded, How.inRegisters(Op));
  for (auto [Index, Target] : enumerate(Op.elements(0, How.Count)))
    Op.write(Target, Op.CreateExtractElement(Loaded, Index),
             How.Element.isSigned());
}

/// st.async and red.async land at once, and then tell the mbarrier that their
/// third operand names.
static void completeIfAsync(Operation &Op, const Access &How) {
  if (!Op.take("async") || Op.operandCount() < 3)
    return;
  Op.ignore({"mbarrier::complete_tx::bytes"});
  emitCompletion(Op, readAddress(Op, 2, How.Space),
                 Op.getInt32(How.Element.totalBits() * How.Count / 8));
}

static void store(Operation &Op) {
  Access How(Op);
  Op.takeAny({"wb", "cg", "cs", "wt"});
  auto *Type = cast<VectorType>(How.inRegisters(Op));
  Value *Stored = PoisonValue::get(Type);
  for (auto [Index, Source] : enumerate(Op.elements(1, How.Count)))
    Stored = Op.CreateInsertElement(
        Stored,
        Op.CreateBitCast(Op.read(Source, How.Element), Type->getElementType()),
        Index);
  if (isReleaseOrStronger(How.Ordering))
    Op.CreateFence(AtomicOrdering::Release, How.Scope);
  Op.CreateAlignedStore(Op.CreateBitCast(Stored, How.inMemory(Op)),
                        readAddress(Op, 0, How.Space), How.alignment(),
                        How.Ordering != AtomicOrdering::NotAtomic);
  completeIfAsync(Op, How);
}

static Value *emitCompareExchange(Operation &Op, const Access &How,
                                  Value *Pointer, Value *Expected, Value *New) {
  return Op.CreateAtomicCmpXchg(
      Pointer, Expected, New, Align(How.Element.totalBits() / 8), How.Ordering,
      AtomicCmpXchgInst::getStrongestFailureOrdering(How.Ordering), How.Scope);
}

static Value *emitFloatUpdate(Operation &Op, StringRef Name, Format As,
                              Value *Old, Value *Given) {
  Value *A = decode(Op, Op.CreateBitCast(Old, Given->getType()), As);
  Value *B = decode(Op, Given, As);
  Value *New = Name == "add"   ? Op.CreateFAdd(A, B)
               : Name == "min" ? Op.CreateMinimumNum(A, B)
                               : Op.CreateMaximumNum(A, B);
  // As on a GPU, only a `double` keeps the payload of a NaN.
  if (!New->getType()->getScalarType()->isDoubleTy())
    New = Op.CreateSelect(Op.CreateFCmpUNO(New, New),
                          ConstantFP::getNaN(New->getType(), false, UINT64_MAX),
                          New);
  return Op.CreateBitCast(encode(Op, New, As), Old->getType());
}

static Value *emitFloatAtomic(Operation &Op, const Access &How, StringRef Name,
                              Value *Pointer, Value *Given) {
  BasicBlock *Before = Op.GetInsertBlock();
  auto *Retry = BasicBlock::Create(Op.getContext(), "", Before->getParent());
  auto *Done = BasicBlock::Create(Op.getContext(), "", Before->getParent());
  LoadInst *First =
      Op.CreateAlignedLoad(Op.getIntNTy(How.Element.totalBits()), Pointer,
                           Align(How.Element.totalBits() / 8));
  First->setAtomic(AtomicOrdering::Monotonic);
  Op.CreateBr(Retry);

  Op.SetInsertPoint(Retry);
  PHINode *Old = Op.CreatePHI(First->getType(), 2);
  Value *New = emitFloatUpdate(Op, Name, {How.Element}, Old, Given);
  // Floats are flushed in global memory, but not in shared.
  if (How.Element.is(DataType::Single))
    New = Op.CreateSelect(
        emitIsShared(Op, Pointer), New,
        emitFloatUpdate(Op, Name, {How.Element, true}, Old, Given));
  Value *Exchange = emitCompareExchange(Op, How, Pointer, Old, New);
  Old->addIncoming(First, Before);
  Old->addIncoming(Op.CreateExtractValue(Exchange, 0), Retry);
  Op.CreateCondBr(Op.CreateExtractValue(Exchange, 1), Done, Retry);
  Op.SetInsertPoint(Done);
  return Old;
}

static AtomicRMWInst::BinOp integerUpdate(StringRef Name, bool Signed) {
  return StringSwitch<AtomicRMWInst::BinOp>(Name)
      .Case("add", AtomicRMWInst::Add)
      .Case("min", Signed ? AtomicRMWInst::Min : AtomicRMWInst::UMin)
      .Case("max", Signed ? AtomicRMWInst::Max : AtomicRMWInst::UMax)
      .Case("and", AtomicRMWInst::And)
      .Case("or", AtomicRMWInst::Or)
      .Case("xor", AtomicRMWInst::Xor)
      .Case("inc", AtomicRMWInst::UIncWrap)
      .Case("dec", AtomicRMWInst::UDecWrap)
      .Default(AtomicRMWInst::Xchg);
}

/// atom, and red, which has no result. A vector is atomic in each element.
static void atomic(Operation &Op) {
  Access How(Op);
  if (How.Ordering == AtomicOrdering::NotAtomic)
    How.Ordering = AtomicOrdering::Monotonic;
  bool IsFloat = How.Element.is(DataType::Float);
  if (!IsFloat && How.Element.Lanes > 1)
    return Op.refuse();
  Op.ignore({"noftz"});
  StringRef Name = IsFloat ? Op.require({"add", "min", "max"})
                           : Op.require({"add", "min", "max", "and", "or",
                                         "xor", "inc", "dec", "exch", "cas"});
  unsigned First = Op.name() == "atom", Bytes = How.Element.totalBits() / 8;
  Value *Base = readAddress(Op, First, How.Space);
  SmallVector<Value *> Olds;
  for (const Operand &Source : Op.elements(First + 1, How.Count)) {
    Value *Pointer = Op.CreatePtrAdd(Base, Op.getInt64(Olds.size() * Bytes));
    Value *Given = Op.read(Source, How.Element);
    if (IsFloat)
      Olds.push_back(emitFloatAtomic(Op, How, Name, Pointer, Given));
    else if (Name == "cas")
      Olds.push_back(Op.CreateExtractValue(
          emitCompareExchange(Op, How, Pointer, Given,
                              Op.read(First + 2, How.Element)),
          0));
    else
      Olds.push_back(Op.CreateAtomicRMW(
          integerUpdate(Name, How.Element.isSigned()), Pointer, Given,
          Align(Bytes), How.Ordering, How.Scope));
  }
  if (!First)
    completeIfAsync(Op, How);
  else if (Op.operand(0).Is != Operand::Kind::Sink)
    for (auto [Target, Old] : zip(Op.elements(0, How.Count), Olds))
      Op.write(Target, Old);
}

static void fence(Operation &Op) {
  // Copies and wgmma are done by the thread that issues them, so only the
  // compiler could move an access past one.
  if (!Op.takeAny({"proxy", "mbarrier_init"}).empty()) {
    Op.ignoreRest();
    Op.CreateFence(AtomicOrdering::AcquireRelease, SyncScope::SingleThread);
    return;
  }
  Op.ignore({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  AtomicOrdering Ordering = takeOrdering(Op);
  if (!isStrongerThanMonotonic(Ordering))
    Ordering = Op.name() == "membar" ? AtomicOrdering::SequentiallyConsistent
                                     : AtomicOrdering::AcquireRelease;
  Op.CreateFence(Ordering, takeScope(Op));
}

ArrayRef<Handler> memoryHandlers() {
  static const Handler Handlers[] = {
      {"atom", atomic},  {"fence", fence}, {"ld", load},  {"ldu", load},
      {"membar", fence}, {"red", atomic},  {"st", store},
  };
  return Handlers;
}

} // namespace cudasan::cpu

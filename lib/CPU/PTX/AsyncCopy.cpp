// Asynchronous copies, which land at once, and the barriers that await them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Addresses.h"
#include "CPU/Core/RunningThread.h"
#include "Registers.h"

using namespace llvm;

namespace cudasan::cpu {

namespace {
/// The arguments of the service mbarrier_update. Null stands for 0.
struct BarrierUpdate {
  Value *Bytes = nullptr, *Dropped = nullptr, *Arrivals = nullptr;
};
} // namespace

static Value *emitUpdate(Operation &Op, Value *Object, BarrierUpdate Update) {
  SmallVector<Value *, 4> Arguments = {Object};
  for (Value *Count : {Update.Bytes, Update.Dropped, Update.Arrivals})
    Arguments.push_back(Count ? Count : Op.getInt32(0));
  return emitService(Op, "mbarrier_update", Op.getInt64Ty(), Arguments);
}

static void arrive(Operation &Op, StringRef Space, bool Drops) {
  Op.ignore({"noComplete"});
  BarrierUpdate Update;
  Update.Arrivals = Op.getInt32(1);
  if (Op.take("expect_tx"))
    Update.Bytes = Op.read(2, B32);
  else if (Op.operandCount() > 2)
    Update.Arrivals = Op.read(2, B32);
  if (Drops)
    Update.Dropped = Update.Arrivals;
  Op.result(emitUpdate(Op, readAddress(Op, 1, Space), Update));
}

static void testPhase(Operation &Op, StringRef Space) {
  Value *Parity = Op.take("parity")
                      ? Op.CreateAnd(Op.read(2, B32), 1)
                      : resize(Op, Op.CreateLShr(Op.read(2, B64), 63), 32);
  // How long to wait is only a hint.
  if (Op.operandCount() > 3)
    Op.operand(3);
  Op.result(
      Op.CreateIsNotNull(emitService(Op, "mbarrier_test", Op.getInt32Ty(),
                                     {readAddress(Op, 1, Space), Parity})));
}

static void barrierObject(Operation &Op) {
  StringRef Space = takeSpace(Op);
  takeScope(Op);
  Op.ignore({"b64", "relaxed", "acquire", "release"});
  StringRef Action =
      Op.require({"init", "inval", "arrive", "arrive_drop", "expect_tx",
                  "complete_tx", "test_wait", "try_wait", "pending_count"});
  if (Action.starts_with("arrive"))
    return arrive(Op, Space, Action == "arrive_drop");
  if (Action.ends_with("wait"))
    return testPhase(Op, Space);
  if (Action == "pending_count")
    return Op.result(Op.read(1, {DataType::Untyped, 20}));

  Value *Object = readAddress(Op, 0, Space);
  if (Action == "init")
    emitService(Op, "mbarrier_init", Op.getVoidTy(), {Object, Op.read(1, B32)});
  else if (Action == "expect_tx")
    emitUpdate(Op, Object, {Op.read(1, B32)});
  else if (Action == "complete_tx")
    emitUpdate(Op, Object, {Op.CreateNeg(Op.read(1, B32))});
}

/// The arrival is due once earlier copies have landed. Without .noinc, it first
/// raises the pending count to match, so nothing changes.
static void arriveAfterCopies(Operation &Op) {
  Op.require({"arrive"});
  Op.ignore({"b64"});
  Value *Object = readAddress(Op, 0, takeSpace(Op));
  if (Op.take("noinc"))
    emitUpdate(Op, Object, {nullptr, nullptr, Op.getInt32(1)});
}

static void copyBulk(Operation &Op) {
  constexpr Align Alignment = Align::Constant<16>();
  takeCacheHints(Op);
  if (Op.take("multicast::cluster"))
    Op.refuse("thread block clusters");
  bool ToGlobal = Op.take("bulk_group");
  Op.require({"shared::cluster", "shared::cta"});
  bool FromGlobal =
      Op.require({"global", "shared::cta"}) == "global" && !ToGlobal;
  Value *Bytes = Op.read(2, B32);
  Op.CreateMemCpy(readAddress(Op, 0, ToGlobal ? "global" : "shared"), Alignment,
                  readAddress(Op, 1, FromGlobal ? "global" : "shared"),
                  Alignment, Bytes);
  if (ToGlobal)
    return;
  Op.require({"mbarrier::complete_tx::bytes"});
  emitUpdate(Op, readAddress(Op, 3, "shared"), {Op.CreateNeg(Bytes)});
}

/// What the source does not supply is filled with zeros.
static void copyToShared(Operation &Op) {
  Op.require({"ca", "cg"});
  Op.require({"shared", "shared::cta"});
  Op.require({"global"});
  Value *Target = readAddress(Op, 0, "shared");
  Value *Size = Op.read(2, B32), *Supplied = Size;
  if (takeCacheHints(Op) > 3) {
    // The operand's kind gives its meaning, and only a local register has one.
    Register Held = Op.registers().find(Op.operand(3));
    if (isa_and_nonnull<GlobalValue>(Held.Slot))
      Op.refuseOperands();
    Supplied =
        Held.Slot && Held.Type->isIntegerTy(1)
            ? Op.CreateSelect(Op.read(3, Pred), Op.getInt32(0), Size)
            : Op.CreateBinaryIntrinsic(Intrinsic::umin, Op.read(3, B32), Size);
    Op.CreateMemSet(Target, Op.getInt8(0), Size, Align(4));
  }
  Op.CreateMemCpy(Target, Align(4), readAddress(Op, 1, "global"), Align(1),
                  Supplied);
}

static void copy(Operation &Op) {
  Op.require({"async"});
  if (!Op.takeAny({"commit_group", "wait_group", "wait_all", "prefetch"})
           .empty())
    Op.ignoreRest();
  else if (Op.take("mbarrier"))
    arriveAfterCopies(Op);
  else if (Op.take("bulk"))
    copyBulk(Op);
  else
    copyToShared(Op);
}

ArrayRef<Handler> copyHandlers() {
  static const Handler Handlers[] = {{"cp", copy}, {"mbarrier", barrierObject}};
  return Handlers;
}

} // namespace cudasan::cpu

// What memory the intrinsics of NVVM touch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "IntrinsicAccesses.h"

#include "MatrixExtent.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cudasan {
namespace {

class IntrinsicDescriber {
public:
  IntrinsicDescriber(IntrinsicInst &Call, FunctionAccesses &Found)
      : Call(Call), Found(Found), Builder(&Call),
        Name(Call.getCalledFunction()->getName()) {
    Name.consume_front("llvm.nvvm.");
    Name.split(Words, '.');
  }

  bool run() {
    findCommitWaitOrFence();
    if (!takesPointer(Call) || has("prefetch") ||
        is_contained({"prefetchu", "applypriority", "discard", "fence"},
                     Words[0]))
      return true;
    if (Words[0] == "atomic" || Words[0] == "ldu") {
      const uint64_t Size =
          Call.getDataLayout().getTypeStoreSize(Call.getType());
      const bool IsAtomic = Words[0] == "atomic";
      return add(0, IsAtomic, Builder.getInt64(Size), Size,
                 IsAtomic && canEncloseAtomic(Size));
    }
    if (has("mbarrier"))
      return add(0, !has("wait"), Builder.getInt64(BarrierSize), BarrierSize,
                 /*MayEnclose=*/false, AccessRole::Barrier);
    if (Name.starts_with("cp.async."))
      return has("bulk") ? describeBulkCopy() : describeCopy();
    if (Name.starts_with("st.bulk"))
      return add(0, true, Call.getArgOperand(1), 1);
    if (Words[0] == "ldmatrix" || Words[0] == "stmatrix")
      return add(0, Words[0] == "stmatrix", emitRowSize(Builder, Words),
                 RowAlignment);
    return Words[0] == "wmma" &&
           add(0, has("store"),
               emitTileSize(Builder, Words,
                            has("stride") ? lastArgument() : nullptr),
               1);
  }

private:
  bool has(StringRef Word) const { return is_contained(Words, Word); }
  Value *lastArgument() const {
    return Call.getArgOperand(Call.arg_size() - 1);
  }

  /// `cp.async.ca.shared.global.16`, and with `.s` a source size.
  bool describeCopy() {
    unsigned Bytes = 0;
    if (Words.size() < 6 || Words[5].getAsInteger(10, Bytes))
      return false;
    Value *Size = Builder.getInt64(Bytes);
    return add(1, false, has("s") ? lastArgument() : Size, Bytes) &&
           add(0, true, Size, Bytes);
  }

  void addOperation(AsyncOperation::Effect Does) {
    Found.Async.push_back({&Call, Builder.getTrue(), std::move(Does)});
  }

  void findCommitWaitOrFence() {
    const bool IsOfProducts = Words[0] == "wgmma";
    const abi::Queue Of =
        IsOfProducts ? abi::Queue::Products : abi::Queue::Copies;
    if (IsOfProducts || has("bulk")) {
      if (has("commit") || has("commit_group"))
        addOperation(GroupCommit{Of});
      if (has("wait") || has("wait_group"))
        addOperation(GroupWait{Of, Call.getArgOperand(0), has("read")});
    } else if (has("mbarrier") && has("wait") && !Call.use_empty()) {
      addOperation(PhaseWait{Call.getArgOperand(0),
                             has("parity") ? Call.getArgOperand(1) : nullptr});
    } else if (Name.starts_with("fence.proxy.async") && !has("global")) {
      addOperation(ProxyFence{});
    }
  }

  /// The mask of a multicast is the only 16-bit argument of a tile's copy, and
  /// the first flag says whether it counts.
  Value *multicastMask() {
    auto FirstOfWidth = [&](unsigned Bits) -> Value * {
      auto *Each = find_if(Call.args(), [&](const Value *Arg) {
        return Arg->getType()->isIntegerTy(Bits);
      });
      return Each == Call.arg_end() ? nullptr : Each->get();
    };
    return FirstOfWidth(1) == Builder.getTrue() ? FirstOfWidth(16) : nullptr;
  }

  /// `to, {barrier,} from, size`. Of a tensor, it is `to, barrier, map` or
  /// `from, map`, and then the coordinates.
  bool describeBulkCopy() {
    const auto *Rank = find_if(Words, [](StringRef Word) {
      return Word.size() == 2 && Word[1] == 'd';
    });
    // With a `cta_group` of 2, the mbarrier may be another block's.
    if (has("bytemask") ||
        (has("tensor") && (!has("tile") || has("gather4") || has("scatter4") ||
                           Rank == Words.end())) ||
        (has("g2s") && lastArgument() == Builder.getInt32(2)))
      return false;
    const unsigned Last =
        Call.getArgOperand(2)->getType()->isPointerTy() ? 2 : 1;
    BulkCopy Copy;
    Copy.Reduces = has("reduce");
    Copy.IsFromShared = Last == 1 || Name.contains("cta.to.cluster");
    if (Last == 2) {
      Copy.Barrier = Call.getArgOperand(1);
      Copy.Blocks = multicastMask();
    }
    if (has("tensor")) {
      (Copy.IsFromShared ? Copy.Source : Copy.Destination) =
          Call.getArgOperand(0);
      Copy.Map = Call.getArgOperand(Last);
      for (const int I : seq(Rank->front() - '0'))
        Copy.Coordinates.push_back(Call.getArgOperand(Last + 1 + I));
    } else {
      Copy.Destination = Call.getArgOperand(0);
      Copy.Source = Call.getArgOperand(Last);
      Copy.Size = Call.getArgOperand(Last + 1);
    }
    addOperation(Copy);
    addAccessesOf(Found.Async.back(), Copy, Found.Described);
    return true;
  }

  bool add(unsigned Index, bool Writes, Value *Size, uint64_t Unit,
           bool MayEnclose = false, AccessRole Is = AccessRole::Ordinary) {
    if (Size)
      Found.Described.push_back({&Call,
                                 Writes ? AccessKind::Write : AccessKind::Read,
                                 Call.getArgOperand(Index), Size, MayEnclose,
                                 alignmentFor(Unit), Is});
    return Size != nullptr;
  }

  IntrinsicInst &Call;
  FunctionAccesses &Found;
  IRBuilder<> Builder;
  StringRef Name;
  SmallVector<StringRef, 12> Words;
};

} // namespace

bool takesPointer(const CallBase &Call) {
  return any_of(Call.args(), [](const Value *Arg) {
    return Arg->getType()->isPtrOrPtrVectorTy();
  });
}

bool describeIntrinsic(IntrinsicInst &Call, FunctionAccesses &Found) {
  return IntrinsicDescriber(Call, Found).run();
}

} // namespace cudasan

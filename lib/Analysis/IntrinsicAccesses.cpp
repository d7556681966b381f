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
  IntrinsicDescriber(IntrinsicInst &Call, SmallVectorImpl<MemoryAccess> &Found)
      : Call(Call), Found(Found), Builder(&Call),
        Name(Call.getCalledFunction()->getName()) {
    Name.consume_front("llvm.nvvm.");
    Name.split(Words, '.');
  }

  bool run() {
    if (has("prefetch") ||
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
      return add(0, !has("wait"), Builder.getInt64(BarrierSize), BarrierSize);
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

  /// `to, {barrier,} from, size`
  bool describeBulkCopy() {
    if (has("tensor") || has("bytemask"))
      return false;
    const unsigned From =
        Call.getArgOperand(2)->getType()->isPointerTy() ? 2 : 1;
    Value *Size = Call.getArgOperand(From + 1);
    return add(From, false, Size, BulkAlignment) &&
           add(0, true, Size, BulkAlignment) &&
           (From == 1 ||
            add(1, true, Builder.getInt64(BarrierSize), BarrierSize));
  }

  bool add(unsigned Index, bool Writes, Value *Size, uint64_t Unit,
           bool MayEnclose = false) {
    if (Size)
      Found.push_back({&Call, Writes ? AccessKind::Write : AccessKind::Read,
                       Call.getArgOperand(Index), Size, MayEnclose,
                       alignmentFor(Unit)});
    return Size != nullptr;
  }

  IntrinsicInst &Call;
  SmallVectorImpl<MemoryAccess> &Found;
  IRBuilder<> Builder;
  StringRef Name;
  SmallVector<StringRef, 12> Words;
};

} // namespace

bool describeIntrinsic(IntrinsicInst &Call,
                       SmallVectorImpl<MemoryAccess> &Found) {
  return IntrinsicDescriber(Call, Found).run();
}

} // namespace cudasan

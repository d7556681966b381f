// Finds Hopper's asynchronous operations in inline PTX.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "AsyncPTX.h"

#include "cudasan/ABI/TensorMaps.h"

using namespace llvm;

namespace cudasan {
namespace {

using ptx::Operand;
using ptx::Statement;

bool hasModifierWith(const Statement &S, StringRef Prefix) {
  return any_of(S.Modifiers,
                [&](StringRef Each) { return Each.starts_with(Prefix); });
}

bool isPhaseWait(const Statement &S) {
  return S.Name == "mbarrier" && (S.has("try_wait") || S.has("test_wait"));
}

bool mayWait(const Statement &S) {
  return isPhaseWait(S) ||
         is_contained({"bar", "barrier", "ld", "atom"}, S.Name);
}

bool mayStore(const Statement &S) {
  return is_contained({"st", "stmatrix", "wmma"}, S.Name);
}

bool mayMeetOrAccess(const Statement &S) {
  return S.Name == "bar" || S.Name == "barrier" || S.has("mma_async") ||
         any_of(S.Operands, [](const Operand &Op) {
           return Op.Is == Operand::Kind::Address;
         });
}

class OperationFinder {
public:
  OperationFinder(CallBase &Call, ArrayRef<Statement> Body, size_t Index,
                  ptx::Evaluator &Values,
                  SmallVectorImpl<AsyncOperation> &Found)
      : Call(Call), Before(Body.take_front(Index)),
        After(Body.drop_front(Index + 1)), S(Body[Index]), Values(Values),
        Found(Found) {}

  bool run() {
    const bool IsProduct = S.Name == "wgmma";
    if (IsProduct || (S.Name == "cp" && S.has("bulk"))) {
      const abi::Queue Of =
          IsProduct ? abi::Queue::Products : abi::Queue::Copies;
      if (S.has("commit_group"))
        add(GroupCommit{Of});
      else if (S.has("wait_group"))
        add(GroupWait{Of, groupsLeft(), S.has("read")});
      else if (!S.has("fence") && !S.has("prefetch"))
        return Values.runs(S) && (IsProduct ? addProduct() : addCopy());
    } else if (isPhaseWait(S)) {
      addPhaseWait();
    } else if (S.Name == "fence" && S.has("proxy") &&
               hasModifierWith(S, "async") && !S.has("global")) {
      add(ProxyFence{});
    }
    return true;
  }

private:
  void add(AsyncOperation::Effect Does) {
    Value *Runs = Values.runs(S);
    Found.push_back({&Call,
                     Runs ? Runs : ConstantInt::getTrue(Call.getContext()),
                     std::move(Does), any_of(Before, mayWait),
                     any_of(Before, mayStore), any_of(After, mayMeetOrAccess)});
  }

  Value *integer(size_t Index, unsigned Bits) {
    return Index < S.Operands.size() ? Values.integer(S.Operands[Index], Bits)
                                     : nullptr;
  }

  Value *pointer(size_t Index, unsigned Space) {
    return Index < S.Operands.size() && Values.isAddress(S.Operands[Index])
               ? Values.pointer(S.Operands[Index], Space)
               : nullptr;
  }

  Value *groupsLeft() {
    Value *Left = integer(0, 32);
    return Left ? Left
                : ConstantInt::get(Type::getInt32Ty(Call.getContext()), 0);
  }

  void addPhaseWait() {
    const auto Spaces = ptx::spacesOf(S);
    if (Value *Barrier = pointer(1, Spaces.empty() ? 0 : Spaces[0]))
      add(PhaseWait{Barrier, S.has("parity") ? integer(2, 32) : nullptr});
  }

  /// `d, a, b, scale-d {, scale-a, scale-b {, {transpose-a,} transpose-b}}`
  bool addProduct() {
    const auto *Shape = find_if(
        S.Modifiers, [](StringRef Each) { return Each.starts_with("m64n"); });
    unsigned Columns = 0;
    if (S.has("sp") || S.Operands.size() < 4 || Shape == S.Modifiers.end() ||
        Shape->drop_front(4).split('k').first.getAsInteger(10, Columns) ||
        !Columns || Columns % 8)
      return false;
    constexpr size_t FirstTranspose = 6;
    const bool HasLeft = S.Operands[1].Is != Operand::Kind::Vector;
    auto Describe = [&](bool IsLeft) -> ProductOperand {
      return {integer(IsLeft ? 1 : 2, 64), IsLeft,
              IsLeft ? abi::RowsOfLeftOperand : Columns,
              S.Operands.size() > FirstTranspose
                  ? integer(FirstTranspose + (!IsLeft && HasLeft), 1)
                  : ConstantInt::getFalse(Call.getContext())};
    };
    bool AreAllKnown = true;
    for (const bool IsLeft : {true, false}) {
      if (IsLeft && !HasLeft)
        continue;
      if (const ProductOperand Each = Describe(IsLeft);
          Each.Descriptor && Each.IsTransposed)
        add(Each);
      else
        AreAllKnown = false;
    }
    return AreAllKnown;
  }

  /// `[map, {coordinates}]`
  bool describeTensor(const Operand &Tensor, BulkCopy &Copy) {
    if (Tensor.Is != Operand::Kind::Address || Tensor.Parts.size() != 2)
      return false;
    Copy.Map = Values.pointer(Tensor.Parts[0], 0);
    if (hasModifierWith(S, "im2col") || hasModifierWith(S, "tile::"))
      return Copy.Map;
    const Operand &All = Tensor.Parts[1];
    for (const Operand &Each :
         All.Is == Operand::Kind::Vector ? ArrayRef(All.Parts) : ArrayRef(All))
      Copy.Coordinates.push_back(Values.integer(Each, 32));
    return Copy.Map && !is_contained(Copy.Coordinates, nullptr) &&
           Copy.Coordinates.size() <= abi::MostTensorRank;
  }

  /// `[to], [from] {, size} {, [barrier]} {, im2col offsets} {, mask}`
  bool addCopy() {
    const auto Spaces = ptx::spacesOf(S);
    // With `.cta_group::2`, the mbarrier may be another block's.
    if (Spaces.size() != 2 || S.Operands.size() < 2 || S.has("cp_mask") ||
        S.has("ignore_oob") || S.has("cta_group::2"))
      return false;
    BulkCopy Copy;
    const bool IsToShared = Spaces[0] != 0, IsTensor = S.has("tensor");
    Copy.IsFromShared = Spaces[1] != 0;
    Copy.Reduces = S.has("reduce");
    if (!IsTensor || IsToShared)
      Copy.Destination = pointer(0, Spaces[0]);
    if (!IsTensor || !IsToShared)
      Copy.Source = pointer(1, Spaces[1]);
    size_t Next = 2;
    if (!IsTensor)
      Copy.Size = integer(Next++, 32);
    if (IsToShared)
      Copy.Barrier = pointer(Next++, Spaces[0]);
    const bool IsMulticast = hasModifierWith(S, "multicast");
    if (IsMulticast)
      Copy.Blocks = integer(Next + hasModifierWith(S, "im2col"), 16);
    const bool HasBothSides =
        IsTensor ? (Copy.Source || Copy.Destination) &&
                       describeTensor(S.Operands[IsToShared], Copy)
                 : Copy.Source && Copy.Destination && Copy.Size;
    if (!HasBothSides || (IsToShared && !Copy.Barrier) ||
        (IsMulticast && !Copy.Blocks))
      return false;
    add(std::move(Copy));
    return true;
  }

  CallBase &Call;
  const ArrayRef<Statement> Before, After;
  const Statement &S;
  ptx::Evaluator &Values;
  SmallVectorImpl<AsyncOperation> &Found;
};

} // namespace

bool mayHaveAsyncOperation(StringRef Text) {
  return Text.contains("wgmma") || Text.contains("bulk") ||
         Text.contains("fence.proxy");
}

bool isIgnoredWait(const CallBase &Call, ArrayRef<Statement> Body,
                   const Statement &S) {
  if (!isPhaseWait(S) || !Call.use_empty() || S.Operands.empty())
    return false;
  // A later statement could test a register that outlives this one.
  const bool IsOutput = S.Operands[0].Is == Operand::Kind::Argument;
  const bool IsInScope = Body.front().Is == Statement::Kind::OpenScope &&
                         Body.back().Is == Statement::Kind::CloseScope &&
                         any_of(Body, [&](const Statement &Other) {
                           return Other.Is == Statement::Kind::Register &&
                                  Other.Name == S.Operands[0].Name;
                         });
  return (IsOutput || IsInScope) && all_of(Body, [&](const Statement &Other) {
           return &Other == &S || Other.Is != Statement::Kind::Instruction ||
                  (Other.Name == "selp" && !Other.Operands.empty() &&
                   Other.Operands[0].Is == Operand::Kind::Argument);
         });
}

bool findAsyncOperations(CallBase &Call, ArrayRef<Statement> Body, size_t Index,
                         ptx::Evaluator &Values,
                         SmallVectorImpl<AsyncOperation> &Found) {
  return isIgnoredWait(Call, Body, Body[Index]) ||
         OperationFinder(Call, Body, Index, Values, Found).run();
}

} // namespace cudasan

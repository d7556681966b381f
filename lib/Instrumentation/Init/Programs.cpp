// Writes a function's stretches into the module's table: see ABI/Steps.h.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Programs.h"

#include "Instrumentation/Core/KernelInfo.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"

#include <set>

using namespace llvm;

namespace cudasan {
namespace {

/// Gives each shadow a place in the frame, as a linear-scan register allocator
/// would. Every thread of the device has such a frame, so places are reused.
class FrameLayout {
public:
  explicit FrameLayout(const Trail &Path)
      : Path(Path), Lives(Path.Definitions.size()),
        Places(Path.Definitions.size(), 0) {
    number();
    findLives();
    for (const Shadow Each : seq<Shadow>(1, Lives.size()))
      if (Lives[Each].First <= Lives[Each].Last)
        Waiting.push_back(Each);
    sort(Waiting, [&](Shadow A, Shadow B) {
      return std::pair(Lives[B].First, A) < std::pair(Lives[A].First, B);
    });
  }

  /// Places all that have begun by the step \p Index. Returns the first words
  /// of those that are needed after it.
  SmallVector<unsigned> advanceTo(size_t Index) {
    const size_t Now = Times[Index];
    for (; !Waiting.empty() && Lives[Waiting.back()].First <= Now;
         Waiting.pop_back()) {
      // A step reads its operands before it writes its result.
      release(Lives[Waiting.back()].First);
      place(Waiting.back());
    }
    release(Now);
    SmallVector<unsigned> Kept;
    for (const auto &[Last, Each] : Active)
      Kept.push_back(Places[Each] / 4);
    return Kept;
  }

  abi::BitsPlace placeOf(Shadow Each) const { return Places[Each]; }
  unsigned WordCount = 0;

private:
  struct Life {
    void include(size_t Time) {
      First = std::min(First, Time);
      Last = std::max(Last, Time);
    }
    size_t First = SIZE_MAX, Last = 0;
  };

  /// Each block's start and end have a time too.
  void number() {
    size_t Now = 0;
    for (const BasicBlock *Block : ReversePostOrderTraversal(&Path.F)) {
      Blocks[Block].include(Now++);
      while (Times.size() < Path.Steps.size() &&
             Path.Steps[Times.size()].At->getParent() == Block)
        Times.push_back(Now++);
      Blocks[Block].include(Now++);
    }
    assert(Times.size() == Path.Steps.size() && "steps are out of order");
  }

  void findLives() {
    std::vector<const BasicBlock *> Homes(Lives.size());
    std::vector<SmallVector<const BasicBlock *, 1>> Readers(Lives.size());
    for (const auto &[S, Time] : zip_equal(Path.Steps, Times)) {
      const BasicBlock *Block = S.At->getParent();
      for (const Shadow Each : {S.A, S.B}) {
        Lives[Each].include(Time);
        Readers[Each].push_back(Block);
      }
      Lives[S.To].include(Time);
      Homes[S.To] = Block;
      if (const BasicBlock *Phi = Path.Definitions[S.To].PhiBlock) {
        Homes[S.To] = Phi;
        Lives[S.To].include(Blocks[Block].Last);
        Lives[S.To].include(Blocks[Phi].First);
      }
    }
    for (const Shadow Each : seq<Shadow>(1, Lives.size())) {
      SmallPtrSet<const BasicBlock *, 8> Seen = {Homes[Each]};
      while (!Readers[Each].empty()) {
        const BasicBlock *Block = Readers[Each].pop_back_val();
        if (!Seen.insert(Block).second)
          continue;
        Lives[Each].include(Blocks[Block].First);
        for (const BasicBlock *Before : predecessors(Block))
          if (const auto Known = Blocks.find(Before); Known != Blocks.end()) {
            Lives[Each].include(Known->second.Last);
            Readers[Each].push_back(Before);
          }
      }
    }
  }

  void release(size_t Now) {
    for (; !Active.empty() && Active.begin()->first <= Now;
         Active.erase(Active.begin()))
      if (const abi::BitsPlace Old = Places[Active.begin()->second])
        Free[Old % 4].insert(Old);
  }

  void place(Shadow Each) {
    const unsigned Words = Path.Definitions[Each].Words;
    if (!Free[Words].empty()) {
      Places[Each] = Free[Words].extract(Free[Words].begin()).value();
    } else if (isUInt<14>(WordCount + Words)) {
      Places[Each] = WordCount * 4 + Words;
      WordCount += Words;
    }
    Active.emplace(Lives[Each].Last, Each);
  }

  const Trail &Path;
  std::vector<size_t> Times;
  DenseMap<const BasicBlock *, Life> Blocks;
  std::vector<Life> Lives;
  std::vector<abi::BitsPlace> Places;
  /// The one that begins first is the last.
  std::vector<Shadow> Waiting;
  /// By the ends of their lives.
  std::set<std::pair<size_t, Shadow>> Active;
  /// By their sizes.
  std::set<abi::BitsPlace> Free[4];
};

abi::Step encode(const Step &S, const Stretch &In, const FrameLayout &Frame) {
  const Scalar *Immediate = immediateOf(S);
  auto IndexOf = [&](const Scalar &Given) -> uint8_t {
    return !Given ? abi::Step::Nothing
           : &Given == Immediate
               ? abi::Step::TheConstant
               : find(In.Captured, Given) - In.Captured.begin();
  };
  return {S.Does,
          static_cast<uint8_t>(S.Bits),
          S.Flags,
          IndexOf(S.X),
          IndexOf(S.Y),
          IndexOf(S.Z),
          Frame.placeOf(S.To),
          Frame.placeOf(S.A),
          Frame.placeOf(S.B),
          Immediate ? static_cast<int32_t>(
                          cast<ConstantInt>(Immediate->Of)->getSExtValue())
                    : S.Constant,
          S.Site ? S.Site() : 0};
}

} // namespace

Programs writePrograms(const Trail &Path, ArrayRef<Stretch> Stretches,
                       uint32_t Kernel) {
  FrameLayout Frame(Path);
  std::vector<abi::Program> Headers;
  size_t MostCaptured = 0;
  for (const Stretch &Each : Stretches) {
    abi::Program Header = {};
    Header.StepCount = Each.End - Each.Begin;
    Header.Kernel = Kernel;
    Header.IsOfWarp = static_cast<bool>(Each.Lanes);
    for (const unsigned Word : Frame.advanceTo(Each.End - 1))
      if (Word < 64)
        Header.Kept |= uint64_t{1} << Word;
      else
        Header.KeepsMore = true;
    Headers.push_back(Header);
    MostCaptured = std::max(MostCaptured, Each.Captured.size());
  }

  Programs Written = {{},
                      sizeof(abi::ValueFrame) +
                          MostCaptured * sizeof(uint64_t) +
                          Frame.WordCount * sizeof(uint32_t)};
  for (const auto &[Each, Header] : zip_equal(Stretches, Headers)) {
    Header.CapturedCount = MostCaptured;
    Header.WordCount = Frame.WordCount;
    std::string Bytes = bytesOf(Header);
    for (const size_t Index : seq(Each.Begin, Each.End))
      Bytes += bytesOf(encode(Path.Steps[Index], Each, Frame));
    Written.Starts.push_back(Path.State.Groups.add(Bytes));
  }
  return Written;
}

} // namespace cudasan

// Which pool or block each byte belongs to, as the program has described it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "PoolMap.h"

#include <utility>

namespace cudasan {
namespace {

constexpr size_t MostReleasedKept = 4096;

PartRef poolOf(const PartRef &P) { return !P || P->IsPool ? P : P->Parent; }

} // namespace

abi::Bounds Part::entry() const {
  const auto First = static_cast<int64_t>(isLive() ? Begin : End);
  const auto Second = static_cast<int64_t>(isLive() ? End : Begin);
  return {First,
          Second | (isLive() && Noun ? abi::EndFlags : abi::UnpaddedFlag)};
}

void PoolMap::give(uint64_t Begin, uint64_t End, const PartRef &To) {
  Bytes.assign(Begin, End, To);
  OnChange(Begin, End);
}

template <class Predicate>
void PoolMap::giveWhere(uint64_t Begin, uint64_t End, const PartRef &To,
                        Predicate MayTake) {
  Bytes.forEach(Begin, End, [&](uint64_t From, uint64_t Stop, const auto &Old) {
    if (MayTake(Old))
      give(From, Stop, To);
  });
}

PartRef PoolMap::addPool(uint64_t Begin, uint64_t End, const HostCall *By) {
  PartRef Outer = Bytes.at(Begin);
  while (Outer && (Outer->FreedBy || !Outer->holds(Begin, End)))
    Outer = Outer->Parent;
  const PartRef Pool =
      std::make_shared<Part>(Part{Begin, End, true, Outer, By});
  giveWhere(Begin, End, Pool, [&](const PartRef &Old) {
    return !Old || Old == Outer || Old->FreedBy;
  });
  return Pool;
}

void PoolMap::removePool(const Part &Pool) {
  giveWhere(Pool.Begin, Pool.End, Pool.Parent,
            [&](const PartRef &Old) { return Old && Old->isWithin(Pool); });
}

PartRef PoolMap::addBlock(uint64_t Begin, uint64_t End, const HostCall *By) {
  PartRef Pool = poolOf(Bytes.at(Begin));
  while (Pool && !Pool->holds(Begin, End))
    Pool = poolOf(Pool->Parent);
  const PartRef Block =
      std::make_shared<Part>(Part{Begin, End, false, Pool, By});
  give(Begin, End, Block);
  return Block;
}

void PoolMap::resize(const PartRef &Block, uint64_t End) {
  const uint64_t OldEnd = std::exchange(Block->End, End);
  giveWhere(End, OldEnd, Block->Parent,
            [&](const PartRef &Old) { return Old && Old->isWithin(*Block); });
  give(std::min(OldEnd, End), End, Block);
  OnChange(Block->Begin, End);
}

void PoolMap::release(const PartRef &Block, const HostCall *By) {
  Block->FreedBy = By;
  giveWhere(Block->Begin, Block->End, Block,
            [&](const PartRef &Old) { return Old && Old->isWithin(*Block); });
  if (Released.size() == MostReleasedKept)
    Released.pop_front();
  Released.push_back(Block);
}

/// Makes the block's bytes within the range a block of their own.
PartRef PoolMap::cut(const PartRef &Block, uint64_t Begin, uint64_t End) {
  const PartRef Piece = std::make_shared<Part>(*Block);
  Piece->Begin = std::max(Begin, Block->Begin);
  Piece->End = std::min(End, Block->End);
  giveWhere(Piece->Begin, Piece->End, Piece,
            [&](const PartRef &Old) { return Old == Block; });
  return Piece;
}

void PoolMap::releaseRange(uint64_t Begin, uint64_t End, const HostCall *By) {
  Bytes.forEach(Begin, End, [&](uint64_t, uint64_t, PartRef Block) {
    if (!Block || !Block->isLive())
      return;
    if (Block->Begin < Begin || End < Block->End) {
      cut(Block, 0, Begin);
      cut(Block, End, UINT64_MAX);
      Block = cut(Block, Begin, End);
    }
    release(Block, By);
  });
}

void PoolMap::forget(uint64_t Begin, uint64_t End) {
  giveWhere(Begin, End, nullptr, [](const PartRef &Old) { return Old; });
}

PartRef PoolMap::findReleased(uint64_t Begin, uint64_t End) const {
  const auto Found =
      std::find_if(Released.rbegin(), Released.rend(), [&](const PartRef &P) {
        return P->Begin == Begin && P->End == End;
      });
  return Found == Released.rend() ? nullptr : *Found;
}

PartRef PoolMap::releasedAround(uint64_t Address) const {
  const auto Found =
      std::find_if(Released.rbegin(), Released.rend(), [&](const PartRef &P) {
        return P->holds(Address, Address + 1);
      });
  return Found == Released.rend() ? nullptr : *Found;
}

PartRef PoolMap::nearestBlock(uint64_t Address) const {
  const auto Gap = Bytes.runAt(Address);
  auto Sibling = [&](uint64_t At) {
    const PartRef P = Bytes.at(At);
    return P && !P->IsPool && P->Parent == Gap.Value ? P : nullptr;
  };
  const PartRef Before = Sibling(Gap.Begin - 1), After = Sibling(Gap.End);
  if (!Before || !After)
    return Before ? Before : After;
  return Address - Gap.Begin < Gap.End - Address ? Before : After;
}

} // namespace cudasan

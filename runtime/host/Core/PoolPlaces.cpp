// Says which block or pool a bad access or range offends against.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Pools.h"

#include <fmt/format.h>

namespace cudasan {
namespace {

struct Layer {
  const PoolMap &Map;
  const char *Block, *Pool, *Gap;
  /// Whether the bytes between blocks have memory behind them.
  bool HasSlab;
};

Layer ofPools(const PoolMap &Map) {
  return {Map, "pool block", "pool", "none of its blocks is there", true};
}
Layer ofMappings(const PoolMap &Map) {
  return {Map, "mapping", "reserved address range", "nothing is mapped there",
          false};
}

std::string named(const char *Noun, const Part &P) {
  return P.Name.empty() ? Noun : fmt::format("{} '{}'", Noun, P.Name);
}

/// Describes \p P as the object that an access has overflowed.
Place placeOf(const Layer &In, const Part &P) {
  Place Near = {P.Begin, P.End,
                named(P.Noun     ? P.Noun
                      : P.IsPool ? In.Pool
                                 : In.Block,
                      P),
                P.AllocatedBy};
  Near.IsOffLimits = P.IsPool;
  if (P.IsPool)
    Near.Note = In.Gap;
  else if (P.Parent && !P.Parent->Name.empty())
    Near.Note = "the block is in the " + named(In.Pool, *P.Parent);
  return Near;
}

/// For an address in \p P, which is a released block or a pool's gap.
Place placeWithin(const Layer &In, const Part &P, uint64_t Address) {
  const PartRef Nearest = P.IsPool ? In.Map.nearestBlock(Address) : nullptr;
  Place Near = placeOf(In, Nearest ? *Nearest : P);
  Near.FreedBy = P.FreedBy;
  return Near;
}

bool isInLiveBlock(const PoolMap &Map, uint64_t Begin, uint64_t End) {
  const PartRef P = Map.bytes().at(Begin);
  return P && P->isLive() && P->holds(Begin, End);
}

/// Allocators clear and copy whole slabs, or all of their used part, at once.
/// Around a block that is in no pool, nothing was ever put off limits.
bool isInBulk(const PoolMap &Map, const Part &First, const Span &S) {
  const Part *Pool = First.IsPool ? &First : First.Parent.get();
  if (Pool ? S.Begin <= Pool->Begin && Pool->End <= S.end() : First.isLive())
    return true;
  for (auto Next = Map.bytes().runAt(S.Begin); Next.End < S.end();) {
    Next = Map.bytes().runAt(Next.End);
    if (const PartRef &P = Next.Value;
        P && !P->IsPool && P.get() != &First && Next.End <= S.end())
      return true;
  }
  return false;
}

std::optional<Place> judge(const Layer &In, const Span &S) {
  const PartRef First = In.Map.bytes().at(S.Begin);
  // Rows may lie in different blocks, with anything between them.
  if (!First || (isInLiveBlock(In.Map, S.Begin, S.Begin + S.RowSize) &&
                 isInLiveBlock(In.Map, S.end() - S.RowSize, S.end())))
    return std::nullopt;
  if (In.HasSlab && isInBulk(In.Map, *First, S))
    return std::nullopt;
  return First->isLive() ? placeOf(In, *First)
                         : placeWithin(In, *First, S.Begin);
}

/// The part whose bounds the kernel had. The host may have released it since,
/// and have handed its bytes out again.
PartRef partSeen(const PoolMap &Map, const abi::FaultRecord &Fault) {
  const uint64_t One = Fault.Object.Begin;
  const uint64_t Other = Fault.Object.End & ~abi::EndFlags;
  const auto [Begin, End] = std::minmax(One, Other);
  const PartRef There = Map.bytes().at(Fault.Position);
  for (const PartRef &P :
       {There, Map.bytes().at(Fault.Root), Map.findReleased(Begin, End),
        There ? There->Parent : nullptr})
    if (P && P->Begin == Begin && P->End == End &&
        (One < Other || !P->isLive()))
      return P;
  return nullptr;
}

/// \p R says whether the bounds were live, and whether an allocation has them.
std::optional<Place> locate(const Layer &In, const abi::FaultRecord &Fault,
                            uint64_t Launch, const Report &R) {
  const uint64_t Address = Fault.Position, Root = Fault.Root;
  const PartRef Seen = partSeen(In.Map, Fault);
  // A kernel that starts late sees tensors that were allocated after its
  // launch. Its argument can only have been meant for their predecessor.
  if (Seen && Seen->Noun && Launch && Seen->FollowsLaunch >= Launch)
    if (const PartRef Earlier = In.Map.releasedAround(Address);
        Earlier && Earlier->holds(Root, Root + 1))
      return placeWithin(In, *Earlier, Address);
  const PartRef Hit = Seen ? Seen : In.Map.bytes().at(Address);
  PartRef Origin = In.Map.bytes().at(Root);
  if (Origin &&
      (Origin->IsPool || Origin->holds(Address, Address + Fault.Size)))
    Origin = nullptr;

  if (R.Kind == ErrorKind::OutOfBounds) {
    // While a change is under way, kernels see bounds that span the old and the
    // new blocks. No part has those, so name the block that the pointer is in.
    const PartRef Left = Seen || !Origin ? Hit : Origin;
    if (!Left || (R.Allocated && !Seen))
      return std::nullopt;
    return placeOf(In, *Left);
  }
  if (!Hit || R.Freed)
    return std::nullopt;
  // A pointer into a live block that overflows into a released one is out of
  // bounds, and no use after free. Adjacent mappings were a single object until
  // one was unmapped, so there it is a use after free.
  // A kernel that found a tensor at its root would not have looked further, so
  // that tensor came after the launch.
  const bool IsReused = Origin && Origin->Noun && Root == Origin->Begin &&
                        Hit->holds(Root, Root + 1);
  const bool IsStale =
      Hit->FreedBy && (!Origin || IsReused || !In.HasSlab ||
                       (Origin->FreedBy && Root != Origin->Begin &&
                        Hit->holds(Root, Root + 1)));
  return Origin && !IsStale ? placeOf(In, *Origin)
                            : placeWithin(In, *Hit, Address);
}

} // namespace

std::optional<Place> Pools::offendedBy(const Span &S) const {
  std::optional<Place> Near = judge(ofPools(Blocks), S);
  return Near ? Near : judge(ofMappings(Mappings), S);
}

Place Pools::placeOfReleased(const Part &Block) const {
  return placeWithin(ofPools(Blocks), Block, Block.Begin);
}

void Pools::explain(const abi::FaultRecord &Fault, uint64_t Launch,
                    Report &R) const {
  if (!R.Address || !R.Near ||
      (R.Kind != ErrorKind::OutOfBounds && R.Kind != ErrorKind::UseAfterFree))
    return;
  for (const Layer &In : {ofPools(Blocks), ofMappings(Mappings)})
    if (const std::optional<Place> Near = locate(In, Fault, Launch, R)) {
      const uint64_t Root = Fault.Root;
      if (Root < Near->Begin || Root > Near->End)
        R.Near->Argument.clear();
      R.Kind = Near->FreedBy ? ErrorKind::UseAfterFree : ErrorKind::OutOfBounds;
      return Near->describe(*R.Address, R);
    }
}

} // namespace cudasan

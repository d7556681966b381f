// The functions that checks are built from, which the pass links in.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Files that are linked on the device would share any other function, and each
// has its own tables.
#pragma clang attribute push(__attribute__((always_inline)),                   \
                             apply_to = function)

#include "Faults.h"
#include "Heap.h"
#include "Shadow.h"
#include "Variables.h"

using namespace cudasan;
using namespace cudasan::device;

namespace {

/// Where the shadow knows nothing. The result has no root if nothing does.
Origin searchBeyondShadow(int64_t Address, int64_t Root, uint64_t Variables) {
  const abi::Space Memory = spaceOf(Address);
  VariableSearch Search(Address, Root);
  const uint64_t Ending = Search.walk(Variables);
  if (!Search.hasFound())
    Search.walk(reinterpret_cast<uint64_t>(&__cudasan_variables));
  if (Search.hasFound())
    return Search.verdict(__cudasan_context.StrictMask);
  // Every local whose address could have come here is listed while it lives.
  if (Memory == abi::Space::Local && Ending == abi::NoMoreLists)
    return {Address + 1, Address, abi::staticRoot(0)};

  const Heap Blocks(deviceState());
  Heap::Block *Found = Blocks.find(Root);
  if (!Found ||
      (Root != current(Found->Begin) && !__cudasan_context.StrictMask))
    Found = Blocks.find(Address);
  return Found ? Heap::originOf(Found)
               : Origin{Unbounded.Begin, Unbounded.End, 0};
}

/// Only what the driver never allocated is certain to be no block.
bool isNoHeapPointer(int64_t Address) {
  return spaceOf(Address) != abi::Space::Global ||
         boundsAt<ShadowMemory>(__cudasan_context, Address).End !=
             Unbounded.End;
}

} // namespace

#pragma clang attribute pop

extern "C" {

abi::Bounds __cudasan_look_up(int64_t Root) {
  return lookUp<ShadowMemory>(__cudasan_context, Root);
}

/// What decides accesses that have failed the bounds of their root: one of
/// \p Size bytes at \p Address, and others that start up to \p Before bytes
/// earlier and \p After bytes later.
Origin __cudasan_resolve(int64_t Address, uint32_t Before, uint32_t After,
                         uint32_t Size, int64_t Begin, int64_t End,
                         int64_t Root, uint64_t Variables, uint32_t Site,
                         uint64_t CallPath, uint64_t Launch) {
  const abi::Context &Context = __cudasan_context;
  if (abi::isStaticRoot(Root) ||
      isFinal<ShadowMemory>(Context, {Begin, End}, Root))
    return {Begin, End, Root};
  abi::Bounds Found = boundsAt<ShadowMemory>(Context, Address);
  if (Found.End != Unbounded.End) {
#pragma nounroll
    for (int Side = 0; Side < 2; ++Side)
      Found = reachingTo<ShadowMemory>(
          Context, Found, Side ? Address + After : Address - Before);
    return {Found.Begin, Found.End, Root};
  }
  // The end of the object before an unpadded one is only used backwards.
  if (Root == Begin && Begin < End && Address >= End)
    return {Begin, End, Root};

  const Origin Beyond = searchBeyondShadow(Address, Root, Variables);
  if (Beyond.Root || !deviceState())
    return Beyond;
  if (Context.CountUnknown)
    add(deviceState()->UnknownChecks, 1);
  // A negative address fails even unbounded bounds.
  if (Size && Address > 0 &&
      __nvvm_isspacep_global(reinterpret_cast<void *>(Address)))
    probe({Site, CallPath, Launch}, Address, Size, Root);
  return {Unbounded.Begin, Unbounded.End, Root};
}

[[noreturn]] void __cudasan_report(uint32_t Site, uint64_t CallPath,
                                   uint64_t Launch, int64_t Position,
                                   uint64_t Size, int64_t Begin, int64_t End,
                                   int64_t Root, int64_t Subject,
                                   uint64_t Name) {
  stop({Site, CallPath, Launch},
       {Position, Size, {Begin, End, Root}, Subject, Name});
}

void __cudasan_recover(uint32_t Site, uint64_t CallPath, uint64_t Launch,
                       int64_t Position, uint64_t Size, int64_t Begin,
                       int64_t End, int64_t Root, int64_t Subject,
                       uint64_t Name) {
  goOn({Site, CallPath, Launch},
       {Position, Size, {Begin, End, Root}, Subject, Name});
}

void *__cudasan_allocate(uint32_t Site, uint64_t Size, uint64_t Alignment) {
  return Heap(deviceState()).allocate(Size, Alignment, nodeOf(Site));
}

void __cudasan_free(uint32_t Site, uint64_t CallPath, uint64_t Launch,
                    void *Pointer, uint32_t Recovers) {
  const auto Address = reinterpret_cast<int64_t>(Pointer);
  Heap Blocks(deviceState());
  Heap::Block *Found = Blocks.find(Address);
  if (!Found && (!Address || !isNoHeapPointer(Address))) {
    free(Pointer);
  } else if (Found && Address == current(Found->Begin) &&
             !claim(Found->FreedAt, nodeOf(Site))) {
    Blocks.quarantine(Found);
  } else {
    const Place Where = {Site, CallPath, Launch};
    const Fault Bad = {Address, 0, Found ? Heap::originOf(Found) : Origin{}};
    Recovers ? goOn(Where, Bad) : stop(Where, Bad);
  }
}

} // extern "C"

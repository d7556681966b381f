// Finds what decides an access that lies outside its root's bounds.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_RESOLVE_H
#define CUDASAN_RUNTIME_DEVICE_RESOLVE_H

#include "Faults.h"
#include "Heap.h"
#include "Shadow.h"
#include "Variables.h"

namespace cudasan::device {

struct Question {
  /// Its Object is the root's, and becomes the answer.
  Fault Access;
  uint64_t Variables;
  /// Other accesses start up to this many bytes earlier and later.
  uint32_t Before, After;
};

/// Reads the shadow through one copy of the code.
struct CalledShadow {};
template <>
inline abi::Bounds entryAt<CalledShadow>(const abi::Context &,
                                         int64_t Address) {
  return __cudasan_read_entry(Address);
}

inline bool mayBeBiased(int64_t Root) {
  return !__cudasan_context.StrictMask && deviceState() &&
         deviceState()->MayBeBiased[abi::biasSlot(Root)];
}

inline bool resolveInShadow(Question &Asked) {
  auto &Object = Asked.Access.Object;
  const int64_t Address = Asked.Access.Position;
  const abi::Context &Context = __cudasan_context;
  // These bounds may be a variable's, from __cudasan_find_bounds.
  if (spaceOf(Object.Root) != abi::Space::Global)
    Object.Begin = Object.End = 0;
  const abi::Bounds OfRoot = {Object.Begin, Object.End};
  if ((isFinal<CalledShadow>(Context, OfRoot, Object.Root) ||
       overflowsTensor<CalledShadow>(Context, OfRoot, Object.Root, Address)) &&
      !mayBeBiased(Object.Root))
    return true;

  // The back end makes a null that is one of a choice point to shared memory.
  if (Object.Begin == abi::NullLimit && !Object.End &&
      spaceOf(Address) != abi::Space::Global)
    return true;

  abi::Bounds Found = boundsAt<CalledShadow>(Context, Address);
  // The end of the object before an unpadded one is only used backwards.
  if (Found.End == Unbounded.End)
    return Object.Root == Object.Begin && Object.Begin < Object.End &&
           Address >= Object.End;
#pragma nounroll
  for (int IsAfter = 0; IsAfter < 2; ++IsAfter)
    if (const int64_t Distance = IsAfter ? Asked.After : -int64_t{Asked.Before})
      reachTo<CalledShadow>(Context, Found, Address + Distance);
  Object = {Found.Begin, Found.End, Object.Root};
  return true;
}

inline bool resolveAmongVariables(Question &Asked) {
  auto &Object = Asked.Access.Object;
  const int64_t Address = Asked.Access.Position;
  uint64_t ListsEnd = Asked.Variables;
  if (__cudasan_has_variables()) {
    VariableSearch Search(Address, Object.Root);
    ListsEnd = Search.walk(Asked.Variables);
    if (!Search.hasFound())
      Search.walk(reinterpret_cast<uint64_t>(&__cudasan_variables));
    if (Search.hasFound()) {
      Object = Search.verdict(__cudasan_context.StrictMask);
      return true;
    }
  }
  // A local whose address could have come here is listed while it lives.
  if (ListsEnd != abi::NoMoreLists || spaceOf(Address) != abi::Space::Local)
    return false;
  Object = {Address + 1, Address, abi::staticRoot(0)};
  return true;
}

inline bool resolveInHeap(Fault &Access) {
  const Heap Blocks(deviceState());
  Heap::Block *Found = Blocks.find(Access.Object.Root);
  if (!Found || (Access.Object.Root != current(Found->Begin) &&
                 !__cudasan_context.StrictMask))
    Found = Blocks.find(Access.Position);
  if (Found)
    Access.Object = Heap::originOf(Found);
  return Found;
}

inline void resolve(Question &Asked) {
  auto &Access = Asked.Access;
  if (abi::isStaticRoot(Access.Object.Root) || isOfDroppedPointer(Access) ||
      resolveInShadow(Asked) || resolveAmongVariables(Asked) ||
      resolveInHeap(Access))
    return;
  Access.Object.Begin = Unbounded.Begin;
  Access.Object.End = Unbounded.End;
  if (!deviceState())
    return;
  if (__cudasan_context.CountUnknown)
    add(deviceState()->UnknownChecks, 1);
  // A negative address fails even those bounds.
  if (Access.Size && Access.Position > 0 &&
      __nvvm_isspacep_global(reinterpret_cast<void *>(Access.Position))) {
    Access.Subject = 0;
    Access.Name = 0;
    probe(Access);
  }
}

} // namespace cudasan::device

#endif

// What a thread does about a bad access: stop, go on, or leave a note.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_FAULTS_H
#define CUDASAN_RUNTIME_DEVICE_FAULTS_H

#include "FaultKind.h"
#include "Keys.h"
#include "cudasan/ABI/Checkers.h"

namespace cudasan::device {

inline Global<abi::FaultRecords> *faultRecords() {
  return globalPointer<abi::FaultRecords>(__cudasan_context.Faults);
}

/// A real illegal access makes every CUDA call in the process return its
/// error, which a trap would not. It takes effect later.
inline void raiseError(bool IsMisaligned) {
  __cudasan_touch(IsMisaligned && deviceState() ? __cudasan_context.State + 1
                                                : 0);
}

/// Whether this thread is the first to fail. Its fellow lanes exit instead of
/// returning: if they waited, the warp might never run the one with work to do.
inline bool claimFault() {
  const uint32_t Warp =
      1 + (__nvvm_read_ptx_sreg_smid() << 8 | __nvvm_read_ptx_sreg_warpid());
  const uint32_t Claimant = claim(deviceState()->FaultClaimed, Warp);
  if (Claimant == Warp)
    __nvvm_exit();
  return !Claimant;
}

inline bool isOfAlignment(const Record &Written) {
  return Written.Text[0] == static_cast<char>(abi::Field::Alignment);
}

/// It does not return, but the compiler must not know: see EmitChecks.cpp.
inline void stop(Fault &Bad) {
  if (!deviceState()) {
    raiseError(false);
  } else if (claimFault()) {
    write(&faultRecords()->Fatal, Bad);
    raiseError(isOfAlignment(faultRecords()->Fatal));
  }
  // Trapping before the first thread's access has stopped us all could cut the
  // record short, or change the error.
#pragma nounroll
  for (const Patience Wait; Wait.lasts();)
    ;
  asm volatile("trap;");
}

/// Whether the access goes through abi::DroppedAddress. The root is tested too,
/// because a cast to shared or local memory keeps only an address's low bits.
inline bool isOfDroppedPointer(const Fault &Bad) {
  return !abi::isStaticRoot(Bad.Object.Root) &&
         (abi::isDropped(Bad.Object.Root) || abi::isDropped(Bad.Position));
}

/// A nonzero hash of what one report stands for: an access in the source, the
/// calls that led to it, and the kind of error.
inline uint64_t reportKey(const Fault &Bad) {
  // An access's subscript checks and its address check share a key. Only the
  // latter's text starts with the argument's name.
  uint64_t Node = nodeOf(Bad.Site);
  if (opensWith(Node, abi::Field::Argument))
    Node = nodeAfter(Node);
  // A race or a barrier has two sites, and either may notice. Their sum is the
  // same for both. The site's text already tells these kinds apart. The root
  // has the first site of an unwritten value.
  if (Bad.Name & abi::OtherSiteFlag)
    Node += Bad.Name + Bad.Object.Root;
  else
    Node += static_cast<uint64_t>(kindOf(Bad)) << 56;
  return keyOnPath(Node, Bad.CallPath);
}

/// If each lane added 1, a site that always fails would have the whole grid
/// queue for one word. Lanes with the same \p Key have the same \p Counter. One
/// of them gets its value from before, and the others 0.
inline uint64_t countByWarp(Global<uint64_t> &Counter, uint32_t Key) {
  const uint32_t Peers = __nvvm_match_any_sync_i32(__nvvm_activemask(), Key);
  return Peers & __nvvm_read_ptx_sreg_lanemask_lt()
             ? 0
             : add(Counter, __builtin_popcount(Peers));
}

/// Counts the fault, and records it if it is the first of its kind at its site.
/// Returns whether the count has reached abi::MostCountedRaces.
inline bool goOn(Fault &Bad) {
  if (!deviceState() || !deviceState()->Recovery.Records) {
    __cudasan_report_in_memory(localPointer(Bad));
    return false;
  }
  if (isOfDroppedPointer(Bad))
    return false;
  const uint64_t Site = reportKey(Bad);
  auto &State = deviceState()->Recovery;
#pragma nounroll
  for (uint32_t Tries = 0; Tries < abi::MostRecoveredSites; ++Tries) {
    const uint32_t Index = ((Site >> 56) + Tries) % abi::MostRecoveredSites;
    uint64_t Owner = current(State.Sites[Index]);
    if (!Owner)
      Owner = claim(State.Sites[Index], Site);
    if (Owner && Owner != Site)
      continue;
    const uint64_t Before = countByWarp(State.Counts[Index], Index);
    if (!Owner)
      write(globalPointer<abi::FaultRecord>(State.Records) +
                add(State.SiteCount, 1),
            Bad, Index + 1);
    return Before >= abi::MostCountedRaces;
  }
  add(State.Unrecorded, 1);
  return false;
}

/// An address that nothing knows may still be legal, and only the hardware can
/// tell. Other threads wait for its answer, so that their own accesses do not
/// stop the kernel before the note is written.
inline void probe(Fault &Unknown) {
  const uint64_t Page =
      (static_cast<uint64_t>(Unknown.Position) >> abi::PageShift) + 1;
  auto &Probed = deviceState()->ProbedPages[Page % abi::MostProbedPages];
  auto &Lock = deviceState()->NoteLocks[Page % abi::MostNotes];
  Record *Note = &faultRecords()->Notes[Page % abi::MostNotes];
#pragma nounroll
  for (const Patience Wait; current(Probed) != Page && Wait.lasts();) {
    if (current(Lock) || claim(Lock, 1))
      continue;
    write(Note, Unknown);
    __cudasan_touch(Unknown.Position & ~3);
    __nvvm_membar_sys();
    Note->Complete = 0;
    exchange(Probed, Page);
    __nvvm_membar_sys();
    exchange(Lock, 0);
  }
}

} // namespace cudasan::device

#endif

// The host's side of cudasan::mark_live and cudasan::mark_dead.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../Wrap.h"
#include "Pools.h"

using namespace cudasan;

extern "C" {

/// pool.h defines this in an executable or library that makes the calls.
__attribute__((weak, visibility("hidden"))) void __cudasan_has_marks();

void __cudasan_host_mark_live(const volatile void *Pointer, size_t Bytes) {
  events().pools().markedLive(CUDASAN_CALL("cudasan::mark_live"),
                              {reinterpret_cast<uint64_t>(Pointer), Bytes});
}

void __cudasan_host_mark_dead(const volatile void *Pointer, size_t Bytes) {
  events().pools().markedDead(CUDASAN_CALL("cudasan::mark_dead"),
                              {reinterpret_cast<uint64_t>(Pointer), Bytes});
}

} // extern "C"

__attribute__((constructor(101))) static void announceMarks() {
  if (__cudasan_has_marks)
    events().pools().expectPools();
}

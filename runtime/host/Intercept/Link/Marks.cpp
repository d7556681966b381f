// The host's side of cudasan::mark_live, mark_fresh and mark_dead.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Session/Session.h"

using namespace cudasan;

extern "C" void __cudasan_host_mark_live(const volatile void *Pointer,
                                         size_t Bytes) {
  session().poolChanged(
      {"cudasan::mark_live", __builtin_return_address(0)},
      {PoolEvent::MarkedLive, {reinterpret_cast<uint64_t>(Pointer), Bytes}});
}

extern "C" void __cudasan_host_mark_fresh(const volatile void *Pointer,
                                          size_t Bytes, void *Stream) {
  session().blockAllocated(
      {"cudasan::mark_fresh", __builtin_return_address(0)},
      /*Noun=*/nullptr, {reinterpret_cast<uint64_t>(Pointer), Bytes}, Stream);
}

extern "C" void __cudasan_host_mark_dead(const volatile void *Pointer,
                                         size_t Bytes) {
  session().poolChanged(
      {"cudasan::mark_dead", __builtin_return_address(0)},
      {PoolEvent::MarkedDead, {reinterpret_cast<uint64_t>(Pointer), Bytes}});
}

// Objects that all copies of the runtime in a process share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_PROCESSWIDE_H
#define CUDASAN_RUNTIME_HOST_PROCESSWIDE_H

#include <cstdint>
#include <link.h>

namespace cudasan {

enum class Slot : uint8_t {
  GpuRuntime,
  CpuRuntime,
  CpuContext,
  GaveHint,
  Count
};

/// Where the runtime for the device that this copy was linked for is kept.
Slot runtimeSlot();

bool hasCopyOfRuntime(const dl_phdr_info &Module);
bool isInExecutable();
/// Keeps the library that holds this copy from ever being unloaded.
void keepThisCopyLoaded();

/// Null if no copy has filled the slot.
void *findInSlot(Slot Where);
/// Returns what the slot holds afterwards, which may be another thread's.
void *fillSlot(Slot Where, void *Object);

/// The first copy to ask creates the object, which is never destroyed.
template <class T> T &processWide(Slot Where, T *(*Create)()) {
  void *Found = findInSlot(Where);
  return *static_cast<T *>(Found ? Found : fillSlot(Where, Create()));
}

} // namespace cudasan

#endif

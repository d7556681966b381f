// Objects that all copies of the runtime in a process share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_PROCESSWIDE_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_PROCESSWIDE_H

#include <cstdint>
#include <link.h>
#include <string>

namespace cudasan {

enum class Slot : uint8_t { GpuSession, CpuSession, CpuContext, Count };

bool hasCopyOfRuntime(const dl_phdr_info &Module);
bool isInExecutable();
/// Whether \p Address lies in an executable or library, and not in the heap.
bool isInModule(const void *Address);
bool isInCopyOfRuntime(const void *Address);
/// Keeps the library that holds this copy from ever being unloaded.
void keepThisCopyLoaded();

/// Null if no copy has filled the slot. Ends the process if it has a copy of
/// the runtime from another build, with which this one could share nothing.
void *findInSlot(Slot Where);
/// Returns what the slot holds afterwards, which may be another thread's.
void *fillSlot(Slot Where, void *Object);

/// The first copy to ask creates the object, which is never destroyed.
template <class T> T &processWide(Slot Where, T *(*Create)()) {
  void *Found = findInSlot(Where);
  return *static_cast<T *>(Found ? Found : fillSlot(Where, Create()));
}

using SymbolLookup = void *(*)(void *Library, const char *Symbol);
/// The C library's dlsym, past any that stands in for it.
SymbolLookup libcDlsym();

/// Runs no handlers, and bypasses our wrapper of _exit, which waits for
/// kernels.
[[noreturn]] void exitAtOnce(int Status);
[[noreturn]] void refuseToStart(const std::string &Why);

} // namespace cudasan

#endif

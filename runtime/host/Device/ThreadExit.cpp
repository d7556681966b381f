// Keeps a thread's exit from hanging in the driver.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ThreadExit.h"

#include "DriverContext.h"

#include <cxxabi.h>
#include <map>
#include <unistd.h>

extern "C" void *__dso_handle;

namespace cudasan {
namespace {

using ContextsById = std::map<ContextId, CUcontext>;

/// A `thread_local` object would be gone if the destructor of one of the
/// program's freed memory after it. This is made again instead.
thread_local ContextsById *Used = nullptr;

void drain(void *) {
  const std::unique_ptr<ContextsById> All(std::exchange(Used, nullptr));
  for (const auto &[Id, Context] : *All)
    if (idOf(Context) == Id) {
      const BesideCaptures Scope(Context);
      driver().cuStreamSynchronize(CU_STREAM_PER_THREAD);
    }
}

} // namespace

void drainOwnStreamAtThreadExit() {
  // The main thread's streams end with the process.
  static thread_local const bool IsMain = gettid() == getpid();
  CUcontext Context = IsMain ? nullptr : currentContext();
  const std::optional<ContextId> Id = idOf(Context);
  if (!Id)
    return;
  if (!Used) {
    Used = new ContextsById;
    // These run before the destructors of pthread keys, as the driver's is.
    __cxxabiv1::__cxa_thread_atexit(drain, nullptr, &__dso_handle);
  }
  Used->try_emplace(*Id, Context);
}

} // namespace cudasan

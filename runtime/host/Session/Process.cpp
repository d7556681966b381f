// Finds or starts the process's one session, and ties it to the process's life.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Watchdog.h"
#include "cudasan/ABI/Version.h"
#include "host/Device/DriverLibrary.h"
#include "host/Support/ProcessWide.h"

#include <dlfcn.h>

using namespace cudasan;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
/// See abi::HostRuntimePrefix.
extern const char
    RuntimeName[] asm("__cudasan_runtime_" CUDASAN_OBJECT_VERSION) =
        "__cudasan_runtime_" CUDASAN_OBJECT_VERSION;

__attribute__((weak, visibility("default"))) const char *
__cudasan_default_options();

// Other objects of this executable or library may define these.
#pragma GCC visibility push(hidden)
__attribute__((weak)) extern const abi::FilterRecord __start_cudasan_filters[],
    __stop_cudasan_filters[];
/// See abi::PoisonsName and abi::ChecksRacesName.
__attribute__((weak)) extern const char __cudasan_poisons,
    __cudasan_checks_races;
/// See pool.h.
__attribute__((weak)) void __cudasan_has_marks();
/// The dlsym of interpose.o.
__attribute__((weak)) void __cudasan_dlsym();
#pragma GCC visibility pop
}
// NOLINTEND(readability-identifier-naming)

namespace {

/// This copy's view of the process's session.
std::atomic<Session *> Found = nullptr;
/// Set only in the copy that started the session.
LockedSession *Own = nullptr;

RuntimeOptions readOptions() {
  RuntimeOptions Options;
  if (const char *Text =
          __cudasan_default_options ? __cudasan_default_options() : nullptr)
    if (const auto Error = Options.parse(Text))
      refuseToStart("in __cudasan_default_options: " + *Error);
  if (const char *Text = getenv("CUDASAN_OPTIONS"))
    if (const auto Error = Options.parse(Text))
      refuseToStart("in CUDASAN_OPTIONS: " + *Error);
  if (Options.Help)
    dprintf(STDERR_FILENO, "%s", RuntimeOptions::help().c_str());
  return Options;
}

Session *start() {
  auto OnCudaStarted = [] {
    startWatchdog(*Own);
    // Registered after cudart's own handler, and so run before it. The checked
    // code's cudart may start later than a library's.
    atexit([] { Own->cudaShuttingDown(); });
  };
  Own = new LockedSession(readOptions(), createDriverPlatform(),
                          {OnCudaStarted, reportBeforeAbruptExit});
  if (const auto Error = Own->start())
    refuseToStart(*Error);
  pthread_atfork([] { Own->beforeFork(); }, [] { Own->afterFork(false); },
                 [] { Own->afterFork(true); });
  return Own;
}

/// A version script may have kept the executable from exporting its dlsym. No
/// library can reach the CPU device but through a copy of the runtime.
bool seesWholeProcess() {
  return isCpuDevice() ||
         (__cudasan_dlsym && libcDlsym()(RTLD_DEFAULT, "dlsym") ==
                                 reinterpret_cast<void *>(__cudasan_dlsym));
}

__attribute__((constructor(101))) void onLoad() {
  session().codeLinked(
      {__start_cudasan_filters, __stop_cudasan_filters,
       &__cudasan_poisons != nullptr, &__cudasan_checks_races != nullptr,
       __cudasan_has_marks != nullptr, isInExecutable(), seesWholeProcess()});
}

/// A handler that is added this late runs after every library's destructors,
/// which may still free memory.
__attribute__((destructor)) void onUnload() {
  if (Own)
    on_exit(
        [](int Status, void *) {
          if (const int Final = Own->exiting(Status); Final != Status) {
            fflush(nullptr);
            exitAtOnce(Final);
          }
        },
        nullptr);
}

} // namespace

/// See abi::SteppedBackName.
extern "C" void __cudasan_stepped_back(uint64_t Address) {
  if (Session *Started = Found)
    Started->pointerSteppedBack(Address);
}

// The first call comes from a constructor, and the loader runs one at a time.
Session &cudasan::session() {
  if (!Found)
    Found = &processWide(isCpuDevice() ? Slot::CpuSession : Slot::GpuSession,
                         start);
  return *Found;
}

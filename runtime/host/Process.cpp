// Finds or starts the process's one runtime, and ties it to the process's life.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ProcessWide.h"
#include "Watchdog.h"
#include "cudasan/ABI/Version.h"

#include <unistd.h>

using namespace cudasan;

/// This copy's view of the process's runtime.
static std::atomic<Events *> ProcessRuntime;

extern "C" {
/// See abi::HostRuntimePrefix.
extern const char
    RuntimeName[] asm("__cudasan_runtime_" CUDASAN_OBJECT_VERSION) =
        "__cudasan_runtime_" CUDASAN_OBJECT_VERSION;

__attribute__((weak, visibility("default"))) const char *
__cudasan_default_options();
__attribute__((weak, visibility("hidden"))) extern const abi::FilterRecord
    __start_cudasan_filters[],
    __stop_cudasan_filters[];
/// See abi::PoisonsName.
__attribute__((weak, visibility("hidden"))) extern const char __cudasan_poisons;
[[noreturn]] void __real__exit(int);
}

namespace {

/// Set only in the copy that started the runtime.
Runtime *Own = nullptr;

[[noreturn]] void refuseToStart(const std::string &Why) {
  dprintf(STDERR_FILENO, "CudaSanitizer: %s\n", Why.c_str());
  __real__exit(1);
}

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

Events *start() {
  auto OnFirstContext = [] {
    startWatchdog(*Own);
    // Registered after cudart's own handler, and so run before it.
    atexit([] { Own->cudaShuttingDown(); });
  };
  Own = new Runtime(readOptions(), createPlatform(),
                    {OnFirstContext, awaitKernelsThroughWatchdog});
  if (const auto Error = Own->output().start())
    refuseToStart(*Error);
  pthread_atfork([] { Own->beforeFork(); }, [] { Own->afterForkInParent(); },
                 [] { Own->afterForkInChild(); });
  return Own;
}

__attribute__((constructor(101))) void onLoad() {
  events().filtersLinked(__start_cudasan_filters, __stop_cudasan_filters);
  if (&__cudasan_poisons)
    events().poisonRequested();
  if (isInExecutable())
    events().programStarted();
}

/// A handler that is added this late runs after every library's destructors,
/// which may still free memory.
__attribute__((destructor)) void onUnload() {
  if (Own)
    on_exit(
        [](int Status, void *) {
          if (const int Final = Own->exiting(Status); Final != Status) {
            fflush(nullptr);
            __real__exit(Final);
          }
        },
        nullptr);
}

} // namespace

/// See abi::SteppedBackName.
extern "C" void __cudasan_stepped_back(uint64_t Address) {
  if (Events *Started = ProcessRuntime)
    Started->pointerSteppedBack(Address);
}

/// See abi::LaunchResultDroppedName.
extern "C" void __cudasan_launch_result_dropped(int) {}

// The first call comes from a constructor, and the loader runs one at a time.
Events &cudasan::events() {
  if (!ProcessRuntime)
    ProcessRuntime = &processWide(runtimeSlot(), start);
  return *ProcessRuntime;
}

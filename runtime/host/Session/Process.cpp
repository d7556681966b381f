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
/// See abi::WatchTableName.
__attribute__((weak)) extern const void *__cudasan_watch_table;
/// See abi::AllIsWatchedName.
__attribute__((weak)) void __cudasan_all_is_watched();
/// See runtime/gfortran.
__attribute__((weak)) extern const char __cudasan_gfortran;
/// See pool.h.
__attribute__((weak)) void __cudasan_has_marks();
/// The dlsym of interpose.o.
__attribute__((weak)) void __cudasan_dlsym();
/// See Preload/Exits.cpp.
__attribute__((weak)) extern const char __cudasan_is_preloaded;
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
  // A sanitized executable's dlsym comes first, and serves as well.
  return isCpuDevice() || &__cudasan_is_preloaded ||
         (__cudasan_dlsym && libcDlsym()(RTLD_DEFAULT, "dlsym") ==
                                 reinterpret_cast<void *>(__cudasan_dlsym));
}

LinkedCode describeThisCopy() {
  auto IsAsked = [](const char *Option) {
    return &__cudasan_is_preloaded && launcher() &&
           launcher()->hasOption(Option);
  };
  return {__start_cudasan_filters,
          __stop_cudasan_filters,
          &__cudasan_poisons || IsAsked("-cudasan-init"),
          &__cudasan_checks_races || IsAsked("-cudasan-race"),
          __cudasan_has_marks != nullptr,
          isInExecutable(),
          seesWholeProcess(),
          &__cudasan_gfortran != nullptr,
          &__cudasan_watch_table,
          __cudasan_all_is_watched != nullptr};
}

/// A preloaded copy waits for a call of CUDA, so that a shell or a compiler
/// that the program starts writes no log and no statistics.
__attribute__((constructor(101))) void onLoad() {
  // The program may clear its environment.
  launcher();
  if (!&__cudasan_is_preloaded)
    session();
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

/// See abi::HostReadName.
extern "C" void __cudasan_host_read_poison(uint64_t Address) {
  if (Session *Started = Found)
    Started->poisonRead({"the host", __builtin_return_address(0)}, Address);
}

/// See abi::HostWriteName.
extern "C" void __cudasan_host_wrote_poison(uint64_t Address, uint64_t Size) {
  if (Session *Started = Found)
    Started->poisonWritten({Address, Size});
}

/// See abi::HostAccessName.
extern "C" void __cudasan_host_access(uint64_t Address, uint64_t Size,
                                      uint64_t Kind) {
  if (Session *Started = Found.load(std::memory_order_acquire))
    Started->hostAccessed(__builtin_return_address(0), {Address, Size},
                          static_cast<abi::HostAccess>(Kind));
}

/// See abi::HostRangeIsFreeName.
extern "C" uint64_t __cudasan_host_range_is_free(uint64_t Address,
                                                 uint64_t Size, uint64_t Kind) {
  Session *Started = Found.load(std::memory_order_acquire);
  return !Started || Started->isFreeForHost({Address, Size},
                                            static_cast<abi::HostAccess>(Kind));
}

Session *cudasan::startedSession() { return Found; }

Session &cudasan::session() {
  static Session &Joined = []() -> Session & {
    Session &Shared =
        processWide(isCpuDevice() ? Slot::CpuSession : Slot::GpuSession, start);
    Shared.codeLinked(describeThisCopy());
    return *(Found = &Shared);
  }();
  return Joined;
}

// The entry points of the driver API, and the lookups that lead to them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Handlers.h"
#include "host/Intercept/Entry.h"
#include "host/Support/ProcessWide.h"

#include <cstring>
#include <dlfcn.h>

namespace cudasan::handlers::driver_api {
namespace {

/// The driver has no last error, and leaves contexts to its caller.
const ApiTraits DriverApi = {
    [] { return Success; }, [](Status, bool, Status) {}, [] {},
    [](const void *Kernel, void *&Function) {
      Function = const_cast<void *>(Kernel);
      return Success;
    },
    [](Status Error) {
      const char *Name = "an unknown error";
      driver().cuGetErrorName(static_cast<CUresult>(Error), &Name);
      return Name;
    }};

void *findReal(Symbol &S) { return findDriverFunction(S.Name); }

} // namespace

// Code that was linked with the sanitizer calls __wrap_cuFoo. Other code
// reaches the function in __cudasan_export_cuFoo_, by a lookup or through
// interpose.o.
#define CUDASAN_ROW(Id, Name, Form, ...)                                       \
  static Symbol Symbol_##Id = {Name, Symbol::Form, DriverApi, findReal};       \
  CUDASAN_WRAP(Id, Name, __VA_ARGS__)                                          \
  extern "C" const auto __cudasan_export_##Id =                                \
      &Entry<Symbol_##Id, __VA_ARGS__>::enter<true>;
#include "Table.inc"
#undef CUDASAN_ROW

/// Each symbol, with the variable that holds its entry for other code.
static const std::pair<Symbol *, const void *> Exports[] = {
#define CUDASAN_ROW(Id, ...) {&Symbol_##Id, &__cudasan_export_##Id},
#include "Table.inc"
#undef CUDASAN_ROW
};

} // namespace cudasan::handlers::driver_api

using namespace cudasan;

static std::string_view baseName(std::string_view Name) {
  return Name.substr(0, Name.find('_'));
}

/// One name has several functions, with different parameters, and only the
/// address tells which the caller has been given.
static void *findWrapper(std::string_view Name, void *Function,
                         bool &IsWatched) {
  for (const auto &[S, Slot] : handlers::driver_api::Exports)
    if (baseName(S->Name) == baseName(Name)) {
      IsWatched = true;
      if (Function == findDriverFunction(S->Name)) {
        std::memcpy(static_cast<void *>(&Function), Slot, sizeof Function);
        return Function;
      }
    }
  return nullptr;
}

void *cudasan::wrapperOf(std::string_view Name, void *Function) {
  bool IsWatched = false;
  if (void *Wrapper =
          Function ? findWrapper(Name, Function, IsWatched) : nullptr)
    return Wrapper;
  // A version that is newer than our table may order streams unseen. The ones
  // without a suffix that it lacks are from before CUDA 4, and no longer work.
  if (IsWatched && !isInCopyOfRuntime(Function) &&
      Function != findDriverFunction(std::string(Name).c_str()))
    session().ordered(OrderEvent::Hidden);
  return Function;
}

static void *lookUpAndWrap(void *Library, const char *Name) {
  void *Found = libcDlsym()(Library, Name);
  bool IsWatched = false;
  void *Wrapper = Found ? findWrapper(Name, Found, IsWatched) : nullptr;
  return Wrapper ? Wrapper : Found;
}

/// Returns the function that the dlsym of interpose.o jumps to. The C library's
/// dlsym has to be entered with the caller's own return address, since
/// RTLD_NEXT and RTLD_DEFAULT depend on who asks. A lookup with RTLD_DEFAULT
/// finds our exports without help. AddressSanitizer calls this before it is
/// ready, so it must use no libc function that AddressSanitizer intercepts.
extern "C" [[gnu::no_sanitize("address", "thread")]] SymbolLookup
__cudasan_choose_dlsym(void *Library, const char *Name) {
  if (Library != RTLD_NEXT && Library != RTLD_DEFAULT && Name &&
      Name[0] == 'c' && Name[1] == 'u' && Name[2] >= 'A' && Name[2] <= 'Z')
    return lookUpAndWrap;
  // Another tool may stand in for dlsym too.
  static SymbolLookup Next = nullptr;
  SymbolLookup Known = __atomic_load_n(&Next, __ATOMIC_RELAXED);
  if (!Known) {
    Known = reinterpret_cast<SymbolLookup>(libcDlsym()(RTLD_NEXT, "dlsym"));
    __atomic_store_n(&Next, Known, __ATOMIC_RELAXED);
  }
  return Known;
}

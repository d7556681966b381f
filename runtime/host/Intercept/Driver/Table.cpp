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

/// Stands in for a version of a function that is newer than our table, whose
/// parameters we do not know. Once it is called, it may have ordered any
/// streams.
template <size_t Index> struct UnknownVersion {
  static inline std::atomic<void *> Real = nullptr;
  /// More than any function has: surplus words do no harm on x86-64.
  struct OnStack {
    Word Words[16];
  };
  static Status enter(Word A, Word B, Word C, Word D, Word E, Word F,
                      OnStack Rest) {
    if (const CallSite **UnderWay = session().callUnderWay();
        UnderWay && !*UnderWay)
      session().ordered(OrderEvent::Hidden);
    return reinterpret_cast<decltype(&enter)>(Real.load())(A, B, C, D, E, F,
                                                           Rest);
  }
  static void *claim(void *Function) {
    void *Earlier = nullptr;
    return Real.compare_exchange_strong(Earlier, Function) ||
                   Earlier == Function
               ? reinterpret_cast<void *>(enter)
               : nullptr;
  }
};

template <size_t... Indices>
static void *wrapUnknown(void *Function, std::index_sequence<Indices...>) {
  for (void *(*Claim)(void *) : {UnknownVersion<Indices>::claim...})
    if (void *Wrapper = Claim(Function))
      return Wrapper;
  session().ordered(OrderEvent::Hidden);
  return Function;
}

/// One name has several functions, with different parameters, and only the
/// address tells which the caller has been given.
void *cudasan::wrapperOf(std::string_view Name, void *Function) {
  Name = baseName(Name);
  bool IsWatched = false;
  for (const auto &[S, Slot] : handlers::driver_api::Exports)
    if (Function && baseName(S->Name) == Name) {
      IsWatched = true;
      if (Function == findDriverFunction(S->Name)) {
        std::memcpy(static_cast<void *>(&Function), Slot, sizeof Function);
        return Function;
      }
    }
  // The versions without a suffix that the table lacks are from before CUDA 4.
  if (!IsWatched || isInCopyOfRuntime(Function) ||
      Function == findDriverFunction(std::string(Name).c_str()))
    return Function;
  return wrapUnknown(Function, std::make_index_sequence<32>());
}

static void *lookUpAndWrap(void *Library, const char *Name) {
  void *Found = libcDlsym()(Library, Name);
  // Another library may have a function, or a variable, of the same name.
  return Found && Found == findDriverFunction(Name) ? wrapperOf(Name, Found)
                                                    : Found;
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
  if (Library != RTLD_NEXT && Library != RTLD_DEFAULT && Name &&
      lookUpForCompiler)
    if (const SymbolLookup Wrapping = lookUpForCompiler(Name))
      return Wrapping;
  // Another tool may stand in for dlsym too.
  static SymbolLookup Next = nullptr;
  SymbolLookup Known = __atomic_load_n(&Next, __ATOMIC_RELAXED);
  if (!Known) {
    Known = reinterpret_cast<SymbolLookup>(libcDlsym()(RTLD_NEXT, "dlsym"));
    __atomic_store_n(&Next, Known, __ATOMIC_RELAXED);
  }
  return Known;
}

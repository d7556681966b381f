// Makes the driver API's entry points from the runtime API's bodies.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_DRIVERENTRY_H
#define CUDASAN_RUNTIME_CPU_API_DRIVERENTRY_H

#include "Entry.h"

#include <cuda.h>
#include <cudaTypedefs.h>

namespace cudasan::cpu {

/// One exported form of a function, such as cuMemcpyHtoD_v2_ptds.
struct DriverFunction {
  const char *Symbol;
  void *Address;
  /// The version of CUDA from which cuGetProcAddress chooses this form.
  int Since;
  DefaultStream Default;
};

/// Converts an argument of the driver API to the runtime API's type for it. The
/// two give their enumerators the same numbers and most of their structs the
/// same layout, but the driver API holds device addresses in integers.
template <class To, class From> To asArgument(From Given) {
  static_assert(sizeof(To) == sizeof(From));
  if constexpr (std::is_convertible_v<From, To>) {
    return Given;
  } else if constexpr (std::is_enum_v<From>) {
    return static_cast<To>(Given);
  } else {
    if constexpr (std::is_pointer_v<From> && std::is_pointer_v<To>)
      if constexpr (!std::is_function_v<std::remove_pointer_t<From>>)
        static_assert(sizeof(*Given) == sizeof(std::remove_pointer_t<To>));
    return __builtin_bit_cast(To, Given);
  }
}

template <class Signature, auto Body, const char *Name, Needs What,
          DefaultStream Default>
struct DriverEntry;

template <class... Declared, class... Taken, void (*Body)(Call &, Taken...),
          const char *Name, Needs What, DefaultStream Default>
struct DriverEntry<CUresult (*)(Declared...), Body, Name, What, Default> {
  static CUresult enter(Declared... Given) {
    Call Api(Interface::Driver, Default);
    try {
      Api.begin(What);
      Body(Api, asArgument<Taken>(Given)...);
      return static_cast<CUresult>(Api.succeed());
    } catch (const Failure &Why) {
      return static_cast<CUresult>(
          Api.failWith(Why, Name, __builtin_return_address(0)));
    }
  }
};

} // namespace cudasan::cpu

// The linker gathers the DriverFunctions into one table, for DriverLookup.cpp.
// Names are only ever quoted or pasted here, since cuda.h renames many of them.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUDASAN_DRIVER_ENTRY(Id, Name, Symbol, Signature, Since, What,         \
                             Default, ...)                                     \
  static constexpr char NameOf##Id[] = Name;                                   \
  using EntryOf##Id = DriverEntry<Signature, __VA_ARGS__, NameOf##Id,          \
                                  Needs::What, DefaultStream::Default>;        \
  extern "C" Signature resolve##Id() { return &EntryOf##Id::enter; }           \
  extern "C" decltype(EntryOf##Id::enter) export##Id asm(Symbol)               \
      __attribute__((ifunc("resolve" #Id)));                                   \
  __attribute__((                                                              \
      used, retain, section("cudasan_driver_functions"),                       \
      aligned(                                                                 \
          alignof(DriverFunction)))) static const DriverFunction RowOf##Id = { \
      Symbol, reinterpret_cast<void *>(&EntryOf##Id::enter), Since,            \
      DefaultStream::Default}

/// Exports a body as Name with the suffix Form (_v2, say), which CUDA has had
/// since version Since. cudaTypedefs.h gives the signature for that version.
#define CUDASAN_CU(Name, Form, Since, ...)                                     \
  CUDASAN_DRIVER_ENTRY(Driver##Name##Form, #Name, #Name #Form,                 \
                       PFN_##Name##_v##Since, Since, Context, Legacy,          \
                       __VA_ARGS__)
#define CUDASAN_CU_CONTEXTLESS(Name, Form, Since, ...)                         \
  CUDASAN_DRIVER_ENTRY(Driver##Name##Form, #Name, #Name #Form,                 \
                       PFN_##Name##_v##Since, Since, Nothing, Legacy,          \
                       __VA_ARGS__)
/// Also exports the form whose default stream is the thread's, whose name
/// ends in Suffix: _ptds or _ptsz.
#define CUDASAN_CU_BOTH(Name, Form, Suffix, Since, ...)                        \
  CUDASAN_DRIVER_ENTRY(Driver##Name##Form, #Name, #Name #Form,                 \
                       PFN_##Name##_v##Since, Since, Context, Legacy,          \
                       __VA_ARGS__);                                           \
  CUDASAN_DRIVER_ENTRY(Driver##Name##Form##Suffix, #Name, #Name #Form #Suffix, \
                       PFN_##Name##_v##Since, Since, Context, PerThread,       \
                       __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#endif

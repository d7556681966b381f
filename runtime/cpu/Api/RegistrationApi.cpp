// The calls by which compiled files hand over their device code.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Call.h"

#include "LoadedCode.h"
using namespace cudasan;
using namespace cudasan::cpu;

namespace {

struct FatBinaryWrapper {
  uint32_t Magic, Version;
  const void *Data;
};

/// Registering does not initialise the device, so a program may still fork.
template <class Action> auto withModules(Action Act) {
  // An orphan's lock may be held for ever, by a thread that it does not have.
  Scheduler::Lock Held(context().Mutex, std::defer_lock);
  if (!context().IsOrphaned)
    Held.lock();
  return Act(context().Code);
}

} // namespace

extern "C" {

Module *__cudaRegisterFatBinary(const FatBinaryWrapper *Wrapper) {
  std::string Why;
  const void *Code = Wrapper->Magic == cudasan::abi::cpu::ModuleMagic
                         ? Wrapper->Data
                         : loadCode(Wrapper, Why);
  Module *New = withModules([&](Modules &All) {
    return All.add(static_cast<const cudasan::abi::cpu::Module *>(Code));
  });
  if (!New)
    refuseCall(
        __func__, __builtin_return_address(0),
        "this much shared memory in variables that several files can reach");
  New->WhyNotRunnable = Why;
  return New;
}

void __cudaRegisterFunction(Module *Owner, const void *Stub, char *,
                            const char *Name) {
  withModules([&](Modules &All) { All.addKernel(*Owner, Stub, Name); });
}

void __cudaRegisterVar(Module *Owner, const void *Symbol, char *,
                       const char *Name) {
  withModules([&](Modules &All) { All.addSymbol(*Owner, Symbol, Name); });
}

void __cudaRegisterManagedVar(Module *Owner, void **Address, char *,
                              const char *Name) {
  withModules([&](Modules &All) { *Address = All.makeManaged(*Owner, Name); });
}

char __cudaInitModule(Module *Owner) {
  if (!Owner->Code)
    refuseCall(__func__, __builtin_return_address(0),
               "code that was built for a GPU (a __managed__ variable)");
  return 1;
}

void __cudaRegisterFatBinaryEnd(Module *) {}

/// Libraries stay loaded, so this comes only at exit, and kernels may run on.
void __cudaUnregisterFatBinary(Module *) {}

// Only code that was built for a GPU has these, and is refused when it is used.

void __cudaRegisterHostVar() {}
void __cudaRegisterUnifiedTable() {}
void __cudaRegisterSurface() {}
void __cudaRegisterTexture() {}

} // extern "C"

// The calls that start, end and switch between contexts.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverEntry.h"

using namespace cudasan::cpu;

void cudasan::cpu::endContext(Call &Api, CUctx_st &Ended) {
  require(!Api.Thread.IsInCallback, cudaErrorNotPermitted);
  CpuContext &C = Api.Context;
  auto IsOther = [&](const CUctx_st &Each) {
    return &Each != &Ended && Each.isAlive();
  };
  const bool IsLast = !IsOther(C.Primary) &&
                      std::none_of(C.Created.begin(), C.Created.end(), IsOther);
  if (IsLast) {
    // The host runtime has waited for kernels. Any that still runs is stopped,
    // and other threads' calls must not add work meanwhile.
    C.StickyError = cudaErrorContextIsDestroyed;
    C.Cores.fail(C.StickyError);
  }
  Api.drain(C.Queue.afterEverything());
  C.Streams.destroyAllOf(Ended);
  C.Events.destroyAllOf(Ended);
  C.Known.removeAllOf(&Ended);
  C.Captures.erase(std::remove_if(C.Captures.begin(), C.Captures.end(),
                                  [&](const auto &Ongoing) {
                                    return Ongoing->Owner == &Ended;
                                  }),
                   C.Captures.end());
  Ended = {};
  if (IsLast) {
    C.Code.reset();
    C.VariablesInUse = nullptr;
    C.Cores.reset();
    C.StickyError = cudaSuccess;
  }
}

namespace {

void setFlagsOf(CUctx_st &Context, unsigned Flags) {
  require(!(Flags & ~CU_CTX_FLAGS_MASK));
  Context.Settings.Flags = Flags;
}

CUctx_st &primary(Call &Api, CUdevice Device) {
  requireDevice(Device);
  return Api.Context.Primary;
}

void retainPrimary(Call &Api, CUcontext *Out, CUdevice Device) {
  require(Out);
  *Out = &Api.Context.start(primary(Api, Device));
  ++Api.Context.PrimaryRetains;
}

void releasePrimary(Call &Api, CUdevice Device) {
  CUctx_st &Primary = primary(Api, Device);
  require(Api.Context.PrimaryRetains, InvalidContext);
  if (!--Api.Context.PrimaryRetains && !Api.Context.IsPrimaryUsedByRuntime)
    endContext(Api, Primary);
}

void resetPrimary(Call &Api, CUdevice Device) {
  endContext(Api, primary(Api, Device));
}

void setPrimaryFlags(Call &Api, CUdevice Device, unsigned Flags) {
  setFlagsOf(primary(Api, Device), Flags);
}

void getPrimaryState(Call &Api, CUdevice Device, unsigned *Flags,
                     int *IsActive) {
  at(Flags) = primary(Api, Device).Settings.Flags;
  at(IsActive) = Api.Context.Primary.isAlive();
}

/// The newer forms can also limit a context to some multiprocessors.
template <class... Affinity> struct Create {
  static void body(Call &Api, CUcontext *Out, Affinity..., unsigned Flags,
                   CUdevice Device) {
    requireDevice(Device);
    require(Out);
    CUctx_st New;
    setFlagsOf(New, Flags);
    *Out = &Api.Context.start(Api.Context.Created.emplace_back(New));
    Api.Thread.Contexts.push_back(*Out);
  }
};

void destroy(Call &Api, CUcontext Handle) {
  require(Handle);
  require(&Api.named(Handle) != &Api.Context.Primary, InvalidContext);
  endContext(Api, *Handle);
  if (auto &Stack = Api.Thread.Contexts;
      !Stack.empty() && Stack.back() == Handle)
    Stack.pop_back();
}

void push(Call &Api, CUcontext Handle) {
  require(Handle);
  Api.Thread.Contexts.push_back(&Api.known(Handle));
}

void pop(Call &Api, CUcontext *Out) {
  require(!Api.Thread.Contexts.empty(), InvalidContext);
  setIfWanted(Out, Api.Thread.Contexts.back());
  Api.Thread.Contexts.pop_back();
}

void setCurrent(Call &Api, CUcontext Handle) {
  if (Handle)
    Api.known(Handle);
  if (!Api.Thread.Contexts.empty())
    pop(Api, nullptr);
  if (Handle)
    push(Api, Handle);
}

void getCurrent(Call &Api, CUcontext *Out) {
  at(Out) = Api.Thread.Contexts.empty() ? nullptr : Api.Thread.Contexts.back();
}

void getId(Call &Api, CUcontext Handle, unsigned long long *Id) {
  at(Id) = Api.named(Handle).Id;
}

void getDeviceOf(Call &Api, CUdevice *Device, CUcontext Handle) {
  Api.named(Handle);
  at(Device) = 0;
}
void getDevice(Call &Api, CUdevice *Device) {
  getDeviceOf(Api, Device, nullptr);
}

void getFlags(Call &Api, unsigned *Flags) {
  at(Flags) = Api.current().Settings.Flags;
}
[[maybe_unused]] void setFlags(Call &Api, unsigned Flags) {
  setFlagsOf(Api.current(), Flags);
}

/// CUDA 3.2 brought the API with 64-bit sizes, and there has been none since.
void getApiVersion(Call &Api, CUcontext Handle, unsigned *Version) {
  Api.named(Handle);
  at(Version) = 3020;
}

} // namespace

CUDASAN_CU_CONTEXTLESS(cuDevicePrimaryCtxRetain, , 7000, retainPrimary);
CUDASAN_CU_CONTEXTLESS(cuDevicePrimaryCtxRelease, _v2, 11000, releasePrimary);
CUDASAN_CU_CONTEXTLESS(cuDevicePrimaryCtxReset, _v2, 11000, resetPrimary);
CUDASAN_CU_CONTEXTLESS(cuDevicePrimaryCtxSetFlags, _v2, 11000, setPrimaryFlags);
CUDASAN_CU_CONTEXTLESS(cuDevicePrimaryCtxGetState, , 7000, getPrimaryState);
CUDASAN_CU_CONTEXTLESS(cuCtxCreate, _v2, 3020, Create<>::body);
CUDASAN_CU_CONTEXTLESS(cuCtxCreate, _v3, 11040,
                       Create<CUexecAffinityParam *, int>::body);
CUDASAN_CU_CONTEXTLESS(cuCtxDestroy, _v2, 4000, destroy);
CUDASAN_CU_CONTEXTLESS(cuCtxPushCurrent, _v2, 4000, push);
CUDASAN_CU_CONTEXTLESS(cuCtxPopCurrent, _v2, 4000, pop);
CUDASAN_CU_CONTEXTLESS(cuCtxSetCurrent, , 4000, setCurrent);
CUDASAN_CU_CONTEXTLESS(cuCtxGetCurrent, , 4000, getCurrent);
CUDASAN_CU_CONTEXTLESS(cuCtxGetId, , 12000, getId);
CUDASAN_CU_CONTEXTLESS(cuCtxGetDevice, , 2000, getDevice);
CUDASAN_CU_CONTEXTLESS(cuCtxGetFlags, , 7000, getFlags);
CUDASAN_CU_CONTEXTLESS(cuCtxGetApiVersion, , 3020, getApiVersion);
#if CUDA_VERSION >= 12010
CUDASAN_CU_CONTEXTLESS(cuCtxSetFlags, , 12010, setFlags);
#endif
#if CUDA_VERSION >= 12050
CUDASAN_CU_CONTEXTLESS(cuCtxCreate, _v4, 12050,
                       Create<CUctxCreateParams *>::body);
#endif
#if CUDA_VERSION >= 13000
CUDASAN_CU_CONTEXTLESS(cuCtxGetDevice, _v2, 13000, getDeviceOf);
#endif

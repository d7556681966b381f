// The calls of the driver API that the runtime makes for itself.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_DEVICE_DRIVERCALLS_H
#define CUDASAN_RUNTIME_HOST_DEVICE_DRIVERCALLS_H

#include "DriverLibrary.h"

#include <cuda.h>

namespace cudasan {

// clang-format off
#define CUDASAN_DRIVER_CALLS(X)                                                \
  X(cuArray3DGetDescriptor) X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxGetId) \
  X(cuCtxGetLimit) X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuCtxSetLimit)     \
  X(cuCtxSynchronize) X(cuDeviceGetAttribute) X(cuDeviceTotalMem)              \
  X(cuEventCreate) X(cuEventDestroy) X(cuEventQuery) X(cuEventRecord)          \
  X(cuEventSynchronize) X(cuFuncGetAttribute) X(cuFuncGetModule)               \
  X(cuFuncSetAttribute) X(cuGetErrorName) X(cuGraphAddKernelNode)              \
  X(cuGraphChildGraphNodeGetGraph) X(cuGraphDestroyNode) X(cuGraphGetNodes)    \
  X(cuGraphKernelNodeGetAttribute) X(cuGraphKernelNodeGetParams)               \
  X(cuGraphMemAllocNodeGetParams) X(cuGraphMemFreeNodeGetParams)               \
  X(cuGraphMemcpyNodeGetParams) X(cuGraphMemsetNodeGetParams)                  \
  X(cuGraphNodeGetType) X(cuInit) X(cuKernelGetFunction) X(cuLaunchKernel)     \
  X(cuMemAddressFree) X(cuMemAddressReserve) X(cuMemAlloc) X(cuMemFree)        \
  X(cuMemFreeAsync) X(cuMemFreeHost) X(cuMemHostGetDevicePointer)              \
  X(cuMemHostRegister) X(cuMemcpyDtoHAsync) X(cuMemcpyHtoDAsync)               \
  X(cuMemsetD32Async) X(cuModuleGetFunction) X(cuModuleGetGlobal)              \
  X(cuModuleGetLoadingMode) X(cuModuleLoadData)                                \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuPointerGetAttribute)      \
  X(cuPointerGetAttributes) X(cuStreamCreate) X(cuStreamGetCtx)                \
  X(cuStreamGetFlags) X(cuStreamQuery) X(cuStreamSynchronize)                  \
  X(cuStreamWaitEvent) X(cuThreadExchangeStreamCaptureMode)                    \
  X(cuStreamDestroy) X(cuDevicePrimaryCtxGetState)                             \
  X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxRetain)                     \
  X(cuGraphClone) X(cuGraphDestroy) X(cuGraphExecDestroy)                      \
  X(cuGraphExecGetFlags) X(cuGraphInstantiateWithFlags)                        \
  X(cuGraphKernelNodeCopyAttributes) X(cuGraphKernelNodeSetParams)             \
  X(cuGraphLaunch) X(cuGraphNodeFindInClone) X(cuDriverGetVersion)             \
  X(cuGraphExecKernelNodeSetParams) X(cuModuleLoadDataEx) X(cuModuleUnload)  \
  X(cuGraphAddMemsetNode)
// clang-format on

/// Fails with CUDA_ERROR_NOT_FOUND where the driver or the function is missing.
template <class Signature> class DriverCall;
template <class... Parameters> class DriverCall<CUresult(Parameters...)> {
public:
  DriverCall(const char *Symbol)
      : Found(reinterpret_cast<decltype(Found)>(findDriverFunction(Symbol))) {}
  CUresult operator()(Parameters... Given) const {
    return Found ? Found(Given...) : CUDA_ERROR_NOT_FOUND;
  }

private:
  CUresult (*Found)(Parameters...);
};

struct DriverCalls {
// cuda.h renames calls to their current versions, so quote after expansion.
#define CUDASAN_QUOTE(Name) #Name
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUDASAN_DECLARE(Name)                                                  \
  DriverCall<decltype(::Name)> Name = CUDASAN_QUOTE(Name);
  // NOLINTEND(bugprone-macro-parentheses)
  CUDASAN_DRIVER_CALLS(CUDASAN_DECLARE)

  // Not every cuda.h declares these, or declares them in this form.
  DriverCall<CUresult(CUstream, CUstreamCaptureStatus *, cuuint64_t *,
                      CUgraph *, const CUgraphNode **, size_t *)>
      GetCaptureInfo = "cuStreamGetCaptureInfo_v2";
  DriverCall<CUresult(CUgraph, CUgraphNode *, CUgraphNode *, size_t *)>
      GetEdges = "cuGraphGetEdges";
  DriverCall<CUresult(CUgraph, const CUgraphNode *, const CUgraphNode *,
                      size_t)>
      AddEdges = "cuGraphAddDependencies";
  DriverCall<CUresult(CUgraph, CUgraphNode *, CUgraphNode *, uint64_t *Data,
                      size_t *)>
      GetEdgesWithData = "cuGraphGetEdges_v2";
  DriverCall<CUresult(CUstream, CUcontext *Primary, void **Green)>
      GetPrimaryContext = "cuStreamGetCtx_v2";
  DriverCall<CUresult(const char **, CUfunction)> GetName = "cuFuncGetName";
  DriverCall<CUresult(CUfunction, size_t Index, size_t *Offset, size_t *Size)>
      GetParameter = "cuFuncGetParamInfo";
};

/// All are found at the first use, which must come before the session's lock.
inline const DriverCalls &driver() {
  static const DriverCalls Loaded;
  return Loaded;
}

} // namespace cudasan

#endif

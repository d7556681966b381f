// Keeps the thread's last error as the program would have it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RuntimeApi.h"

#include "host/Device/DriverContext.h"
#include "host/Support/ProcessWide.h"

CUDASAN_REAL(cudaGetLastError);
CUDASAN_REAL(cudaPeekAtLastError);
CUDASAN_REAL(cudaGetDevice);
CUDASAN_REAL(cudaGetErrorName);
CUDASAN_REAL(cudaGetErrorString);
CUDASAN_REAL(cudaGetFuncBySymbol);
extern "C" cudaError_t __real___cudaPopCallConfiguration(dim3 *, dim3 *,
                                                         size_t *, void *);

namespace cudasan {
namespace {

thread_local bool HasChevrons = false, HasUnreadError = false;

/// Code that was linked without the sanitizer may share our cudart, and take
/// the last error unseen.
Status peek() {
  const Status Last = realcudaPeekAtLastError();
  if (Last == Success && std::exchange(HasUnreadError, false))
    session().lastErrorRead();
  return Last;
}

void explain(Status Error) {
  // A driver that is merely too old also gives cudaErrorInsufficientDriver, so
  // ask cuInit whether there really is no GPU.
  if (Error != cudaErrorNoDevice && Error != cudaErrorInsufficientDriver &&
      Error != cudaErrorStubLibrary)
    return;
  if (const CUresult Result = driver().cuInit(0);
      Result == CUDA_ERROR_NO_DEVICE || Result == CUDA_ERROR_STUB_LIBRARY ||
      Result == CUDA_ERROR_NOT_FOUND)
    session().gpuIsMissing();
}

void end(Status Before, bool HasFailed, Status Result) {
  explain(Result);
  if (Result == Success && HasFailed && Before == Success)
    realcudaGetLastError();
  // We have refused the call, so cudaGetLastError must return the error too.
  // The only way to set it is to make a call that fails with that error.
  if (Result == InvalidValue && !HasFailed)
    realcudaGetDevice(nullptr);
}

/// A thread has no context before its first call that needs one.
void bindContext() {
  if (idOf(currentContext()))
    return;
  const Status Before = realcudaPeekAtLastError();
  if (cudaStreamCaptureStatus State;
      cudaStreamIsCapturing(cudaStreamPerThread, &State) && Before == Success)
    realcudaGetLastError();
}

/// A stub is a function of the program's, and the driver's handles are not.
Status findFunction(const void *Kernel, void *&Function) {
  auto *Found = static_cast<cudaFunction_t>(const_cast<void *>(Kernel));
  const Status Result =
      isInModule(Kernel) ? realcudaGetFuncBySymbol(&Found, Kernel) : 0;
  Function = Found;
  return Result;
}

const char *nameOf(Status Error) {
  return realcudaGetErrorName(static_cast<cudaError_t>(Error));
}

/// A program may learn of an error from a call that has no wrapper.
cudaError_t beforeDescribing(cudaError_t Error) {
  if (Error != cudaSuccess && Error != cudaErrorNotReady) {
    session().errorSeen();
    explain(Error);
  }
  return Error;
}

} // namespace

const ApiTraits RuntimeApi = {peek, end, bindContext, findFunction, nameOf};

bool isRuntime13() {
  int Version = 0;
  cudaRuntimeGetVersion(&Version);
  return Version >= 13000;
}

bool takeChevrons() { return std::exchange(HasChevrons, false); }

void launchResultDropped() {
  // At the thread's end, look once more whether other code has read the error.
  struct AtThreadEnd {
    ~AtThreadEnd() { peek(); }
  };
  thread_local const AtThreadEnd Last;
  HasUnreadError = true;
  session().launchResultDropped();
}

void lastErrorLost() { HasUnreadError = false; }

} // namespace cudasan

using namespace cudasan;

extern "C" {

/// See abi::LaunchResultDroppedName.
void __cudasan_launch_result_dropped(int) { launchResultDropped(); }

/// Only the stub of a `<<<>>>` calls this, whichever compiler has made it.
cudaError_t __wrap___cudaPopCallConfiguration(dim3 *Grid, dim3 *Block,
                                              size_t *SharedBytes,
                                              void *Stream) {
  const cudaError_t Result =
      __real___cudaPopCallConfiguration(Grid, Block, SharedBytes, Stream);
  HasChevrons = Result == cudaSuccess;
  return Result;
}

const char *__wrap_cudaGetErrorString(cudaError_t Error) {
  return realcudaGetErrorString(beforeDescribing(Error));
}

const char *__wrap_cudaGetErrorName(cudaError_t Error) {
  return realcudaGetErrorName(beforeDescribing(Error));
}

} // extern "C"

// A libcuda.so.1 with one context, whose device memory is the host's. It runs no
// kernels. Link it with -Bsymbolic, so that it hands out its own functions.

#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <map>
#include <mutex>
#include <string_view>

namespace {

std::mutex Mutex;
/// The id of each live allocation, by its address.
auto &Ids = *new std::map<CUdeviceptr, unsigned long long>;

} // namespace

CUresult cuCtxGetCurrent(CUcontext *Context) {
  *Context = reinterpret_cast<CUcontext>(&Mutex);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext, unsigned long long *Id) {
  *Id = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *Bytes, CUdevice) {
  *Bytes = size_t{8} << 30;
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream) { return CUDA_SUCCESS; }

CUresult cuMemHostGetDevicePointer(CUdeviceptr *Address, void *Host, unsigned) {
  *Address = reinterpret_cast<CUdeviceptr>(Host);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *Address, size_t Size) {
  static unsigned long long LastId = 0;
  const std::lock_guard Held(Mutex);
  *Address =
      reinterpret_cast<CUdeviceptr>(aligned_alloc(512, (Size + 511) & -512));
  Ids[*Address] = ++LastId;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr Address) {
  const std::lock_guard Held(Mutex);
  if (!Ids.erase(Address))
    return CUDA_ERROR_INVALID_VALUE;
  free(reinterpret_cast<void *>(Address));
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *Value, CUpointer_attribute Which,
                               CUdeviceptr Address) {
  const std::lock_guard Held(Mutex);
  if (Which != CU_POINTER_ATTRIBUTE_BUFFER_ID || !Ids.count(Address))
    return CUDA_ERROR_INVALID_VALUE;
  *static_cast<unsigned long long *>(Value) = Ids[Address];
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr To, const void *From, size_t Size) {
  memcpy(reinterpret_cast<void *>(To), From, Size);
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *Name, void **Function, int, cuuint64_t,
                          CUdriverProcAddressQueryResult *) {
  const std::map<std::string_view, void *> All = {
      {"cuGetProcAddress", reinterpret_cast<void *>(cuGetProcAddress)},
      {"cuMemAlloc", reinterpret_cast<void *>(cuMemAlloc)},
      {"cuMemFree", reinterpret_cast<void *>(cuMemFree)},
      {"cuMemcpyHtoD", reinterpret_cast<void *>(cuMemcpyHtoD)}};
  *Function = All.count(Name) ? All.at(Name) : nullptr;
  return CUDA_SUCCESS;
}

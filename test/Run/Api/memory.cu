// Allocations, copies, fills and symbols behave as on a GPU, errors included.
//
// RUN: %clangxx_sanitized -O1 %s -o %t %if cpu %{ -DON_CPU %}
// RUN: %run --silent %t

#include "Inputs/Api.h"

#include <cstdint>
#include <numeric>
#include <vector>

constexpr cudaError_t Invalid = cudaErrorInvalidValue;

// The CPU device's own calls, for ranges that the sanitizer would stop. On a GPU
// it would stop these too, in the driver.
#ifdef ON_CPU
#define DEVICE_REFUSES(Call) FAILS(Invalid, Call)
#else
#define DEVICE_REFUSES(Call)
#endif
extern "C" {
decltype(cudaMemcpy) __real_cudaMemcpy;
decltype(cudaMemset) __real_cudaMemset;
decltype(cudaMemset2D) __real_cudaMemset2D;
cudaError_t __real_cudaMemcpyToSymbol(const void *, const void *, size_t,
                                      size_t, cudaMemcpyKind);
}

static cudaMemoryType typeOf(const void *Pointer) {
  cudaPointerAttributes Attributes;
  EXPECT_OK(cudaPointerGetAttributes(&Attributes, Pointer));
  return Attributes.type;
}

static void allocations() {
  char *Small, *Managed, *Pinned;
  EXPECT_OK(cudaMalloc(&Small, 3));
  EXPECT_OK(cudaMallocManaged(&Managed, 3));
  EXPECT_OK(cudaMallocHost(&Pinned, 3));
  HOLDS(reinterpret_cast<uintptr_t>(Small) % 512 == 0);
  HOLDS(typeOf(Small + 2) == cudaMemoryTypeDevice);
  HOLDS(typeOf(Managed) == cudaMemoryTypeManaged);
  HOLDS(typeOf(Pinned) == cudaMemoryTypeHost);
  HOLDS(typeOf(&Small) == cudaMemoryTypeUnregistered);
  FAILS(Invalid, cudaMallocManaged(&Managed, 3, 0));
  FAILS(Invalid, cudaMalloc(static_cast<void **>(nullptr), 3));

  size_t Free, Total;
  EXPECT_OK(cudaMemGetInfo(&Free, &Total));
  HOLDS(Free > 0 && Free < Total);
  FAILS(cudaErrorMemoryAllocation, cudaMalloc(&Small, Total + 1));
}

static void registered() {
  alignas(4096) static char Pages[8192];
  char *Alias;
  FAILS(Invalid, cudaHostGetDevicePointer(&Alias, Pages, 0));
  EXPECT_OK(cudaHostRegister(Pages, sizeof Pages, cudaHostRegisterMapped));
  FAILS(cudaErrorHostMemoryAlreadyRegistered,
        cudaHostRegister(Pages + 4096, 4096, 0));
  HOLDS(typeOf(Pages + 5000) == cudaMemoryTypeHost);
  EXPECT_OK(cudaHostGetDevicePointer(&Alias, Pages + 8, 0));
  EXPECT_OK(cudaMemset(Alias, 'x', 1));
  HOLDS(Pages[8] == 'x');
  EXPECT_OK(cudaHostUnregister(Pages));
  FAILS(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(Pages));
}

static void hints() {
  char *Managed;
  EXPECT_OK(cudaMallocManaged(&Managed, 4096));
#if CUDART_VERSION >= 13000
  const cudaMemLocation Here = {cudaMemLocationTypeDevice, 0};
  EXPECT_OK(cudaMemPrefetchAsync(Managed, 4096, Here, 0));
#else
  const int Here = 0;
  EXPECT_OK(cudaMemPrefetchAsync(Managed, 4096, Here));
#endif
  EXPECT_OK(cudaMemAdvise(Managed, 4096, cudaMemAdviseSetReadMostly, Here));
  FAILS(Invalid,
        cudaMemAdvise(sequence(1), 4, cudaMemAdviseSetReadMostly, Here));
}

static void linearCopies() {
  int *Device = sequence(4), *Other = sequence(4);
  std::vector<int> Host(1024, -1);
  EXPECT_OK(cudaMemcpy(Device, Other + 2, 8, cudaMemcpyDeviceToDevice));
  EXPECT_OK(cudaMemcpyPeer(Device + 2, 0, Other, 0, 4));
  EXPECT_OK(cudaMemset(Device + 3, 0x101, 4));
  EXPECT_OK(cudaMemcpy(Host.data(), Device, 16, cudaMemcpyDefault));
  HOLDS(Host[0] == 2 && Host[1] == 3 && Host[2] == 0 && Host[3] == 0x01010101 &&
        Host[4] == -1);

  EXPECT_OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  // Beyond the sanitizer's padding too.
  DEVICE_REFUSES(
      __real_cudaMemcpy(Device, Host.data(), 4096, cudaMemcpyHostToDevice));
  DEVICE_REFUSES(
      __real_cudaMemcpy(Host.data(), Device, 4096, cudaMemcpyDeviceToHost));
  DEVICE_REFUSES(__real_cudaMemset(Device, 0, 4096));
  FAILS(Invalid, cudaMemset(Host.data(), 0, 4));
  FAILS(Invalid, cudaMemcpy(Host.data(), Device, 4, cudaMemcpyHostToDevice));
  FAILS(Invalid, cudaMemcpy(nullptr, Device, 4, cudaMemcpyDeviceToHost));
  FAILS(cudaErrorInvalidMemcpyDirection,
        cudaMemcpy(Device, Other, 4, static_cast<cudaMemcpyKind>(7)));
}

static void pitchedCopies() {
  char Host[2][3][4], Back[2][3][4] = {};
  std::iota(&Host[0][0][0], &Host[0][0][0] + sizeof Host, 0);
  cudaMemcpy3DParms Up = {};
  Up.srcPtr = {Host, 4, 4, 3};
  Up.extent = {4, 3, 2};
  Up.kind = cudaMemcpyDefault;
  EXPECT_OK(cudaMalloc3D(&Up.dstPtr, Up.extent));
  const cudaPitchedPtr Box = Up.dstPtr;
  HOLDS(Box.pitch == 512 && Box.xsize == 4 && Box.ysize == 3);
  EXPECT_OK(cudaMemcpy3D(&Up));
  EXPECT_OK(cudaMemset3D(Box, 50, {1, 2, 2}));
  EXPECT_OK(
      cudaMemset2D(static_cast<char *>(Box.ptr) + 3, Box.pitch, 60, 1, 2));
  EXPECT_OK(cudaMemcpy2D(Back, 4, Box.ptr, Box.pitch, 4, 6, cudaMemcpyDefault));
  Host[0][0][0] = Host[0][1][0] = Host[1][0][0] = Host[1][1][0] = 50;
  Host[0][0][3] = Host[0][1][3] = 60;
  HOLDS(memcmp(Host, Back, sizeof Host) == 0);

  cudaMemcpy3DParms Corner = Up;
  Corner.srcPtr = Box;
  Corner.srcPos = {2, 2, 1};
  Corner.dstPtr = {Back, 4, 4, 3};
  Corner.dstPos = {1, 1, 0};
  Corner.extent = {1, 1, 1};
  EXPECT_OK(cudaMemcpy3D(&Corner));
  HOLDS(Back[0][1][1] == Host[1][2][2]);

  FAILS(cudaErrorInvalidPitchValue,
        cudaMemcpy2D(Back, 2, Box.ptr, Box.pitch, 4, 2, cudaMemcpyDefault));
  DEVICE_REFUSES(__real_cudaMemset2D(Box.ptr, Box.pitch, 0, 4, 100));
}

__constant__ int Digits[4] = {1, 2, 3, 4};
__device__ int Number;

__global__ void joinDigits() {
  for (int Digit : Digits)
    Number = Number * 10 + Digit;
}

static int joined() {
  int Value;
  joinDigits<<<1, 1>>>();
  EXPECT_OK(cudaMemcpyFromSymbol(&Value, Number, sizeof Value));
  return Value;
}

static void symbols() {
  const int Nine = 9;
  EXPECT_OK(cudaMemcpyToSymbol(Digits, &Nine, 4, 8));
  HOLDS(joined() == 1294);
  size_t Size;
  int *Address;
  EXPECT_OK(cudaGetSymbolSize(&Size, Digits));
  EXPECT_OK(cudaGetSymbolAddress(reinterpret_cast<void **>(&Address), Number));
  HOLDS(Size == 16 && result(Address) == 1294 &&
        typeOf(Address) == cudaMemoryTypeDevice);
  DEVICE_REFUSES(
      __real_cudaMemcpyToSymbol(Digits, &Nine, 4, 13, cudaMemcpyDefault));
  FAILS(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(Size, &Nine, 4));
  FAILS(cudaErrorInvalidMemcpyDirection,
        cudaMemcpyToSymbol(Digits, &Nine, 4, 0, cudaMemcpyDeviceToHost));

  EXPECT_OK(cudaDeviceReset());
  HOLDS(joined() == 1234);
}

static void pools() {
  cudaMemPoolProps Properties = {};
  Properties.allocType = cudaMemAllocationTypePinned;
  Properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t Pool;
  EXPECT_OK(cudaMemPoolCreate(&Pool, &Properties));
  auto Read = [&](cudaMemPoolAttr Which) {
    uint64_t Value;
    EXPECT_OK(cudaMemPoolGetAttribute(Pool, Which, &Value));
    return Value;
  };

  // A large block, whose pages would be gone if it were freed too early.
  const size_t Size = 8 << 20;
  int *Block, *Out = pinnedZero();
  cudaStream_t Stream = newStream();
  const Gate Held;
  EXPECT_OK(cudaMallocFromPoolAsync(&Block, Size, Pool, Stream));
  // The pool counts the padding too.
  const uint64_t Used = Read(cudaMemPoolAttrUsedMemCurrent);
  HOLDS(Used >= Size && Used <= Size + 512);
  EXPECT_OK(cudaMemsetAsync(Block, 0, Size, Stream));
  Held.close(Stream);
  append<<<1, 1, 0, Stream>>>(Block, 7);
  EXPECT_OK(cudaMemcpyAsync(Out, Block, 4, cudaMemcpyDefault, Stream));
  EXPECT_OK(cudaFreeAsync(Block, Stream));
  HOLDS(Held.open());
  HOLDS(result(Out) == 7);
  HOLDS(Read(cudaMemPoolAttrUsedMemCurrent) == 0 &&
        Read(cudaMemPoolAttrUsedMemHigh) == Used);
  EXPECT_OK(cudaMemPoolDestroy(Pool));

  // In all, far more than there is.
  for (int Round = 0; Round < 2000; ++Round) {
    EXPECT_OK(cudaMallocAsync(&Block, 256 << 20, Stream));
    EXPECT_OK(cudaFreeAsync(Block, Stream));
  }
  waitForKernels();
}

static void poolsByLocation() {
#if CUDART_VERSION >= 13000
  cudaMemLocation Device = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t Default, Found;
  EXPECT_OK(cudaDeviceGetDefaultMemPool(&Default, 0));
  EXPECT_OK(
      cudaMemGetDefaultMemPool(&Found, &Device, cudaMemAllocationTypePinned));
  HOLDS(Found == Default);
  EXPECT_OK(cudaMemSetMemPool(&Device, cudaMemAllocationTypePinned, Default));
  EXPECT_OK(cudaMemGetMemPool(&Found, &Device, cudaMemAllocationTypePinned));
  HOLDS(Found == Default);
#endif
}

int main() {
  allocations();
  registered();
  hints();
  linearCopies();
  pitchedCopies();
  pools();
  poolsByLocation();
  symbols();
}

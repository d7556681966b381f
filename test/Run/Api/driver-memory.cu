// The driver API allocates, describes, copies, sets and maps memory as on a GPU.
//
// RUN: %clangxx_sanitized -O1 %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t
// RUN: %clangxx_sanitized -O1 -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s -o %t \
// RUN:   -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t

#include "Inputs/Driver.h"

template <class T> static T ask(CUpointer_attribute Which, CUdeviceptr About) {
  T Answer = {};
  EXPECT_DONE(cuPointerGetAttribute(&Answer, Which, About));
  return Answer;
}

static void kinds() {
  CUdeviceptr Device, Managed, Ordered, Begin;
  void *Pinned;
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemAlloc(&Device, 0));
  EXPECT_DONE(cuMemAlloc(&Device, 100));
  EXPECT_DONE(cuMemAllocManaged(&Managed, 100, CU_MEM_ATTACH_GLOBAL));
  EXPECT_DONE(cuMemHostAlloc(&Pinned, 100, CU_MEMHOSTALLOC_DEVICEMAP));
  EXPECT_DONE(cuMemAllocAsync(&Ordered, 100, nullptr));

  size_t Size;
  EXPECT_DONE(cuMemGetAddressRange(&Begin, &Size, Device + 99));
  HOLDS(Begin == Device && Size >= 100);
  HOLDS(ask<unsigned>(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, Device) ==
        CU_MEMORYTYPE_DEVICE);
  HOLDS(ask<unsigned>(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, addressOf(Pinned)) ==
        CU_MEMORYTYPE_HOST);
  HOLDS(ask<unsigned>(CU_POINTER_ATTRIBUTE_IS_MANAGED, Managed) &&
        !ask<unsigned>(CU_POINTER_ATTRIBUTE_IS_MANAGED, Device));
  HOLDS(ask<uint64_t>(CU_POINTER_ATTRIBUTE_BUFFER_ID, Device) !=
        ask<uint64_t>(CU_POINTER_ATTRIBUTE_BUFFER_ID, Managed));
  CUmemoryPool Pool;
  EXPECT_DONE(cuDeviceGetDefaultMemPool(&Pool, 0));
  HOLDS(ask<CUmemoryPool>(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, Ordered) ==
        Pool);

  // Only the call that takes a list accepts an unknown address.
  unsigned Type = 7;
  CUpointer_attribute Which = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void *Answer = &Type;
  GIVES(CUDA_ERROR_INVALID_VALUE,
        cuPointerGetAttribute(&Type, Which, addressOf(&Type)));
  EXPECT_DONE(cuPointerGetAttributes(1, &Which, &Answer, addressOf(&Type)));
  HOLDS(Type == 0);

  alignas(4096) static int Registered[1024];
  EXPECT_DONE(cuMemHostRegister(Registered, sizeof Registered,
                                CU_MEMHOSTREGISTER_DEVICEMAP));
  EXPECT_DONE(cuMemHostGetDevicePointer(&Begin, Registered, 0));
  append<<<1, 1>>>(intsAt(Begin), 3);
  EXPECT_DONE(cuCtxSynchronize());
  HOLDS(Registered[0] == 3);

  EXPECT_DONE(cuMemHostUnregister(Registered));
  EXPECT_DONE(cuMemFreeAsync(Ordered, nullptr));
  EXPECT_DONE(cuMemFreeHost(Pinned));
  EXPECT_DONE(cuMemFree(Managed));
  EXPECT_DONE(cuMemFree(Device));
}

static void copiesAndSets() {
  CUdeviceptr Rows, Other;
  size_t Pitch;
  EXPECT_DONE(cuMemAllocPitch(&Rows, &Pitch, 16, 4, 4));
  EXPECT_DONE(cuMemAlloc(&Other, 16));
  EXPECT_DONE(cuMemsetD2D32(Rows, Pitch, 0x01020304, 4, 4));
  EXPECT_DONE(cuMemsetD16Async(Rows + Pitch, 0x0506, 2, nullptr));
  EXPECT_DONE(cuMemsetD8(Rows + Pitch + 4, 7, 1));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemsetD32(Rows + 1, 0, 1));

  unsigned Host[4] = {};
  EXPECT_DONE(cuMemcpyDtoD(Other, Rows + Pitch, 16));
  EXPECT_DONE(cuMemcpyDtoH(Host, Other, 16));
  HOLDS(Host[0] == 0x05060506 && Host[1] == 0x01020307 &&
        Host[3] == 0x01020304);

  // Writes the second word of rows 2 and 3, the second of two slices.
  const unsigned Column[] = {8, 9};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
  CUDA_MEMCPY3D In = {};
  In.srcMemoryType = CU_MEMORYTYPE_HOST;
  In.srcHost = Column;
  In.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  In.dstDevice = Rows;
  In.dstPitch = Pitch;
  In.srcPitch = In.WidthInBytes = In.dstXInBytes = 4;
  In.srcHeight = In.dstHeight = In.Height = 2;
  In.Depth = In.dstZ = 1;
  EXPECT_DONE(cuMemcpy3D(&In));

  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
  CUDA_MEMCPY2D Out = {};
  Out.srcMemoryType = CU_MEMORYTYPE_UNIFIED;
  Out.srcDevice = Rows;
  Out.srcPitch = Pitch;
  Out.srcY = 1;
  Out.dstMemoryType = CU_MEMORYTYPE_HOST;
  Out.dstHost = Host;
  Out.dstPitch = Out.WidthInBytes = Out.srcXInBytes = 4;
  Out.Height = 3;
  EXPECT_DONE(cuMemcpy2D(&Out));
  HOLDS(Host[0] == 0x01020307 && Host[1] == 8 && Host[2] == 9);
}

static void mappings() {
  CUmemAllocationProp Kind = {};
  Kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  Kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  size_t Page;
  EXPECT_DONE(cuMemGetAllocationGranularity(&Page, &Kind,
                                            CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CUdeviceptr Begin;
  CUmemGenericAllocationHandle Memory, Found;
  EXPECT_DONE(cuMemAddressReserve(&Begin, 4 * Page, 0, 0, 0));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemCreate(&Memory, Page + 1, &Kind, 0));
  EXPECT_DONE(cuMemCreate(&Memory, Page, &Kind, 0));

  // A ring buffer: the same memory twice in a row. It outlives its handle.
  EXPECT_DONE(cuMemMap(Begin, Page, 0, Memory, 0));
  EXPECT_DONE(cuMemMap(Begin + Page, Page, 0, Memory, 0));
  GIVES(CUDA_ERROR_INVALID_VALUE, cuMemMap(Begin, Page, 0, Memory, 0));
  EXPECT_DONE(cuMemRetainAllocationHandle(&Found, intsAt(Begin + Page)));
  HOLDS(Found == Memory);
  EXPECT_DONE(cuMemRelease(Found));
  EXPECT_DONE(cuMemRelease(Memory));

  unsigned long long Flags;
  EXPECT_DONE(cuMemGetAccess(&Flags, &Kind.location, Begin));
  HOLDS(Flags == CU_MEM_ACCESS_FLAGS_PROT_NONE);
  const CUmemAccessDesc Access = {Kind.location,
                                  CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  EXPECT_DONE(cuMemSetAccess(Begin, 2 * Page, &Access, 1));
  HOLDS(ask<size_t>(CU_POINTER_ATTRIBUTE_RANGE_SIZE, Begin + Page) == 4 * Page);

  const int Across[] = {1, 2};
  EXPECT_DONE(cuMemcpyHtoD(Begin + Page - 4, Across, sizeof Across));
  append<<<1, 1>>>(intsAt(Begin), 3);
  HOLDS(result(intsAt(Begin + Page)) == 23);
  HOLDS(result(intsAt(Begin + 2 * Page - 4)) == 1);

  EXPECT_DONE(cuMemUnmap(Begin, 2 * Page));
  EXPECT_DONE(cuMemAddressFree(Begin, 4 * Page));
}

int main() {
  EXPECT_OK(cudaSetDevice(0));
  kinds();
  copiesAndSets();
  mappings();
}

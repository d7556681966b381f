// No query or call shows an allocation's padding, and the padding is still there.
//
// REQUIRES: gpu
// RUN: %clangxx_sanitized -O2 %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %clangxx_plain -O2 %s -o %t.plain -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t.plain
// RUN: %run --silent %t
// RUN: %run --exit=1 %t range 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t attach 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t pool 2>&1 | FileCheck %s

#include "../Inputs/DriverApi.h"
#include "../Inputs/Streams.h"

// CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 1
// CHECK: is 0 bytes after the 4096-byte allocation
__global__ void setLast(char *Block, size_t Size) { Block[Size - 1] = 7; }

constexpr size_t Sizes[] = {1000, 4096, 1 << 20, 2 << 20};

static void expectRange(const char *Block, size_t Size) {
  const CUdeviceptr Inside = addressOf(Block + Size / 2);
  CUdeviceptr Begin = 0;
  size_t Told = 0;
  EXPECT_DONE(cuMemGetAddressRange(&Begin, &Told, Inside));
  EXPECT(Begin == addressOf(Block) && Told == Size);
  Told = 0;
  EXPECT_DONE(cuMemGetAddressRange(nullptr, &Told, Inside));
  EXPECT(Told == Size);

  Told = 0;
  EXPECT_DONE(
      cuPointerGetAttribute(&Told, CU_POINTER_ATTRIBUTE_RANGE_SIZE, Inside));
  EXPECT(Told == Size);

  Begin = Told = 0;
  CUpointer_attribute Asked[] = {CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                 CU_POINTER_ATTRIBUTE_RANGE_START_ADDR};
  void *Answers[] = {&Told, &Begin};
  EXPECT_DONE(cuPointerGetAttributes(2, Asked, Answers, Inside));
  EXPECT(Begin == addressOf(Block) && Told == Size);
}

static void rangeCase(bool Bug) {
  for (const size_t Size : Sizes) {
    char *Device = unwritten<char>(Size), *Managed, *Pinned, *Ordered;
    EXPECT_OK(cudaMallocManaged(&Managed, Size));
    EXPECT_OK(cudaMallocHost(&Pinned, Size));
    EXPECT_OK(cudaMallocAsync(&Ordered, Size, nullptr));
    waitForKernels();
    for (const char *Block : {Device, Managed, Pinned, Ordered})
      expectRange(Block, Size);
    setLast<<<1, 1>>>(Device, Size + (Bug && Size == 4096));
    EXPECT(result(Device + Size - 1) == 7);
    EXPECT_OK(cudaFree(Managed));
  }
}

// The size has to be 0, or that of the whole allocation.
static void attachCase(bool Bug) {
  cudaStream_t Stream = newStream();
  for (const size_t Size : Sizes) {
    char *Block;
    EXPECT_OK(cudaMallocManaged(&Block, Size, cudaMemAttachHost));
    EXPECT(cudaStreamAttachMemAsync(Stream, Block, Size / 2) ==
           cudaErrorInvalidValue);
    EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
    EXPECT_OK(cudaStreamAttachMemAsync(Stream, Block, Size));
    setLast<<<1, 1, 0, Stream>>>(Block, Size + (Bug && Size == 4096));
    waitForKernels();
    EXPECT(Block[Size - 1] == 7);
    EXPECT_OK(cudaFree(Block));
  }
}

static void poolCase(bool Bug) {
  cudaMemPoolProps Properties = {};
  Properties.allocType = cudaMemAllocationTypePinned;
  Properties.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t Pool;
  EXPECT_OK(cudaMemPoolCreate(&Pool, &Properties));
  auto Ask = [&](cudaMemPoolAttr Which) {
    uint64_t Bytes = 0;
    waitForKernels();
    EXPECT_OK(cudaMemPoolGetAttribute(Pool, Which, &Bytes));
    return Bytes;
  };

  constexpr size_t SmallSize = 4096, LargeSize = 1 << 20;
  cudaStream_t Stream = newStream();
  char *Small, *Large;
  EXPECT_OK(cudaMallocFromPoolAsync(&Small, SmallSize, Pool, Stream));
  EXPECT_OK(cudaMallocFromPoolAsync(&Large, LargeSize, Pool, Stream));
  EXPECT(Ask(cudaMemPoolAttrUsedMemCurrent) == SmallSize + LargeSize);
  // Nor does the quarantine show.
  EXPECT_OK(cudaFreeAsync(Large, Stream));
  EXPECT(Ask(cudaMemPoolAttrUsedMemCurrent) == SmallSize);
  EXPECT(Ask(cudaMemPoolAttrUsedMemHigh) == SmallSize + LargeSize);

  setLast<<<1, 1, 0, Stream>>>(Small, SmallSize + Bug);
  EXPECT(result(Small + SmallSize - 1) == 7);
  EXPECT_OK(cudaFreeAsync(Small, Stream));
  EXPECT(Ask(cudaMemPoolAttrUsedMemCurrent) == 0);
  EXPECT_OK(cudaMemPoolTrimTo(Pool, 0));
  EXPECT(Ask(cudaMemPoolAttrReservedMemCurrent) == 0);
  EXPECT_OK(cudaMemPoolDestroy(Pool));
}

int main(int Argc, char **Argv) {
  return runCases(
      Argc, Argv,
      {{"range", rangeCase}, {"attach", attachCase}, {"pool", poolCase}});
}

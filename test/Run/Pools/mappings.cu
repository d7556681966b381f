// Adjacent mappings are one object, within a reservation that is off limits.
//
// RUN: %clangxx_sanitized -O2 %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t
// RUN: %run --exit=1 %t adjacent 2>&1 | FileCheck %s --check-prefix=ADJACENT
// RUN: %run --exit=1 %t unmapped 2>&1 | FileCheck %s --check-prefix=UNMAPPED
// RUN: %run --exit=1 %t copies 2>&1 | FileCheck %s --check-prefix=COPIES
// RUN: %run --exit=1 %t pool 2>&1 | FileCheck %s --check-prefix=POOL

#include "../Ranges/Inputs/Refused.h"
#include "Inputs/Kernels.h"

#include <cuda.h>
#include <cudasan/cudasan.h>

#define EXPECT_DONE(...) EXPECT((__VA_ARGS__) == CUDA_SUCCESS)

constexpr CUmemLocation OnDevice = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
constexpr CUmemAllocationProp Kind = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                      CU_MEM_HANDLE_TYPE_NONE, OnDevice};
/// The driver's granularity, in bytes and in elements.
constexpr size_t Bytes = 2 << 20;
constexpr long Count = Bytes / sizeof(int);

static CUdeviceptr address(int *Pointer) {
  return reinterpret_cast<CUdeviceptr>(Pointer);
}

static int *reserve(size_t Granules, int *Hint = nullptr) {
  CUdeviceptr Begin;
  EXPECT_OK(cudaFree(nullptr));
  EXPECT_DONE(
      cuMemAddressReserve(&Begin, Granules * Bytes, 0, address(Hint), 0));
  return reinterpret_cast<int *>(Begin);
}

/// Puts one new granule at each of the places.
static void map(std::initializer_list<int *> Places) {
  const CUmemAccessDesc Access = {OnDevice, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle Memory;
  EXPECT_DONE(cuMemCreate(&Memory, Bytes, &Kind, 0));
  for (int *At : Places) {
    EXPECT_DONE(cuMemMap(address(At), Bytes, 0, Memory, 0));
    EXPECT_DONE(cuMemSetAccess(address(At), Bytes, &Access, 1));
  }
  EXPECT_DONE(cuMemRelease(Memory));
}

static void adjacentCase(bool Bug) {
  // ADJACENT: out-of-bounds WRITE of size 4 in global memory
  // ADJACENT: 0 bytes after the 6291456-byte mapping that argument 'Out' points
  // ADJACENT-NEXT: allocated by cuMemMap at:
  int *Array = reserve(4);
  map({Array});
  fill<<<1, 2>>>(Array);
  map({Array + 2 * Count});
  map({Array + Count});
  fill<<<1, 2>>>(Array, Count - 1);
  fill<<<1, 2>>>(Array + 2 * Count, -1);
  fill<<<1, 1 + Bug>>>(Array, 3 * Count - 1);
  EXPECT(result(Array + Count) == 7);
}

static void unmappedCase(bool Bug) {
  // UNMAPPED: use-after-free WRITE of size 4 in global memory
  // UNMAPPED: 0 bytes inside the 2097152-byte mapping
  // UNMAPPED-NEXT: freed by cuMemUnmap at:
  int *Array = reserve(2);
  map({Array});
  map({Array + Count});
  EXPECT_DONE(cuMemUnmap(address(Array + Count), Bytes));
  if (!Bug)
    map({Array + Count});
  fill<<<1, 1>>>(Array, Count);
  EXPECT(result(Array + Count) == 7);
}

static void copiesCase(bool Bug) {
  // COPIES: api-range WRITE of size 4194305
  // COPIES: 0 bytes after the 4194304-byte mapping
  int *Array = reserve(3);
  map({Array});
  map({Array + Count});
  REFUSED_IF(Bug, cudaMemset(Array, 0, 2 * Bytes + Bug));
}

static void poolCase(bool Bug) {
  // POOL: 0 bytes after the 16-byte pool block
  int *Array = reserve(2);
  map({Array});
  cudasan::mark_dead(Array, 2 * Bytes);
  map({Array + Count});
  int *Block = cudasan::mark_live(Array + Count - 2, 16);
  fill<<<1, 4 + Bug>>>(Block);
  EXPECT(result(Block + 3) == 7);
}

/// A ring buffer has the same memory twice in a row.
static void ringCase(bool) {
  int *Ring = reserve(2);
  map({Ring, Ring + Count});
  fill<<<1, 2>>>(Ring, Count - 1);
  EXPECT(result(Ring) == 7);
}

/// An array grows into a second reservation, and its addresses are used again.
static void grownCase(bool) {
  int *Array = reserve(64);
  EXPECT_DONE(cuMemAddressFree(address(Array), 64 * Bytes));
  int *First = reserve(1, Array), *Second = reserve(1, First + Count);
  map({First});
  map({Second});
  // The driver need not take the hint.
  fill<<<1, 1 + (Second == First + Count)>>>(First, Count - 1);
  EXPECT(result(First + Count - 1) == 7);
  for (int *Part : {First, Second}) {
    EXPECT_DONE(cuMemUnmap(address(Part), Bytes));
    EXPECT_DONE(cuMemAddressFree(address(Part), Bytes));
  }
  int *Plain = sequence(Count);
  fill<<<1, 1>>>(Plain, Count - 1);
  EXPECT(result(Plain + Count - 1) == 7);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"adjacent", adjacentCase},
                   {"unmapped", unmappedCase},
                   {"copies", copiesCase},
                   {"pool", poolCase},
                   {"ring", ringCase},
                   {"grown", grownCase}});
}

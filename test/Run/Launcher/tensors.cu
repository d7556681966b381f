// A framework's tensors are objects of their own, though they share one
// allocation and have no padding. This stands in for the Python hooks.
//
// REQUIRES: nvcc
// RUN: %nvcc_plain -O2 -lineinfo %s -o %t
// RUN: %run --silent %cudasan_run %t
// RUN: %run --exit=1 %cudasan_run %t first 2>&1 | FileCheck %s --check-prefix=OVER
// RUN: %run --exit=1 %cudasan_run %t second 2>&1 | FileCheck %s --check-prefix=OVER
// RUN: %run --exit=1 %cudasan_run %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: %run --exit=1 %cudasan_run %t late 2>&1 | FileCheck %s --check-prefix=FREED
// OVER: out-of-bounds WRITE of size 4
// OVER: is 0 bytes after the 512-byte array
// FREED: use-after-free WRITE of size 4
// FREED: 512-byte array

#include "../Inputs/Streams.h"

#include <dlfcn.h>

constexpr int Count = 128;

static void allocated(int *Array, size_t Bytes = Count * sizeof(int)) {
  reinterpret_cast<void (*)(int *, size_t, void *)>(
      dlsym(RTLD_DEFAULT, "cudasan_array_allocated"))(Array, Bytes, nullptr);
}

static void released(int *Array, size_t Bytes = Count * sizeof(int)) {
  reinterpret_cast<void (*)(int *, size_t)>(
      dlsym(RTLD_DEFAULT, "cudasan_array_released"))(Array, Bytes);
}

/// Three arrays, end to end.
static int *neighbours() {
  int *Slab = sequence(4 * Count);
  released(Slab, 4 * Count * sizeof(int));
  for (int *Array : {Slab, Slab + Count, Slab + 2 * Count})
    allocated(Array);
  return Slab;
}

__global__ void store(int *Values, int Index) { Values[Index] = 7; }
__global__ void storeThrough(int **Table) { **Table = 7; }

static void firstCase(bool Bug) {
  store<<<1, 1>>>(neighbours(), Count - 1 + Bug);
}

/// Its start is also the first one's end, from which a kernel may go back.
static void secondCase(bool Bug) {
  int *Second = neighbours() + Count;
  store<<<1, 1>>>(Second, Bug ? Count : -1);
  EXPECT(result(Second - 1) == 7);
}

/// The bytes are handed out again before the report is made.
static void freedCase(bool Bug) {
  int *Second = neighbours() + Count;
  if (Bug)
    released(Second);
  store<<<1, 1>>>(Second, 8);
  if (Bug)
    allocated(Second, 1);
}

/// They are handed out again before the kernel starts.
static void lateCase(bool Bug) {
  int *Second = neighbours() + Count;
  store<<<1, 1>>>(Second, 0);
  waitForKernels();
  Gate Held(nullptr);
  if (Bug)
    released(Second);
  store<<<1, 1>>>(Second, 8);
  if (!Bug)
    released(Second);
  allocated(Second, 1);
  Held.open();
}

/// A launch that needs no shadow leaves it stale, but not for the next one.
static void tableCase(bool) {
  int *Slab = neighbours(), *Last = Slab + 3 * Count;
  int **Table = upload(&Slab, 1);
  storeThrough<<<1, 1>>>(Table);
  waitForKernels();
  allocated(Last);
  store<<<1, 1>>>(Slab, 0);
  storeThrough<<<1, 1>>>(upload(&Last, 1));
  EXPECT(result(Last) == 7);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"first", firstCase},
                   {"second", secondCase},
                   {"freed", freedCase},
                   {"late", lateCase},
                   {"table", tableCase}});
}

// nvcc's __nv_atomic builtins, and the atomics that Clang gets wrong or lacks.
//
// BUILDS: -G, -O2
// RUN: %cudasan_nvcc -fsanitize=cuda %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t publish 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: %run --exit=1 %t update 2>&1 | FileCheck %s --check-prefix=BOUNDS
// RACE: ERROR: CudaSanitizer: race

#include "../Inputs/Cases.h"

template <class T> __global__ void update(T *Cells) {
  constexpr int Order = __NV_ATOMIC_RELAXED, Scope = __NV_THREAD_SCOPE_DEVICE;
  const T Mine = threadIdx.x;
  __nv_atomic_add(Cells, 2, Order, Scope);
  __nv_atomic_fetch_sub(Cells, 1, __NV_ATOMIC_SEQ_CST);
  __nv_atomic_min(Cells + 1, Mine - 5, Order, __NV_THREAD_SCOPE_BLOCK);
  __nv_atomic_max(Cells + 2, Mine - 5, Order, __NV_THREAD_SCOPE_CLUSTER);
  __nv_atomic_or(Cells + 3, T(1) << Mine % 8, Order, Scope);
  __nv_atomic_and(Cells + 4, 1, Order, Scope);
  // BOUNDS: out-of-bounds WRITE of size 4
  // BOUNDS: update{{.*}}atomics.cu:[[@LINE+1]]
  __nv_atomic_xor(Cells + 5, Mine == 3, Order, Scope);
}

template <class T> void checkUpdates(bool Bug, T Least, T Most) {
  T *Cells = sequence<T>(Bug ? 5 : 6);
  update<<<1, 32>>>(Cells);
  const T Wanted[] = {32, Least, Most, 255, 0, 4};
  for (int I = 0; I < 6; ++I)
    EXPECT(result(Cells + I) == Wanted[I]);
}

static void updateCase(bool Bug) {
  checkUpdates<int>(Bug, -5, 26);
  checkUpdates<long>(Bug, -5, 26);
  checkUpdates<unsigned>(Bug, 0, -1U);
}

__global__ void publish(float *Data, char *Flag, bool Bug) {
  if (blockIdx.x == 0) {
    Data[0] = 1.5F;
    if (Bug)
      __nv_atomic_store_n(Flag, 1, __NV_ATOMIC_RELAXED);
    else
      __nv_atomic_store_n(Flag, 1, __NV_ATOMIC_RELEASE);
    return;
  }
  for (int I = 0; I < 10000000; ++I)
    if (__nv_atomic_load_n(Flag, __NV_ATOMIC_ACQUIRE))
      return __nv_atomic_add(Data + 1, Data[0], __NV_ATOMIC_RELAXED);
}

static void publishCase(bool Bug) {
  float *Data = sequence<float>(2);
  publish<<<2, 1>>>(Data, sequence<char>(1), Bug);
  EXPECT(result(Data + 1) == 2.5F || Bug);
}

__global__ void swap(int *Cells) {
  int Expected = 7;
  const auto Try = [&] {
    return __nv_atomic_compare_exchange_n(
        Cells, &Expected, 9, false, __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_RELAXED);
  };
  const bool Fails = !Try() && Expected == 0;
  Cells[1] = Fails && Try() &&
             __nv_atomic_exchange_n(Cells, 4, __NV_ATOMIC_RELAXED) == 9;
}

static void swapCase(bool) {
  int *Cells = sequence(2);
  swap<<<1, 1>>>(Cells);
  EXPECT(result(Cells) == 4 && result(Cells + 1) == 1);
}

__global__ void raiseInBlock(unsigned *Most) {
  atomicMax_block(Most, 1U << 31);
}

static void unsignedCase(bool) {
  unsigned *Most = sequence<unsigned>(1);
  raiseInBlock<<<1, 1>>>(Most);
  EXPECT(result(Most) == 1U << 31);
}

struct alignas(16) Wide {
  long Low, High;
};

__global__ void swapWide(Wide *Cells) {
#if __CUDA_ARCH__ >= 900
  Cells[1] = atomicExch(Cells, atomicCAS(Cells, Wide{1, 2}, Wide{3, 4}));
#else
  Cells[1] = {3, 4};
#endif
}

static void wideCase(bool) {
  const Wide Start[2] = {{1, 2}};
  Wide *Cells = upload(Start, 2);
  swapWide<<<1, 1>>>(Cells);
  EXPECT(result(Cells).High == 2 && result(Cells + 1).High == 4);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"update", updateCase},
                   {"publish", publishCase},
                   {"swap", swapCase},
                   {"unsigned", unsignedCase},
                   {"wide", wideCase}});
}

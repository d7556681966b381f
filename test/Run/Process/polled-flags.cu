// A flag that the host or a kernel polls can order a free after a use, and a
// launch with no work is no use. In each faulty form, a real use is left out of
// that order.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t volatile 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t atomic 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t plain 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t copied 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t in-graph 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t set 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t own 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t device 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t device-atomic 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t empty 2>&1 | FileCheck %s

#include "../Inputs/Streams.h"

// CHECK: ERROR: CudaSanitizer: use-after-free of 0x{{.*}} by a kernel
// CHECK-NEXT: #0 fill{{.*}}.cu:[[@LINE+5]]
// CHECK: nothing orders the free after this use
// CHECK-NOT: ERROR
__global__ void fill(int *Out, int Count) {
  if (threadIdx.x < Count)
    Out[threadIdx.x] = 7;
}

__global__ void raiseVolatile(int *Flag) {
  *static_cast<volatile int *>(Flag) = 1;
}
__global__ void raiseAtomic(int *Flag) { atomicExch(Flag, 1); }
__global__ void raisePlain(int *Flag) { *Flag = 1; }

__global__ void fillAndRaise(int *Out, volatile int *Flag) {
  *Out = 7;
  __threadfence_system();
  *Flag = 1;
}

constexpr int MostPolls = 1 << 20;

__global__ void pollVolatile(int *Flag) {
  for (int I = 0; I < MostPolls && !*static_cast<volatile int *>(Flag); ++I)
    __nanosleep(1000);
}
__global__ void pollAtomic(int *Flag) {
  for (int I = 0; I < MostPolls && !atomicAdd(Flag, 0); ++I)
    __nanosleep(1000);
}

static void pollOnHost(const volatile int *Flag) {
  for (int I = 0; I < 30000 && !*Flag; ++I)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT(*Flag == 1);
}

/// A block that one stream uses and another frees.
struct Handover {
  int *HostFlag = nullptr, *DeviceFlag = sequence(1), *Block = nullptr;
  cudaStream_t Using = newStream(), Freeing = newStream();

  Handover() {
    EXPECT_OK(cudaHostAlloc(&HostFlag, sizeof(int), cudaHostAllocMapped));
    *HostFlag = 0;
    Block = allocateIn(Using, 4);
    waitForKernels();
  }
  ~Handover() {
    EXPECT_OK(cudaFreeAsync(Block, Freeing));
    waitForKernels();
  }
  void use() const { fill<<<1, 4, 0, Using>>>(Block, 4); }
};

// A flag tells only of the work before it.
template <void (*Raise)(int *)> static void hostCase(bool Bug) {
  const Handover H;
  H.use();
  Raise<<<1, 1, 0, H.Using>>>(H.HostFlag);
  if (Bug)
    H.use();
  pollOnHost(H.HostFlag);
}

static void copiedCase(bool Bug) {
  const Handover H;
  H.use();
  raisePlain<<<1, 1, 0, H.Using>>>(H.DeviceFlag);
  EXPECT_OK(cudaMemcpyAsync(H.HostFlag, H.DeviceFlag, sizeof(int),
                            cudaMemcpyDeviceToHost, H.Using));
  if (Bug)
    H.use();
  pollOnHost(H.HostFlag);
}

static void graphCase(bool Bug) {
  const Handover H;
  cudaGraphExec_t Raising = capture(H.Using, [&] {
    raisePlain<<<1, 1, 0, H.Using>>>(H.DeviceFlag);
    EXPECT_OK(cudaMemcpyAsync(H.HostFlag, H.DeviceFlag, sizeof(int),
                              cudaMemcpyDeviceToHost, H.Using));
  });
  H.use();
  EXPECT_OK(cudaGraphLaunch(Raising, H.Using));
  if (Bug)
    H.use();
  pollOnHost(H.HostFlag);
}

// The host polls a flag on the device, with copies in a third stream.
static void setCase(bool Bug) {
  const Handover H;
  cudaStream_t Polling = newStream();
  H.use();
  EXPECT_OK(cudaMemsetAsync(H.DeviceFlag, 1, 1, H.Using));
  if (Bug)
    H.use();
  for (int I = 0; I < MostPolls && !*H.HostFlag; ++I) {
    EXPECT_OK(cudaMemcpyAsync(H.HostFlag, H.DeviceFlag, sizeof(int),
                              cudaMemcpyDeviceToHost, Polling));
    EXPECT_OK(cudaStreamSynchronize(Polling));
  }
}

static void ownCase(bool Bug) {
  const Handover H;
  fillAndRaise<<<1, 1, 0, H.Using>>>(H.Block, H.HostFlag);
  if (Bug)
    H.use();
  pollOnHost(H.HostFlag);
}

// Only the stream that polls is held up.
template <void (*Poll)(int *)> static void deviceCase(bool Bug) {
  const Handover H;
  H.use();
  raisePlain<<<1, 1, 0, H.Using>>>(H.DeviceFlag);
  Poll<<<1, 1, 0, Bug ? newStream() : H.Freeing>>>(H.DeviceFlag);
}

static void emptyCase(bool Bug) {
  const Handover H;
  fill<<<1, 4, 0, H.Freeing>>>(H.Block, 4);
  fill<<<1, 4, 0, H.Using>>>(H.Block, Bug ? 1 : 0);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"volatile", hostCase<raiseVolatile>},
                   {"atomic", hostCase<raiseAtomic>},
                   {"plain", hostCase<raisePlain>},
                   {"copied", copiedCase},
                   {"in-graph", graphCase},
                   {"set", setCase},
                   {"own", ownCase},
                   {"device", deviceCase<pollVolatile>},
                   {"device-atomic", deviceCase<pollAtomic>},
                   {"empty", emptyCase}});
}

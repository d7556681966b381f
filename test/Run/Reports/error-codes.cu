// A stopped kernel fails the program's next synchronising call, whichever it is.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t device 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t stream 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t event 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t query 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t copy 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t free 2>&1 | FileCheck %s

// The report comes first, so it stands above the program's own message.
// CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE
// CHECK: SUMMARY: CudaSanitizer
// CHECK: returned cudaErrorIllegalAddress, last error cudaErrorIllegalAddress
// CHECK-NOT: ERROR

#include "../Inputs/Cases.h"

__global__ void fill(int *Out) { Out[threadIdx.x] = -1; }

template <typename Wait> static void launchAnd(bool Bug, Wait WaitForIt) {
  int *Data = sequence(4);
  fill<<<1, Bug ? 5 : 4>>>(Data);
  cudaError_t Returned = WaitForIt(Data);
  cudaError_t Last = cudaGetLastError();
  if (Returned == cudaSuccess && Last == cudaSuccess)
    return;
  fprintf(stderr, "returned %s, last error %s\n", cudaGetErrorName(Returned),
          cudaGetErrorName(Last));
  exit(0);
}

static void deviceCase(bool Bug) {
  launchAnd(Bug, [](int *) { return cudaDeviceSynchronize(); });
}

static void streamCase(bool Bug) {
  launchAnd(Bug, [](int *) { return cudaStreamSynchronize(nullptr); });
}

static void eventCase(bool Bug) {
  cudaEvent_t Event;
  EXPECT_OK(cudaEventCreate(&Event));
  launchAnd(Bug, [&](int *) {
    cudaEventRecord(Event);
    return cudaEventSynchronize(Event);
  });
}

static void queryCase(bool Bug) {
  launchAnd(Bug, [](int *) {
    cudaError_t Status = cudaErrorNotReady;
    while (Status == cudaErrorNotReady)
      Status = cudaStreamQuery(nullptr);
    return Status;
  });
}

static void copyCase(bool Bug) {
  launchAnd(Bug, [](int *Data) {
    int First;
    return cudaMemcpy(&First, Data, sizeof First, cudaMemcpyDeviceToHost);
  });
}

static void freeCase(bool Bug) {
  launchAnd(Bug, [](int *Data) { return cudaFree(Data); });
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"device", deviceCase},
                   {"stream", streamCase},
                   {"event", eventCase},
                   {"query", queryCase},
                   {"copy", copyCase},
                   {"free", freeCase}});
}

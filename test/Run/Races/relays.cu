// A kernel with no checks may pass a flag on between two threads of a checked
// one. A wait for the wrong flag is still reported if no such kernel runs beside.
//
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 %s -o %t \
// RUN:   -fsanitize-cuda-kernel-exclude=kns=relay
// RUN: %run --silent %t
// RUN: %run --silent %t relayFirst
// RUN: %run --silent %t graph
// RUN: %run --exit=1 %t sameStream 2>&1 | FileCheck %s
// RUN: %run --exit=1 %t awaited 2>&1 | FileCheck %s
// CHECK: ERROR: CudaSanitizer: race READ
// CHECK: to mend it, wait in this thread for the flag

#include "../Inputs/Flags.h"
#include "../Inputs/Streams.h"

struct Memory {
  int *Data = zeros(1), *Sent = zeros(1), *Relayed = zeros(1), *Out = zeros(1);
};

__global__ void pass(Memory M, bool WaitsLong) {
  if (!blockIdx.x) {
    *M.Data = 42;
    __threadfence();
    atomicExch(M.Sent, 1);
    return;
  }
  awaitFlag(M.Relayed);
  // Lets the producer finish, so that the report is the consumer's.
  for (const long long Start = clock64();
       WaitsLong && clock64() - Start < 200000000;)
    ;
  *M.Out = *M.Data;
}

__global__ void relay(Memory M, bool Waits) {
  if (Waits)
    awaitFlag(M.Sent);
  __threadfence();
  atomicExch(M.Relayed, 1);
}

enum Way { RelayLast, RelayFirst, InGraph };

template <Way How> static void besideCase(bool) {
  const Memory M;
  // Loading a kernel may wait for running ones, so both are loaded first.
  cudaFuncAttributes Unused;
  EXPECT_OK(cudaFuncGetAttributes(&Unused, relay));
  EXPECT_OK(cudaFuncGetAttributes(&Unused, pass));
  cudaStream_t Own = newStream(), Other = newStream();
  auto Relay = [&] { relay<<<1, 1, 0, Other>>>(M, true); };
  cudaGraphExec_t Graph = How == InGraph ? capture(Other, Relay) : nullptr;
  waitForKernels();
  if (How == RelayFirst)
    Relay();
  pass<<<2, 1, 0, Own>>>(M, false);
  if (How == RelayLast)
    Relay();
  if (How == InGraph)
    EXPECT_OK(cudaGraphLaunch(Graph, Other));
  EXPECT(result(M.Out) == 42);
}

// The flag is set before the checked kernel starts, and so orders nothing.
template <bool IsAwaited> static void beforeCase(bool Bug) {
  if (!Bug)
    return;
  const Memory M;
  cudaStream_t Own = newStream();
  waitForKernels();
  relay<<<1, 1, 0, IsAwaited ? newStream() : Own>>>(M, false);
  if (IsAwaited)
    waitForKernels();
  pass<<<2, 1, 0, Own>>>(M, true);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"relayLast", besideCase<RelayLast>},
                   {"relayFirst", besideCase<RelayFirst>},
                   {"graph", besideCase<InGraph>},
                   {"sameStream", beforeCase<false>},
                   {"awaited", beforeCase<true>}});
}

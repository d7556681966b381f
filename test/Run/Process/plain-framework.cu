// Plain code allocates, and captures and replays a graph of checked kernels, as
// a framework does with an extension. The checked code is the executable, or a
// library in a plain process, alone or under the preloaded runtime.
//
// REQUIRES: gpu
// RUN: rm -rf %t && mkdir %t && cp %prefix/lib/cudasan/libcudasan-preload.so %t
// RUN: %clangxx_plain -O2 -fPIC -shared -DFRAMEWORK %s -o %t/libframework.so
// RUN: %clangxx_sanitized -fsanitize=cuda-race -O2 -fPIC -c %s -o %t/extension.o
// RUN: %clangxx_sanitized -fsanitize=cuda-race -shared %t/extension.o -o %t/libextension.so
// RUN: %clangxx_sanitized -fsanitize=cuda-race %t/extension.o -o %t/checked -L%t -lframework '-Wl,-rpath,$ORIGIN'
// RUN: %real_clangxx -o %t/plain -L%t -lframework -lextension '-Wl,-rpath,$ORIGIN'
//
// RUN: %run --silent %t/checked
// RUN: %run --exit=1 %t/checked replay 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: %run --exit=1 %t/checked overflow 2>&1 | FileCheck %s --check-prefixes=OVERFLOW,SEEN
// RUN: %run --exit=1 %t/checked freed 2>&1 | FileCheck %s --check-prefix=FREED
//
// RUN: %run --silent %t/plain
// RUN: %run --exit=1 %t/plain replay 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: %run --exit=1 %t/plain overflow 2>&1 | FileCheck %s --check-prefixes=OVERFLOW,UNSEEN
//
// DEFINE: %{preloaded} = env LD_PRELOAD=%t/libcudasan-preload.so %t/plain
// RUN: %run --silent %{preloaded}
// RUN: %run --exit=1 %{preloaded} replay 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: %run --exit=1 %{preloaded} overflow 2>&1 | FileCheck %s --check-prefixes=OVERFLOW,SEEN
// RUN: %run --exit=1 %{preloaded} freed 2>&1 | FileCheck %s --check-prefix=FREED

#include "Inputs/Rounds.h"

void launchRound(const Rotation &State, cudaStream_t Stream, bool Bug);
void launchFill(int *Out, int Count);

#ifdef FRAMEWORK
// RACE: ERROR: CudaSanitizer: race WRITE of size 4 in global memory
// RACE: #0 rotate
static void replayCase(bool Bug) {
  const Rotation State;
  cudaStream_t Stream = newStream();
  cudaGraphExec_t Executable =
      capture(Stream, [&] { launchRound(State, Stream, Bug); });
  for (int I = 0; I < 5; ++I)
    EXPECT_OK(cudaGraphLaunch(Executable, Stream));
  State.expectRounds(5);
}

// OVERFLOW: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
// OVERFLOW: is 0 bytes after the 16-byte allocation
// SEEN-NEXT: allocated by cuMemAlloc at:
// UNSEEN-NEXT: allocated by unchecked code, and first seen at:
static void overflowCase(bool Bug) {
  int *Out = sequence(4);
  launchFill(Out, 4 + Bug);
  EXPECT(result(Out + 3) == -1);
}

// FREED: ERROR: CudaSanitizer: use-after-free WRITE of size 4
// FREED: freed by cuMemFree at:
static void freedCase(bool Bug) {
  int *Out = sequence(4);
  launchFill(Out, 4);
  EXPECT_OK(cudaFree(Out));
  if (Bug)
    launchFill(Out, 4);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"replay", replayCase},
                   {"overflow", overflowCase},
                   {"freed", freedCase}});
}
#else
__global__ void countRound(int *Round) { ++*Round; }
__global__ void fill(int *Out) { Out[threadIdx.x] = -1; }

void launchRound(const Rotation &State, cudaStream_t Stream, bool Bug) {
  rotate<<<Blocks, Lanes, 0, Stream>>>(State.Rows, State.Round, Bug);
  countRound<<<1, 1, 0, Stream>>>(State.Round);
}

void launchFill(int *Out, int Count) { fill<<<1, Count>>>(Out); }
#endif

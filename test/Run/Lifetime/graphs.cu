// A graph's pointers are judged at each launch, and its memory lives from its
// allocation node to its free.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --silent %t
// RUN: %run --exit=1 %t stale 2>&1 | FileCheck %s --check-prefix=STALE
// RUN: %run --exit=1 %t fill 2>&1 | FileCheck %s --check-prefix=FILL
// RUN: %run --exit=1 %t overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: %run --exit=1 %t after 2>&1 | FileCheck %s --check-prefix=AFTER
// RUN: %run --exit=1 %t inside 2>&1 | FileCheck %s --check-prefix=INSIDE
// RUN: %run --exit=1 %t forked 2>&1 | FileCheck %s --check-prefix=FORKED
// RUN: %run --exit=1 %t outlives 2>&1 | FileCheck %s --check-prefix=OUTLIVES
// RUN: %run --exit=1 %t handed 2>&1 | FileCheck %s --check-prefix=HANDED
// RUN: %run --exit=1 %t nodes 2>&1 | FileCheck %s --check-prefix=NODES
// RUN: %run --exit=1 %t updated 2>&1 | FileCheck %s --check-prefix=UPDATED
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %run --exit=1 %t stale 2>&1 | FileCheck %s --check-prefix=GONE
// RUN: env CUDASAN_OPTIONS=quarantine_size_mb=0 %run --exit=1 %t plain 2>&1 | FileCheck %s --check-prefix=GONE

#include "../Inputs/Streams.h"

__global__ void fill(int *Out) { Out[threadIdx.x] = 7; }

static cudaStream_t Stream;

static void replay(cudaGraphExec_t Graph) {
  EXPECT_OK(cudaGraphLaunch(Graph, Stream));
  waitForKernels();
}

static void replayAfterFree(int *Block, bool Bug) {
  cudaGraphExec_t Graph =
      capture(Stream, [&] { fill<<<1, 4, 0, Stream>>>(Block); });
  EXPECT_OK(cudaGraphLaunch(Graph, Stream));
  EXPECT_OK(cudaFreeAsync(Block, Stream));
  // STALE: ERROR: CudaSanitizer: use-after-free WRITE of size 4
  // STALE: freed by cudaFreeAsync at:
  // GONE: ERROR: CudaSanitizer: use-after-free of 0x{{.*}} by a kernel
  // GONE: the graph still holds this address from before the free
  // GONE-NEXT: freed by cudaFreeAsync at:
  if (Bug)
    replay(Graph);
}

static void staleCase(bool Bug) { replayAfterFree(allocateIn(Stream, 4), Bug); }
static void plainCase(bool Bug) { replayAfterFree(sequence(4), Bug); }

static void fillCase(bool Bug) {
  int *Block = sequence(4);
  cudaGraphExec_t Graph =
      capture(Stream, [&] { EXPECT_OK(cudaMemsetAsync(Block, 0, 4, Stream)); });
  replay(Graph);
  EXPECT_OK(cudaFree(Block));
  // FILL: ERROR: CudaSanitizer: use-after-free of 0x{{.*}} by cudaGraphLaunch
  // FILL: freed by cudaFree at:
  if (Bug)
    replay(Graph);
}

// A GPU gives all three blocks one address.
static void overflowCase(bool Bug) {
  cudaGraphExec_t Graph = capture(Stream, [&] {
    for (int Count : {25, 200, 50}) {
      int *Block = allocateIn(Stream, Count);
      // OVERFLOW: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
      // OVERFLOW: is 0 bytes after the 800-byte allocation
      fill<<<1, Count + (Bug && Count == 200), 0, Stream>>>(Block);
      EXPECT_OK(cudaFreeAsync(Block, Stream));
    }
  });
  // Once a kernel has been stopped, any of these may fail.
  cudaStream_t Other = newStream();
  for (int I = 0; I < 6; ++I)
    cudaGraphLaunch(Graph, I % 2 ? Stream : Other);
  cudaGraphExecDestroy(Graph);
  waitForKernels();
}

static void afterCase(bool Bug) {
  int *Block;
  cudaGraphExec_t Graph = capture(Stream, [&] {
    Block = allocateIn(Stream, 4);
    fill<<<1, 4, 0, Stream>>>(Block);
    // AFTER: ERROR: CudaSanitizer: use-after-free WRITE of size 4
    // AFTER: freed by cudaFreeAsync at:
    // AFTER-NEXT: .cu:[[@LINE+1]]
    EXPECT_OK(cudaFreeAsync(Block, Stream));
  });
  replay(Graph);
  replay(Graph);
  if (Bug)
    fill<<<1, 4>>>(Block);
  waitForKernels();
}

static void insideCase(bool Bug) {
  replay(capture(Stream, [&] {
    int *Block = allocateIn(Stream, 4);
    if (Bug)
      EXPECT_OK(cudaFreeAsync(Block, Stream));
    // INSIDE: ERROR: CudaSanitizer: use-after-free of 0x{{.*}} by a kernel
    // INSIDE: this use was queued after the free
    fill<<<1, 4, 0, Stream>>>(Block);
    if (!Bug)
      EXPECT_OK(cudaFreeAsync(Block, Stream));
  }));
}

static void forkedCase(bool Bug) {
  cudaStream_t Side = newStream();
  replay(capture(Stream, [&] {
    int *Block = allocateIn(Stream, 4);
    order(Stream, Side);
    // FORKED: ERROR: CudaSanitizer: use-after-free of 0x{{.*}} by cudaGraphLaunch
    // FORKED: nothing orders the free after this use
    EXPECT_OK(cudaMemsetAsync(Block, 0, 4, Side));
    if (!Bug)
      order(Side, Stream);
    EXPECT_OK(cudaFreeAsync(Block, Stream));
    order(Side, Stream);
  }));
}

static void outlivesCase(bool Bug) {
  int *Block;
  cudaGraphExec_t Graph = capture(
      Stream, [&] { fill<<<1, 4, 0, Stream>>>(Block = allocateIn(Stream, 4)); },
      cudaGraphInstantiateFlagAutoFreeOnLaunch);
  for (int Round = 0; Round < 6; ++Round) {
    EXPECT_OK(cudaGraphLaunch(Graph, Stream));
    fill<<<1, 4, 0, Stream>>>(Block);
    EXPECT(result(Block + 3) == 7);
    if (Round % 3)
      EXPECT_OK(Round % 3 == 1 ? cudaFree(Block)
                               : cudaFreeAsync(Block, Stream));
  }
  // OUTLIVES: ERROR: CudaSanitizer: use-after-free WRITE of size 4
  // OUTLIVES: freed by cudaFreeAsync at:
  if (Bug)
    fill<<<1, 4, 0, Stream>>>(Block);
  waitForKernels();
}

// One graph allocates, a second uses and a third frees.
static void handedCase(bool Bug) {
  int *Block;
  cudaGraphExec_t Allocate =
      capture(Stream, [&] { Block = allocateIn(Stream, 4); });
  cudaGraphExec_t Use =
      capture(Stream, [&] { fill<<<1, 4, 0, Stream>>>(Block); });
  cudaGraphExec_t Free =
      capture(Stream, [&] { EXPECT_OK(cudaFreeAsync(Block, Stream)); });
  for (cudaGraphExec_t Graph : {Allocate, Use, Free, Allocate, Use, Free})
    EXPECT_OK(cudaGraphLaunch(Graph, Stream));
  // HANDED: ERROR: CudaSanitizer: use-after-free WRITE of size 4
  if (Bug)
    replay(Use);
}

static void nodesCase(bool Bug) {
  cudaGraph_t Graph;
  cudaGraphNode_t Allocate, Use, Free;
  EXPECT_OK(cudaGraphCreate(&Graph, 0));
  cudaMemAllocNodeParams Block = {}, ReadBack;
  Block.poolProps.allocType = cudaMemAllocationTypePinned;
  Block.poolProps.location.type = cudaMemLocationTypeDevice;
  Block.bytesize = 40;
  EXPECT_OK(cudaGraphAddMemAllocNode(&Allocate, Graph, nullptr, 0, &Block));
  EXPECT_OK(cudaGraphMemAllocNodeGetParams(Allocate, &ReadBack));
  EXPECT(Block.bytesize == 40 && ReadBack.bytesize == 40);
  void *Arguments[] = {&Block.dptr};
  // NODES: is 0 bytes after the 40-byte allocation
  // NODES: allocated by cudaGraphAddMemAllocNode at:
  const cudaKernelNodeParams Launch = {
      reinterpret_cast<void *>(fill), 1, 10U + Bug, 0, Arguments, nullptr};
  EXPECT_OK(cudaGraphAddKernelNode(&Use, Graph, &Allocate, 1, &Launch));
  EXPECT_OK(cudaGraphAddMemFreeNode(&Free, Graph, &Use, 1, Block.dptr));
  for (int I = 0; I < 2; ++I) {
    cudaGraphExec_t Executable;
    EXPECT_OK(cudaGraphInstantiate(&Executable, Graph, 0));
    replay(Executable);
    EXPECT_OK(cudaGraphExecDestroy(Executable));
  }
  size_t Nodes = 0;
  EXPECT_OK(cudaGraphGetNodes(Graph, nullptr, &Nodes));
  EXPECT(Nodes == 3);
}

static void updatedCase(bool Bug) {
  int *Old = sequence(4), *New = sequence(4);
  cudaGraph_t Graph;
  cudaGraphNode_t Node;
  cudaGraphExec_t Executable;
  cudaMemsetParams Fill = {Old, 0, 1, 4, 4, 1};
  EXPECT_OK(cudaGraphCreate(&Graph, 0));
  EXPECT_OK(cudaGraphAddMemsetNode(&Node, Graph, nullptr, 0, &Fill));
  EXPECT_OK(cudaGraphInstantiate(&Executable, Graph, 0));
  Fill.dst = New;
  EXPECT_OK(cudaGraphExecMemsetNodeSetParams(Executable, Node, &Fill));
  EXPECT_OK(cudaFree(Old));
  replay(Executable);

  cudaGraphExecUpdateResultInfo Outcome;
  EXPECT_OK(cudaGraphMemsetNodeSetParams(Node, &Fill));
  EXPECT_OK(cudaGraphExecUpdate(Executable, Graph, &Outcome));
  // UPDATED: freed by cudaFree at:
  // UPDATED-NEXT: #0 updatedCase{{.*}}.cu:[[@LINE+1]]
  EXPECT_OK(cudaFree(New));
  if (!Bug) {
    EXPECT_OK(cudaGraphNodeSetEnabled(Executable, Node, 0));
    Fill.dst = New = sequence(4);
    EXPECT_OK(cudaGraphMemsetNodeSetParams(Node, &Fill));
    EXPECT_OK(cudaGraphExecUpdate(Executable, Graph, &Outcome));
    EXPECT_OK(cudaFree(New));
  }
  replay(Executable);
}

// Memory that is no longer registered is still good for a copy.
static void unregisteredCase(bool) {
  static int Host;
  EXPECT_OK(cudaHostRegister(&Host, sizeof Host, 0));
  EXPECT_OK(cudaHostUnregister(&Host));
  replay(capture(Stream, [&] {
    int *Block = allocateIn(Stream, 1);
    fill<<<1, 1, 0, Stream>>>(Block);
    EXPECT_OK(cudaMemcpyAsync(&Host, Block, 4, cudaMemcpyDefault, Stream));
    EXPECT_OK(cudaFreeAsync(Block, Stream));
  }));
  EXPECT(Host == 7);
}

int main(int Argc, char **Argv) {
  Stream = newStream();
  return runCases(Argc, Argv,
                  {{"stale", staleCase},
                   {"plain", plainCase},
                   {"fill", fillCase},
                   {"overflow", overflowCase},
                   {"after", afterCase},
                   {"inside", insideCase},
                   {"forked", forkedCase},
                   {"outlives", outlivesCase},
                   {"handed", handedCase},
                   {"nodes", nodesCase},
                   {"updated", updatedCase},
                   {"unregistered", unregisteredCase}});
}

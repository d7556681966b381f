// A copy or set that leaves its object is reported at its line, is not carried
// out, and fails as CUDA's would. The exact fit is silent.
//
// RUN: %clangxx_sanitized -O1 %s -o %t
// RUN: %clangxx_sanitized -O1 -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s -o %t.own
// RUN: %run --silent %t
// RUN: %run --exit=1 %t read 2>&1 | FileCheck %s --check-prefix=READ
// RUN: %run --exit=1 %t interior 2>&1 | FileCheck %s --check-prefix=INTERIOR
// RUN: %run --exit=1 %t early 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: %run --exit=1 %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: %run --exit=1 %t pinned 2>&1 | FileCheck %s --check-prefix=PINNED
// RUN: %run --exit=1 %t registered 2>&1 | FileCheck %s --check-prefix=REG
// RUN: %run --exit=1 %t symbol 2>&1 | FileCheck %s --check-prefix=SYMBOL
// RUN: %run --exit=1 %t address 2>&1 | FileCheck %s --check-prefix=ADDRESS
// RUN: %run --exit=1 %t library 2>&1 | FileCheck %s --check-prefix=LIBRARY
// RUN: %run --exit=1 %t repeated 2>&1 | FileCheck %s --check-prefix=REPEATED
// RUN: %run --exit=1 %t forms 2>&1 | grep '^  by ' \
// RUN:   | FileCheck %s --check-prefix=FORMS --match-full-lines
// RUN: %run --silent %t.own
// RUN: %run --exit=1 %t.own forms 2>&1 | grep '^  by ' \
// RUN:   | FileCheck %s --check-prefix=FORMS --match-full-lines

#include "Inputs/Refused.h"

constexpr cudaMemcpyKind Any = cudaMemcpyDefault;

static void readCase(bool Bug) {
  // READ: api-range READ of size 404 in global memory
  // READ-NEXT: by cudaMemcpy{{$}}
  // READ-NEXT: #0 readCase(bool) {{.*}}copies.cu:[[@LINE+4]]
  // READ: is 0 bytes after the 400-byte allocation
  // READ-NEXT: allocated by cudaMalloc at:
  int *Device = sequence(100), Host[101] = {};
  REFUSED_IF(Bug, cudaMemcpy(Host, Device, 400 + 4 * Bug, Any));
  EXPECT(Host[99] == (Bug ? 0 : 99));
}

static void interiorCase(bool Bug) {
  // INTERIOR: api-range WRITE of size 9 in global memory
  // INTERIOR-NEXT: by cudaMemsetAsync
  // INTERIOR: is 0 bytes after the 16-byte allocation
  // INTERIOR-NEXT: the range starts 8 bytes inside it
  int *Device = sequence(4);
  REFUSED_IF(Bug, cudaMemsetAsync(Device + 2, 0, 8 + Bug));
  EXPECT(result(Device + 3) == (Bug ? 3 : 0));
}

static void earlyCase(bool Bug) {
  // EARLY: api-range WRITE of size 16
  // EARLY: is 4 bytes before the 16-byte allocation
  sequence(100);
  REFUSED_IF(Bug, cudaMemset(sequence(4) - Bug, 0, 16));
}

static void freedCase(bool Bug) {
  // FREED: use-after-free READ of size 4 in global memory
  // FREED-NEXT: by cudaMemcpy{{$}}
  // FREED: is 4 bytes inside the 16-byte allocation
  // FREED-NEXT: freed by cudaFree at:
  // FREED: allocated by cudaMalloc at:
  int *Device = sequence(4), Host;
  EXPECT_OK(cudaFree(Device));
  REFUSED_IF(Bug, cudaMemcpy(&Host, Device + 1, 4 * Bug, Any));
}

static void pinnedCase(bool Bug) {
  // PINNED: api-range WRITE of size 16 in host memory
  // PINNED: allocated by cudaHostAlloc at:
  void *Host;
  EXPECT_OK(cudaHostAlloc(&Host, 16 - Bug, 0));
  REFUSED_IF(Bug, cudaMemcpyAsync(Host, sequence(4), 16, Any));
}

static void registeredCase(bool Bug) {
  // REG: api-range READ of size 8192 in host memory
  // REG: is 0 bytes after the 4096-byte allocation
  alignas(4096) static char Host[8192];
  EXPECT_OK(cudaHostRegister(Host, Bug ? 4096 : 8192, 0));
  REFUSED_IF(Bug, cudaMemcpy(sequence(2048), Host, 8192, Any));
  EXPECT_OK(cudaHostUnregister(Host));
  // It is ordinary memory again.
  EXPECT_OK(cudaMemcpy(sequence(2048), Host, 8192, Any));
}

namespace tables {
__constant__ char Small[12];
} // namespace tables
__device__ char Large[64];
__global__ void useSymbols() { Large[0] = tables::Small[0]; }

static void symbolCase(bool Bug) {
  // SYMBOL: api-range WRITE of size 4 in constant memory
  // SYMBOL-NEXT: by cudaMemcpyToSymbol
  // SYMBOL-NEXT: #0 symbolCase(bool) {{.*}}copies.cu:[[@LINE+2]]
  // SYMBOL: 0 bytes after the 12-byte constant variable 'tables::Small'
  REFUSED_IF(Bug, cudaMemcpyToSymbol(tables::Small, "abc", 4, 8 + Bug));
}

static void addressCase(bool Bug) {
  // ADDRESS: api-range WRITE of size 65 in global memory
  // ADDRESS: 0 bytes after the 64-byte object
  void *Device;
  char Host[65] = {};
  EXPECT_OK(cudaGetSymbolAddress(&Device, Large));
  REFUSED_IF(Bug, cudaMemcpy(Device, Host, 64 + Bug, Any));
}

/// What code that was linked without the sanitizer calls.
extern "C" cudaError_t __real_cudaMalloc(void **, size_t);

static void libraryCase(bool Bug) {
  // LIBRARY: api-range WRITE of size 101 in global memory
  // LIBRARY: 0 bytes after the 100-byte {{object|allocation}}
  void *Device;
  EXPECT_OK(__real_cudaMalloc(&Device, 100));
  REFUSED_IF(Bug, cudaMemset(Device, 0, 100 + Bug));
}

static void repeatedCase(bool Bug) {
  // REPEATED: ERROR: CudaSanitizer: api-range WRITE of size 17
  // REPEATED-NOT: ERROR
  // REPEATED: ERROR: CudaSanitizer: api-range WRITE of size 18446744073709551615
  // REPEATED-NOT: ERROR
  int *Device = sequence(4);
#pragma unroll
  for (int I = 1; I < 4; ++I)
    REFUSED_IF(Bug, cudaMemset(Device, 0, 16 + I * Bug));
  REFUSED_IF(Bug, cudaMemset(Device, 0, -size_t(Bug)));
}

/// Each call ends at the last of 64 bytes, or one after it.
static void formsCase(bool Bug) {
  char *Small = sequence<char>(64), *Big = sequence<char>(256), *Managed;
  EXPECT_OK(cudaMallocManaged(&Managed, 64));
  const size_t Size = 64 + Bug, Width = 4 + Bug;
  // FORMS: by cudaMemcpyAsync
  REFUSED_IF(Bug, cudaMemcpyAsync(Big, Managed, Size, Any));
  // FORMS-NEXT: by cudaMemcpyPeer
  REFUSED_IF(Bug, cudaMemcpyPeer(Small, 0, Big, 0, Size));
  // FORMS-NEXT: by cudaMemcpyPeerAsync
  REFUSED_IF(Bug, cudaMemcpyPeerAsync(Big, 0, Small, 0, Size));
  // The last row needs no room for its pitch.
  // FORMS-NEXT: by cudaMemcpy2D
  REFUSED_IF(Bug, cudaMemcpy2D(Small, 20, Big, 8, Width, 4, Any));
  // FORMS-NEXT: by cudaMemcpy2DAsync
  REFUSED_IF(Bug, cudaMemcpy2DAsync(Big, 8, Small, 20, Width, 4, Any));
  // FORMS-NEXT: by cudaMemset2D
  REFUSED_IF(Bug, cudaMemset2D(Small, 20, 0, Width, 4));
  // FORMS-NEXT: by cudaMemset3DAsync
  REFUSED_IF(Bug, cudaMemset3DAsync({Small, 20, 20, 2}, 0, {Width, 2, 2}));
  // FORMS-NEXT: by cudaMemcpyFromSymbolAsync
  REFUSED_IF(Bug, cudaMemcpyFromSymbolAsync(Big, Large, Size, 0, Any));
  // FORMS-NEXT: by cudaMemcpyFromSymbol
  REFUSED_IF(Bug, cudaMemcpyFromSymbol(Small + Bug, Large, 64, 0, Any));

  cudaMemcpy3DParms Box = {};
  Box.dstPtr = {Small, 10, 10, 4};
  Box.dstPos = {1, 1, 1};
  Box.srcPtr = {Big, 8, 8, 2};
  Box.extent = {Width - 1, 2, 1};
  Box.kind = Any;
  // FORMS-NEXT: by cudaMemcpy3D
  REFUSED_IF(Bug, cudaMemcpy3D(&Box));
  cudaMemcpy3DPeerParms Peer = {};
  Peer.srcPtr = Box.dstPtr;
  Peer.srcPos = Box.dstPos;
  Peer.dstPtr = Box.srcPtr;
  Peer.extent = Box.extent;
  // FORMS-NEXT: by cudaMemcpy3DPeerAsync
  REFUSED_IF(Bug, cudaMemcpy3DPeerAsync(&Peer));

  cudaGraph_t Graph;
  cudaGraphNode_t Node, Other;
  cudaGraphExec_t Ready;
  EXPECT_OK(cudaGraphCreate(&Graph, 0));
  EXPECT_OK(cudaGraphAddMemcpyNode1D(&Node, Graph, {}, 0, Small, Big, 1, Any));
  EXPECT_OK(cudaGraphInstantiate(&Ready, Graph, 0));
  // FORMS-NEXT: by cudaGraphAddMemcpyNode
  REFUSED_IF(Bug, cudaGraphAddMemcpyNode(&Other, Graph, {}, 0, &Box));
  const cudaMemsetParams Words = {Small, 0, 0, 4, 16U + Bug, 1};
  // FORMS-NEXT: by cudaGraphAddMemsetNode
  REFUSED_IF(Bug, cudaGraphAddMemsetNode(&Other, Graph, {}, 0, &Words));
  // FORMS-NEXT: by cudaGraphExecMemcpyNodeSetParams1D
  REFUSED_IF(Bug, cudaGraphExecMemcpyNodeSetParams1D(Ready, Node, Small, Big,
                                                     Size, Any));
  // FORMS-NEXT: by cudaGraphMemcpyNodeSetParamsToSymbol
  REFUSED_IF(Bug, cudaGraphMemcpyNodeSetParamsToSymbol(Node, Large, Big, Size,
                                                       0, Any));

  // A refusal leaves a capture as it was.
  cudaStream_t Stream;
  EXPECT_OK(cudaStreamCreate(&Stream));
  EXPECT_OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  // FORMS-NEXT: by cudaMemset2DAsync
  REFUSED_IF(Bug, cudaMemset2DAsync(Small, 20, 0, Width, 4, Stream));
  EXPECT_OK(cudaStreamEndCapture(Stream, &Graph));
}

/// Nothing is touched, or CUDA's refusal has another cause.
static void otherErrorsCase(bool) {
  int *Device = sequence(4), Host[4];
  EXPECT_OK(cudaMemcpy(Device + 4, Host, 0, Any));
  EXPECT_OK(cudaMemset2D(Device + 4, 16, 0, 16, 0));
  REFUSED_IF(true, cudaMemset(Host, 0, 4));
  EXPECT(cudaMemcpy2D(Device, 4, Host, 16, 16, 2, Any) ==
         cudaErrorInvalidPitchValue);
  cudaGetLastError();
  // As MPI finds out what a pointer is.
  cudaPointerAttributes Kind;
  EXPECT_OK(cudaPointerGetAttributes(&Kind, Host));
  EXPECT(cudaHostUnregister(Host) == cudaErrorHostMemoryNotRegistered);
  cudaGetLastError();
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"read", readCase},
                   {"interior", interiorCase},
                   {"early", earlyCase},
                   {"freed", freedCase},
                   {"pinned", pinnedCase},
                   {"registered", registeredCase},
                   {"symbol", symbolCase},
                   {"address", addressCase},
                   {"library", libraryCase},
                   {"repeated", repeatedCase},
                   {"forms", formsCase},
                   {"other-errors", otherErrorsCase}});
}

// The driver API launches kernels and graphs, and finds its own functions, as
// on a GPU.
//
// RUN: %clangxx_sanitized -O1 %s -o %t -L%cuda_root/lib64/stubs -lcuda
// RUN: %run --silent %t

#include "Inputs/Driver.h"

#include <cudaTypedefs.h>
#include <unistd.h>

static int *Number;
static CUstream Stream;

static int numberAfterStream() {
  EXPECT_DONE(cuStreamSynchronize(Stream));
  const int Value = *Number;
  *Number = 0;
  return Value;
}

static void launches() {
  CUfunction Append = functionOf(append);
  int Digit = 1;
  void *Arguments[] = {&Number, &Digit};
  EXPECT_DONE(
      cuLaunchKernel(Append, 1, 1, 1, 1, 1, 1, 0, Stream, Arguments, nullptr));

  struct {
    int *Number;
    int Digit;
  } Buffer = {Number, 2};
  size_t Size = sizeof Number + sizeof Digit;
  void *Extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &Buffer,
                   CU_LAUNCH_PARAM_BUFFER_SIZE, &Size, CU_LAUNCH_PARAM_END};
  const CUlaunchConfig Config = {1, 1, 1, 1, 1, 1, 0, Stream, nullptr, 0};
  EXPECT_DONE(cuLaunchKernelEx(&Config, Append, nullptr, Extra));

  Digit = 3;
  EXPECT_DONE(cuLaunchCooperativeKernel(Append, 1, 1, 1, 1, 1, 1, 0, Stream,
                                        Arguments));
  EXPECT_DONE(cuLaunchHostFunc(
      Stream, [](void *) { *Number = *Number * 10 + 4; }, nullptr));
  Digit = 5;
  EXPECT_OK(cudaLaunchKernel(static_cast<void *>(Append), 1, 1, Arguments, 0,
                             Stream));
  HOLDS(numberAfterStream() == 12345);

  GIVES(CUDA_ERROR_INVALID_VALUE, cuLaunchKernel(Append, 1, 1, 1, 2000, 1, 1, 0,
                                                 Stream, Arguments, nullptr));
}

extern "C" {
__device__ int Table[3] = {4, 5, 6};
__global__ __launch_bounds__(128) void lookUp(char Index, int *Out) {
  *Out = Table[Index];
}
}

static void functions() {
  CUfunction LookUp = functionOf(lookUp);
  CUmodule Module;
  CUfunction Found;
  EXPECT_DONE(cuFuncGetModule(&Module, LookUp));
  EXPECT_DONE(cuModuleGetFunction(&Found, Module, "lookUp"));
  GIVES(CUDA_ERROR_NOT_FOUND, cuModuleGetFunction(&Found, Module, "absent"));
  CUdeviceptr Address;
  size_t Size;
  EXPECT_DONE(cuModuleGetGlobal(&Address, &Size, Module, "Table"));
  HOLDS(Size == sizeof Table && result(intsAt(Address) + 2) == 6);

  int Threads, Blocks, Grid, Expected;
  EXPECT_DONE(cuFuncGetAttribute(
      &Threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, LookUp));
  HOLDS(Threads == 128);
  EXPECT_DONE(
      cuOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, LookUp, 96, 0));
  EXPECT_OK(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Expected, lookUp, 96, 0));
  HOLDS(Blocks == Expected);
  EXPECT_DONE(
      cuOccupancyMaxPotentialBlockSize(&Grid, &Blocks, LookUp, nullptr, 0, 0));
  EXPECT_OK(cudaOccupancyMaxPotentialBlockSize(&Expected, &Threads, lookUp));
  HOLDS(Grid == Expected && Blocks == Threads);

#if CUDA_VERSION >= 12040
  const char *Name;
  size_t Offset;
  EXPECT_DONE(cuFuncGetName(&Name, LookUp));
  EXPECT_DONE(cuFuncGetParamInfo(LookUp, 1, &Offset, &Size));
  HOLDS(!strcmp(Name, "lookUp") && Offset == 8 && Size == 8);
  GIVES(CUDA_ERROR_INVALID_VALUE,
        cuFuncGetParamInfo(LookUp, 2, &Offset, &Size));

  // A CUkernel is the same in all contexts, and is not a CUfunction.
  CUkernel Kernel;
  EXPECT_OK(cudaGetKernel(&Kernel, lookUp));
  EXPECT_DONE(cuKernelGetFunction(&Found, Kernel));
  HOLDS(Found == LookUp && static_cast<void *>(Kernel) != LookUp);
#endif
}

static void events() {
  const Gate Held;
  CUevent Start, End;
  EXPECT_DONE(cuEventCreate(&Start, CU_EVENT_DEFAULT));
  EXPECT_DONE(cuEventCreate(&End, CU_EVENT_DEFAULT));
  cudaStream_t Side = newStream(cudaStreamNonBlocking);
  EXPECT_DONE(cuEventRecord(Start, Side));
  Held.close(Side);
  EXPECT_DONE(cuEventRecord(End, Side));
  EXPECT_DONE(cuStreamWaitEvent(Stream, End, 0));
  GIVES(CUDA_ERROR_NOT_READY, cuEventQuery(End));
  GIVES(CUDA_ERROR_NOT_READY, cuStreamQuery(Stream));
  HOLDS(Held.open());
  EXPECT_DONE(cuEventSynchronize(End));
  float Milliseconds;
  EXPECT_DONE(cuEventElapsedTime(&Milliseconds, Start, End));
  HOLDS(Milliseconds > 0);
}

static void values() {
  int *Flag = pinnedZero();
  EXPECT_DONE(cuStreamWaitValue32(Stream, addressOf(Flag), 2,
                                  CU_STREAM_WAIT_VALUE_GEQ));
  EXPECT_DONE(cuStreamWriteValue32(Stream, addressOf(Number), 9, 0));
  __atomic_store_n(Flag, 1, __ATOMIC_SEQ_CST);
  usleep(20000);
  GIVES(CUDA_ERROR_NOT_READY, cuStreamQuery(Stream));
  __atomic_store_n(Flag, 3, __ATOMIC_SEQ_CST);
  HOLDS(numberAfterStream() == 9);
}

static CUgraphNode nodeOfType(CUgraph Graph, CUgraphNodeType Wanted) {
  CUgraphNode Nodes[8], Found = nullptr;
  size_t Count = 8;
  EXPECT_DONE(cuGraphGetNodes(Graph, Nodes, &Count));
  for (size_t I = 0; I < Count; ++I) {
    CUgraphNodeType Type;
    EXPECT_DONE(cuGraphNodeGetType(Nodes[I], &Type));
    Found = Type == Wanted ? Nodes[I] : Found;
  }
  return Found;
}

static void graphs() {
  int *Scratch = sequence(1);
  CUgraph Graph;
  EXPECT_DONE(cuStreamBeginCapture(Stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  EXPECT_DONE(cuMemsetD32Async(addressOf(Scratch), 1, 1, Stream));
  append<<<1, 1, 0, Stream>>>(Scratch, 2);
  EXPECT_DONE(cuMemcpyDtoHAsync(Number, addressOf(Scratch), 4, Stream));
  EXPECT_DONE(cuStreamEndCapture(Stream, &Graph));

  CUDA_MEMSET_NODE_PARAMS Set;
  EXPECT_DONE(cuGraphMemsetNodeGetParams(
      nodeOfType(Graph, CU_GRAPH_NODE_TYPE_MEMSET), &Set));
  HOLDS(Set.dst == addressOf(Scratch) && Set.value == 1);
  CUDA_MEMCPY3D Copy;
  EXPECT_DONE(cuGraphMemcpyNodeGetParams(
      nodeOfType(Graph, CU_GRAPH_NODE_TYPE_MEMCPY), &Copy));
  HOLDS(Copy.srcDevice == addressOf(Scratch) && Copy.WidthInBytes == 4);
  CUgraphNode Node = nodeOfType(Graph, CU_GRAPH_NODE_TYPE_KERNEL);
  CUDA_KERNEL_NODE_PARAMS Launch;
  EXPECT_DONE(cuGraphKernelNodeGetParams(Node, &Launch));
  HOLDS(*static_cast<int *>(Launch.kernelParams[1]) == 2);

  CUgraphExec Executable;
  EXPECT_DONE(cuGraphInstantiate(&Executable, Graph, 0));
  EXPECT_DONE(cuGraphLaunch(Executable, Stream));
  HOLDS(numberAfterStream() == 12);
  int Digit = 7;
  void *Arguments[] = {&Scratch, &Digit};
  Launch.kernelParams = Arguments;
  EXPECT_DONE(cuGraphExecKernelNodeSetParams(Executable, Node, &Launch));
  EXPECT_DONE(cuGraphLaunch(Executable, Stream));
  HOLDS(numberAfterStream() == 17);
  EXPECT_DONE(cuGraphExecDestroy(Executable));
  EXPECT_DONE(cuGraphDestroy(Graph));
}

static CUdriverProcAddressQueryResult Status;

static void *find(const char *Name, int Version, cuuint64_t Flags = 0) {
  void *Found;
  EXPECT_DONE(cuGetProcAddress(Name, &Found, Version, Flags, &Status));
  return Found;
}

static void lookups() {
  HOLDS(!find("cuAbsent", 12000) &&
        Status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  HOLDS(!find("cuMemAllocAsync", 11000) &&
        Status == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  HOLDS(find("cuCtxCreate", 11000) != find("cuCtxCreate", 11040));

  // Stream 0 means another stream to each form.
  unsigned long long Legacy, PerThread, Found;
  EXPECT_DONE(cuStreamGetId(CU_STREAM_LEGACY, &Legacy));
  EXPECT_DONE(cuStreamGetId(CU_STREAM_PER_THREAD, &PerThread));
  using GetId = PFN_cuStreamGetId_v12000;
  EXPECT_DONE(GetId(find("cuStreamGetId", 12000))(nullptr, &Found));
  HOLDS(Found == Legacy);
  EXPECT_DONE(GetId(find("cuStreamGetId", 12000,
                         CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM))(
      nullptr, &Found));
  HOLDS(Found == PerThread);

#if CUDART_VERSION >= 12050
  void *Entry;
  EXPECT_OK(cudaGetDriverEntryPointByVersion("cuMemAlloc", &Entry, 12000,
                                             cudaEnableDefault));
  HOLDS(Entry == find("cuMemAlloc", 12000));
#endif
}

int main() {
  Number = pinnedZero();
  EXPECT_DONE(cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING));
  launches();
  functions();
  events();
  values();
  graphs();
  lookups();
  EXPECT_DONE(cuStreamDestroy(Stream));
}

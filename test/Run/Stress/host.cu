// Under load, nothing hangs, nothing is made up, and a planted bug is found.
// Resets queue behind the start of other processes, so they get the GPU alone.
//
// RUN: rm -rf %t && mkdir %t
// RUN: %clangxx_sanitized -O2 -fPIC -shared %s -o %t/libplugin.so -DPLUGIN
// RUN: %clangxx_sanitized -O2 -DON_%device %s -o %t/main -ldl '-Wl,-rpath,$ORIGIN'
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --alone --silent %t/main
// RUN: %run --exit=1 %t/main threads 2>&1 | FileCheck %s --check-prefix=THREADS
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --exit=1 %t/main leaks 2>&1 | FileCheck %s --check-prefix=LEAKS
// RUN: %run --exit=1 %t/main fork 2>&1 | FileCheck %s --check-prefix=FORK
// RUN: %run --alone --exit=1 %t/main reset 2>&1 | FileCheck %s --check-prefix=RESET
// RUN: %run --exit=1 %t/main unload 2>&1 | FileCheck %s --check-prefix=UNLOAD

#include "../Inputs/Streams.h"

#include <dlfcn.h>
#include <functional>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

static __global__ void fill(int *Out, int Value) { Out[threadIdx.x] = Value; }

extern "C" int *fillNew(int Count, int Threads);

#ifdef PLUGIN
int *fillNew(int Count, int Threads) {
  int *Block = sequence(Count);
  fill<<<1, Threads>>>(Block, -1);
  return Block;
}
#else
/// After a planted bug, every thread's next call fails.
static void goOn(cudaError_t Error) {
  if (Error == cudaErrorIllegalAddress) {
    fputs("a kernel was stopped\n", stderr);
    _exit(0);
  }
  EXPECT_OK(Error);
}

static int lastOf(const int *Block, int Count, cudaStream_t Stream) {
  int Last;
  goOn(cudaMemcpyAsync(&Last, Block + Count - 1, sizeof Last, cudaMemcpyDefault,
                       Stream));
  goOn(cudaStreamSynchronize(Stream));
  return Last;
}

/// Takes each pair of a way to allocate and a way to free in turn.
static void churn(cudaStream_t Stream, int Round, bool FreesTooEarly = false) {
  const int Count = 1 + Round % 300;
  int *Block;
  goOn(Round & 1 ? cudaMallocAsync(&Block, Count * sizeof(int), Stream)
                 : cudaMalloc(&Block, Count * sizeof(int)));
  fill<<<1, Count, 0, Stream>>>(Block, Round);
  EXPECT(lastOf(Block, Count, Stream) == Round);
  goOn(Round & 2 ? cudaFreeAsync(Block, Stream) : cudaFree(Block));
  if (FreesTooEarly)
    fill<<<1, Count, 0, Stream>>>(Block, Round);
}

/// Runs \p Work again and again until \p Count threads have each run \p Other.
static void beside(int Count,
                   const std::function<void(int, cudaStream_t)> &Other,
                   const std::function<void()> &Work) {
  std::vector<cudaStream_t> Streams(Count);
  for (cudaStream_t &Stream : Streams)
    Stream = newStream();
  std::atomic<int> Running = Count;
  std::vector<std::thread> Threads;
  Threads.reserve(Count);
  for (int I = 0; I < Count; ++I)
    Threads.emplace_back([&, I] {
      Other(I, I % 2 ? Streams[I] : cudaStreamPerThread);
      --Running;
    });
  do
    Work();
  while (Running);
  for (std::thread &Thread : Threads)
    Thread.join();
}

static void besideChurn(const std::function<void()> &Work) {
  beside(
      4,
      [](int, cudaStream_t Stream) {
        for (int Round = 0; Round < 200; ++Round)
          churn(Stream, Round);
      },
      Work);
}

/// Any other mode would forbid the other threads' cudaMalloc.
static void captureAndReplay(cudaStream_t Stream, int *Out, int Value) {
  cudaGraph_t Graph;
  cudaGraphExec_t Executable;
  int *Scratch;
  goOn(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeThreadLocal));
  goOn(cudaMallocAsync(&Scratch, 8 * sizeof(int), Stream));
  fill<<<1, 8, 0, Stream>>>(Scratch, Value);
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  goOn(cudaMemcpyAsync(Out, Scratch + 7, 4, cudaMemcpyDefault, Stream));
  goOn(cudaFreeAsync(Scratch, Stream));
  goOn(cudaStreamEndCapture(Stream, &Graph));
  goOn(cudaGraphInstantiate(&Executable, Graph, 0));
  for (int I = 0; I < 2; ++I)
    goOn(cudaGraphLaunch(Executable, Stream));
  EXPECT(lastOf(Out, 1, Stream) == Value);
  goOn(cudaGraphExecDestroy(Executable));
  goOn(cudaGraphDestroy(Graph));
}

static void besideCaptures(const std::function<void(int, cudaStream_t)> &Each) {
  cudaStream_t Stream = newStream();
  int *Out = sequence(1), Value = 0;
  beside(16, Each, [&] { captureAndReplay(Stream, Out, ++Value); });
  goOn(cudaFree(Out));
}

// THREADS: ERROR: CudaSanitizer: use-after-free WRITE of size 4
// THREADS: the 608-byte allocation
// THREADS: freed by cudaFreeAsync at:
// THREADS: kernel fill<<<(1,1,1), (152,1,1)>>> launched at:
static void threadsCase(bool Bug) {
  besideCaptures([&](int Thread, cudaStream_t Stream) {
    for (int Round = 0; Round < 200; ++Round)
      churn(Stream, Round, Bug && Thread == 5 && Round == 151);
  });
}

// LEAKS: ERROR: CudaSanitizer: leak of 3840 bytes in 320 allocations by cudaMallocAsync
// LEAKS-NOT: ERROR
static void leaksCase(bool Bug) {
  besideCaptures([&](int, cudaStream_t Stream) {
    for (int Round = 0; Round < 20; ++Round) {
      int *Block = allocateIn(Stream, 3);
      churn(Stream, Round);
      if (!Bug)
        EXPECT_OK(cudaFreeAsync(Block, Stream));
    }
  });
}

static void inChild(void (*Work)()) {
  const pid_t Child = fork();
  if (!Child)
    Work();
  int Status = -1;
  EXPECT(waitpid(Child, &Status, 0) == Child && Status == 0);
}

// A child answers neither for its parent's memory nor for its errors.
static void forkCase(bool Bug) {
  static int *Block = sequence(4);
  besideChurn([] { inChild([] { _exit(0); }); });
  // FORK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
  // FORK-NOT: {{ERROR|failed}}
  fill<<<1, 4 + Bug>>>(Block, 1);
  cudaDeviceSynchronize();
  inChild([] {
    EXPECT(cudaFree(Block) == cudaErrorInitializationError);
    exit(0);
  });
  waitForKernels();
  EXPECT_OK(cudaFree(Block));
}

// Each reset meets queued frees, held blocks, a graph and live memory.
static void resetCase(bool Bug) {
  for (int Life = 0; Life < 4; ++Life) {
    cudaStream_t Stream = newStream();
    int *Out = sequence(1), *Lasting = allocateIn(Stream, 4);
    captureAndReplay(Stream, Out, Life);
    // RESET: ERROR: CudaSanitizer: use-after-free WRITE of size 4
    // RESET: the 400-byte allocation
    // RESET-NOT: ERROR
    for (int Round = 0; Round < 100; ++Round)
      churn(Stream, Round, Bug && Life == 3 && Round == 99);
    if (Life == 3)
      goOn(cudaFree(Out));
    EXPECT_OK(cudaDeviceReset());
    EXPECT_OK(cudaFree(Lasting));
  }
}

// The library goes while its kernel may still be queued, and its memory stays.
static void loadAndUnload(int Threads) {
  void *Library = dlopen("libplugin.so", RTLD_NOW | RTLD_LOCAL);
  EXPECT(Library != nullptr);
  int *Block = reinterpret_cast<decltype(fillNew) *>(dlsym(Library, "fillNew"))(
      4, Threads);
  EXPECT(dlclose(Library) == 0);
#ifdef ON_gpu // The CPU device keeps its libraries.
  EXPECT(!dlopen("libplugin.so", RTLD_NOW | RTLD_NOLOAD));
#endif
  EXPECT(lastOf(Block, 4, nullptr) == -1);
  goOn(cudaFree(Block));
}

static void unloadCase(bool Bug) {
  besideChurn([] { loadAndUnload(4); });
  // UNLOAD: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
  // UNLOAD: is 0 bytes after the 16-byte allocation
  // UNLOAD-NOT: ERROR
  loadAndUnload(4 + Bug);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"threads", threadsCase},
                   {"leaks", leaksCase},
                   {"fork", forkCase},
                   {"unload", unloadCase},
                   {"reset", resetCase}});
}
#endif

// All the state of the CPU device, of which a process has one.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_CPU_API_CPUCONTEXT_H
#define CUDASAN_RUNTIME_CPU_API_CPUCONTEXT_H

#include "Stream.h"
#include "cpu/Threads/Processor.h"

#include <pthread.h>

struct CUmemPoolHandle_st {
  /// Shared with its allocations, which may outlive it.
  std::shared_ptr<cudasan::cpu::Usage> Used =
      std::make_shared<cudasan::cpu::Usage>();
  std::map<cudaMemPoolAttr, uint64_t> Settings;
  /// 0 for no limit.
  uint64_t MostBytes = 0;
};

namespace cudasan::cpu {

struct ThreadState {
  cudaError_t LastError = cudaSuccess;
  cudaStreamCaptureMode CaptureMode = cudaStreamCaptureModeGlobal;
  bool IsInCallback = false;
  /// Those between <<<>>> that await their launch, whose arguments may launch.
  std::vector<cudaLaunchConfig_t> Configurations;
  std::optional<CUstream_st> OwnStream;
  /// The stack of contexts. The last is the current one.
  std::vector<CUctx_st *> Contexts;
};

/// Owns the objects that the program has handles to.
template <class T, cudaError_t IfUnknown> class HandleTable {
public:
  template <class Source = T> T *add(Source &&Object) {
    return adopt(std::make_shared<T>(std::forward<Source>(Object)));
  }
  T *adopt(const std::shared_ptr<T> &Object) {
    return Objects.emplace(Object.get(), Object).first->first;
  }
  const std::shared_ptr<T> &share(T *Handle) const {
    const auto Found = Objects.find(Handle);
    require(Found != Objects.end(), IfUnknown);
    return Found->second;
  }
  T &operator[](T *Handle) const { return *share(Handle); }
  void destroy(T *Handle) { require(Objects.erase(Handle), IfUnknown); }
  void destroyAllOf(const CUctx_st &Owner) {
    for (auto Next = Objects.begin(); Next != Objects.end();)
      Next = Next->second->Owner == &Owner ? Objects.erase(Next) : ++Next;
  }

private:
  std::unordered_map<T *, std::shared_ptr<T>> Objects;
};

/// What the program can set, and a reset undoes.
struct DeviceSettings {
  unsigned Flags = 0;
  cudaFuncCache CacheConfig = cudaFuncCachePreferNone;
  std::map<cudaLimit, size_t> Limits = {
      {cudaLimitStackSize, 1024},
      {cudaLimitPrintfFifoSize, 8 << 20},
      {cudaLimitDevRuntimePendingLaunchCount, 2048},
      {cudaLimitMaxL2FetchGranularity, 64},
      {cudaLimitPersistingL2CacheSize, 0}};
};

} // namespace cudasan::cpu

/// A CUDA context. It has its own allocations, streams, events, limits and
/// values of __device__ variables. All else belongs to the device.
struct CUctx_st {
  /// Never used twice. 0 before the context starts, and once it has ended.
  unsigned long long Id = 0;
  cudasan::cpu::DeviceSettings Settings;
  /// Where its variables are kept while another context has its turn.
  std::shared_ptr<cudasan::cpu::VariableValues> Variables;

  bool isAlive() const { return Id; }
};

namespace cudasan::cpu {

struct CpuContext {
  CpuContext();

  /// Does nothing to a context that is alive.
  CUctx_st &start(CUctx_st &New);
  /// A variable has one address in all contexts, so contexts take turns.
  /// Returns what work that may use the variables of \p User has to wait for.
  OperationRef giveVariablesTo(const CUctx_st &User);

  /// Unlike a thread_local, the same in every copy of this code.
  ThreadState &thisThread() const;

  std::atomic<bool> IsInitialised = false;
  /// Set in a child that was forked after that, and so has no workers.
  std::atomic<bool> IsOrphaned = false;
  Processor Cores;

  /// Guards all that follows.
  std::mutex Mutex;
  Scheduler Queue;
  Memory Known;
  Modules Code;
  /// The processor's error, once a call has waited for it. Until then calls
  /// succeed, however soon the kernel failed.
  cudaError_t StickyError = cudaSuccess;
  unsigned long long LatestId = 0;

  CUctx_st Primary;
  unsigned PrimaryRetains = 0;
  bool IsPrimaryUsedByRuntime = false;
  /// Destroyed ones stay, as a thread may still have them as its current one.
  std::deque<CUctx_st> Created;
  /// Those of the context whose turn it is, and the start of that turn.
  std::shared_ptr<VariableValues> VariablesInUse;
  OperationRef LatestTurn;

  CUstream_st LegacyStream = {++LatestId};
  /// By id, the blocking streams that were given work after the legacy stream.
  std::map<unsigned long long, OperationRef> BlockingTails;
  std::vector<std::shared_ptr<Capture>> Captures;

  HandleTable<CUstream_st, cudaErrorInvalidResourceHandle> Streams;
  HandleTable<CUevent_st, cudaErrorInvalidResourceHandle> Events;
  HandleTable<CUgraph_st, cudaErrorInvalidValue> Graphs;
  HandleTable<CUgraphExec_st, cudaErrorInvalidValue> Executables;
  HandleTable<CUmemPoolHandle_st, cudaErrorInvalidValue> Pools;
  cudaMemPool_t DefaultPool = Pools.add({}), CurrentPool = DefaultPool;
  HandleTable<PhysicalMemory, cudaErrorInvalidValue> PhysicalHandles;

private:
  pthread_key_t ThreadKey;
};

CpuContext &context();

} // namespace cudasan::cpu

#endif

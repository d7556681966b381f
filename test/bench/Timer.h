// Times kernels for the benchmark's programs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_BENCH_TIMER_H
#define CUDASAN_BENCH_TIMER_H

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cudasan/cudasan.h>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

/// With BENCH_INTERIOR set, the copy lies within a larger allocation. With
/// BENCH_POOL set too, it is a block of a pool there.
template <class T> T *upload(const std::vector<T> &Host) {
  const size_t Skipped = std::getenv("BENCH_INTERIOR") ? 512 : 0;
  const size_t Bytes = Host.size() * sizeof(T);
  char *Whole;
  cudaMalloc(&Whole, Skipped + Bytes);
  T *Device = reinterpret_cast<T *>(Whole + Skipped);
  if (std::getenv("BENCH_POOL")) {
    cudasan::mark_dead(Whole, Skipped + Bytes);
    cudasan::mark_live(Device, Bytes);
  }
  cudaMemcpy(Device, Host.data(), Bytes, cudaMemcpyHostToDevice);
  return Device;
}

inline std::vector<int> randomInts(size_t Count, int Limit) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): checksums must repeat.
  std::minstd_rand Random(1);
  std::vector<int> Values(Count);
  for (int &Value : Values)
    Value = Random() % Limit;
  return Values;
}

/// Few of their bits are set, so that sums are exact in any order.
inline std::vector<float> randomReals(size_t Count) {
  const std::vector<int> Ints = randomInts(Count, 4);
  return {Ints.begin(), Ints.end()};
}

/// With BENCH_GRAPH set, captures \p Work, and returns what replays it.
template <class F> std::function<void()> inGraphIfAsked(F Work) {
  if (!std::getenv("BENCH_GRAPH"))
    return Work;
  cudaGraph_t Graph = nullptr;
  cudaGraphExec_t Executable = nullptr;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed);
  Work();
  cudaStreamEndCapture(cudaStreamPerThread, &Graph);
  cudaGraphInstantiateWithFlags(&Executable, Graph, 0);
  if (const cudaError_t Error = cudaGetLastError()) {
    std::printf("capture failed: %s\n", cudaGetErrorName(Error));
    std::exit(1);
  }
  return [=] { cudaGraphLaunch(Executable, cudaStreamPerThread); };
}

class Timer {
public:
  /// How much of a result is cleared first and hashed afterwards.
  static constexpr size_t HashedBytes = 4 << 20;

  /// The arguments are [NAME [TIMED_LAUNCHES]]; an empty name selects all.
  Timer(int Argc, char **Argv)
      : Only(Argc > 1 ? Argv[1] : ""),
        Launches(Argc > 2 ? std::max(1L, std::strtol(Argv[2], nullptr, 10))
                          : 7) {}

  /// Prints "name milliseconds checksum": a median by events, and a hash.
  template <class F>
  void measure(const char *Name, void *Result, F Work) const {
    if (!Only.empty() && Only != Name)
      return;
    cudaMemset(Result, 0, HashedBytes);
    cudaEvent_t Start, Stop;
    cudaEventCreate(&Start);
    cudaEventCreate(&Stop);
    const std::function<void()> Launch = inGraphIfAsked(Work);
    std::vector<float> Times(Launches);
    for (float &Time : Times) {
      Launch(); // Keeps the GPU busy while the timed launch is enqueued.
      cudaEventRecord(Start);
      Launch();
      cudaEventRecord(Stop);
      if (cudaGetLastError() != cudaSuccess ||
          cudaDeviceSynchronize() != cudaSuccess) {
        std::printf("%s failed\n", Name);
        std::exit(1);
      }
      cudaEventElapsedTime(&Time, Start, Stop);
    }
    std::sort(Times.begin(), Times.end());
    std::string Head(HashedBytes, 0);
    cudaMemcpy(Head.data(), Result, HashedBytes, cudaMemcpyDeviceToHost);
    std::printf("%s %.4f x%zx\n", Name, Times[Launches / 2],
                std::hash<std::string_view>{}(Head));
    // A run that is stopped at a time limit still gives its finished kernels.
    std::fflush(stdout);
  }

private:
  std::string Only;
  long Launches;
};

#endif

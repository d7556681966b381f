// Prints how long a small kernel's first launch takes, from call to return.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

template <int Factor> __global__ void saxpy(const float *X, float *Y, int N) {
  if (const int I = blockIdx.x * blockDim.x + threadIdx.x; I < N)
    Y[I] += Factor * X[I];
}

int main() {
  constexpr int N = 256;
  float *X, *Y;
  cudaMalloc(&X, N * sizeof(float));
  cudaMalloc(&Y, N * sizeof(float));
  std::vector<double> Times;
  for (auto *Kernel : {saxpy<2>, saxpy<3>, saxpy<4>, saxpy<5>, saxpy<6>}) {
    const auto Start = std::chrono::steady_clock::now();
    Kernel<<<1, N>>>(X, Y, N);
    Times.push_back(std::chrono::duration<double, std::milli>(
                        std::chrono::steady_clock::now() - Start)
                        .count());
    if (cudaDeviceSynchronize() != cudaSuccess)
      return 1;
  }
  std::sort(Times.begin(), Times.end());
  std::printf("firstLaunch_ms %.3f\n", Times[Times.size() / 2]);
}

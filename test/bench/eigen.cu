// An Eigen Tensor expression with a broadcast.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Timer.h"

#define EIGEN_USE_GPU
#include <unsupported/Eigen/CXX11/Tensor>

int main(int Argc, char **Argv) {
  const Timer Bench(Argc, Argv);
  const int N = 6144;
  const std::vector<float> Elements = randomReals(N * N);
  using Matrix = Eigen::TensorMap<Eigen::Tensor<float, 2, 0, int>>;
  const Matrix A(upload(Elements), N, N), B(upload(Elements), N, N),
      Bias(upload(randomReals(N)), N, 1);
  Matrix Out(upload(Elements), N, N);
  const Eigen::GpuStreamDevice Stream;
  const Eigen::GpuDevice Device(&Stream);

  Bench.measure("eigenTensor", Out.data(), [&] {
    Out.device(Device) =
        (A * B + Bias.broadcast(Eigen::array<int, 2>{1, N})).cwiseMax(0.5f);
  });
}

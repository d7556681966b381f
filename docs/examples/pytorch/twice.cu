// A PyTorch operator whose kernel has no test for the end of its tensor.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

__global__ void twice(float *x) {
  x[blockIdx.x * blockDim.x + threadIdx.x] *= 2;
}

void launch(at::Tensor x) {
  const int blocks = (x.numel() + 255) / 256;
  twice<<<blocks, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
      x.data_ptr<float>());
}

TORCH_LIBRARY(example, m) { m.def("twice_(Tensor(a!) x) -> ()", launch); }

// A launch's cluster comes from the source, the kernel's attributes or the
// launch's own, and must suit the kernel and the grid.
//
// REQUIRES: sm_90
// RUN: %cudasan_nvcc -fsanitize=cuda-memory -O1 %s -o %t
// RUN: %run --silent %t

#include "../Inputs/Cases.h"

#include <cooperative_groups.h>

__device__ void countBlocks(unsigned *Out) {
  if (blockIdx.x == 0)
    *Out = cooperative_groups::this_cluster().num_blocks();
}

__global__ void anySize(unsigned *Out) { countBlocks(Out); }
__global__ void __cluster_dims__(2) pairs(unsigned *Out) { countBlocks(Out); }
__global__ void __cluster_dims__() needsSize(unsigned *Out) {
  countBlocks(Out);
}

struct Configuration : cudaLaunchConfig_t {
  /// A size of 0 leaves the attribute out.
  Configuration(unsigned Grid, unsigned Size)
      : cudaLaunchConfig_t{Grid, 32, 0, nullptr, &Cluster, Size != 0} {
    Cluster.val.clusterDim = {Size, 1, 1};
  }
  cudaLaunchAttribute Cluster = {cudaLaunchAttributeClusterDimension};
};

/// The size of the cluster that the kernel finds, or 0 if it is not launched.
static unsigned launch(void (*Kernel)(unsigned *), unsigned Grid,
                       unsigned Size) {
  auto *Out = sequence<unsigned>(1);
  const Configuration Config(Grid, Size);
  const cudaError_t Error = cudaLaunchKernelEx(&Config, Kernel, Out);
  EXPECT(Error == cudaSuccess || Error == cudaErrorInvalidClusterSize);
  EXPECT(cudaGetLastError() == Error);
  return result(Out);
}

static void sizesCase(bool) {
  EXPECT(launch(anySize, 6, 0) == 1);
  EXPECT(launch(anySize, 6, 3) == 3);
  EXPECT(launch(anySize, 6, 4) == 0);
  EXPECT(launch(pairs, 6, 0) == 2);
  EXPECT(launch(pairs, 6, 2) == 2);
  EXPECT(launch(pairs, 6, 3) == 0);
  EXPECT(launch(pairs, 5, 0) == 0);
  EXPECT(launch(needsSize, 6, 3) == 3);
  EXPECT(launch(needsSize, 6, 0) == 0);
}

static void graphCase(bool) {
  auto *Out = sequence<unsigned>(1);
  Configuration Config(6, 3);
  cudaGraph_t Graph;
  cudaGraphExec_t Executable;
  EXPECT_OK(cudaStreamCreate(&Config.stream));
  EXPECT_OK(cudaStreamBeginCapture(Config.stream, cudaStreamCaptureModeGlobal));
  EXPECT_OK(cudaLaunchKernelEx(&Config, anySize, Out));
  EXPECT_OK(cudaStreamEndCapture(Config.stream, &Graph));
  EXPECT_OK(cudaGraphInstantiate(&Executable, Graph));
  EXPECT_OK(cudaGraphLaunch(Executable, Config.stream));
  EXPECT(result(Out) == 3);
}

static void largeCase(bool) {
  const Configuration Config(16, 8);
  int Largest, Clusters;
  EXPECT_OK(cudaOccupancyMaxActiveClusters(&Clusters, anySize, &Config));
  EXPECT_OK(cudaOccupancyMaxPotentialClusterSize(&Largest, anySize, &Config));
  EXPECT(Clusters > 0 && Largest == 8);
  EXPECT(launch(anySize, 16, 16) == 0);
  EXPECT_OK(cudaFuncSetAttribute(
      anySize, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  EXPECT(launch(anySize, 16, 16) == 16);
  EXPECT(launch(anySize, 32, 32) == 0);
}

static void attributesCase(bool) {
  int HasClusters;
  EXPECT_OK(cudaDeviceGetAttribute(&HasClusters, cudaDevAttrClusterLaunch, 0));
  cudaFuncAttributes Of;
  EXPECT_OK(cudaFuncGetAttributes(&Of, pairs));
  EXPECT(HasClusters && Of.requiredClusterWidth == 2 &&
         Of.requiredClusterDepth == 1);
  EXPECT(cudaFuncSetAttribute(pairs, cudaFuncAttributeRequiredClusterWidth,
                              4) == cudaErrorInvalidValue);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  for (const cudaFuncAttribute Which : {cudaFuncAttributeRequiredClusterWidth,
                                        cudaFuncAttributeRequiredClusterHeight,
                                        cudaFuncAttributeRequiredClusterDepth})
    EXPECT_OK(cudaFuncSetAttribute(
        needsSize, Which,
        Which == cudaFuncAttributeRequiredClusterWidth ? 4 : 1));
  EXPECT(launch(needsSize, 8, 0) == 4);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"sizes", sizesCase},
                   {"graph", graphCase},
                   {"large", largeCase},
                   {"attributes", attributesCase}});
}

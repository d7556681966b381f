// The sizes of cluster that a kernel may be launched with.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Clusters.h"

#include "DeviceLimits.h"

#include <algorithm>

namespace cudasan::cpu {
namespace {

bool isUnset(abi::Dim3 Size) { return !Size.X && !Size.Y && !Size.Z; }

} // namespace

abi::Dim3 requiredClusterOf(const Function &F) {
  return isUnset(F.Code->ClusterSize) ? F.Clusters.Size : F.Code->ClusterSize;
}

uint32_t largestClusterOf(const Function &F) {
  return std::min(F.Clusters.MayBeNonPortable ? LargestCluster
                                              : LargestPortableCluster,
                  F.Code->MaxClusterBlocks ? F.Code->MaxClusterBlocks : ~0U);
}

std::optional<abi::Dim3> chooseCluster(const Function &F, dim3 Grid,
                                       abi::Dim3 Wanted) {
  if (F.Code->Flags & abi::cpu::Kernel::HasGridOfClusters)
    refuse("grids that are counted in clusters (__block_size__)");
  const abi::Dim3 Required = requiredClusterOf(F);
  const abi::Dim3 Size = isUnset(Wanted) ? Required : Wanted;
  if (isUnset(Size))
    return std::nullopt;
  require(isUnset(Required) || std::tie(Size.X, Size.Y, Size.Z) ==
                                   std::tie(Required.X, Required.Y, Required.Z),
          cudaErrorInvalidClusterSize);
  require(std::max({Size.X, Size.Y, Size.Z}) <= LargestCluster &&
              Size.volume() && Size.volume() <= largestClusterOf(F) &&
              Grid.x % Size.X == 0 && Grid.y % Size.Y == 0 &&
              Grid.z % Size.Z == 0,
          cudaErrorInvalidClusterSize);
  return Size;
}

void requireClusterIfNeeded(const Function &F,
                            const std::optional<abi::Dim3> &Chosen) {
  require(Chosen || !(F.Code->Flags & abi::cpu::Kernel::NeedsClusters),
          cudaErrorInvalidClusterSize);
}

void getClusterAttributes(const Function &F, cudaFuncAttributes &Out) {
  const abi::Dim3 Required = requiredClusterOf(F);
  Out.clusterDimMustBeSet =
      (F.Code->Flags & abi::cpu::Kernel::NeedsClusters) != 0;
  Out.requiredClusterWidth = static_cast<int>(Required.X);
  Out.requiredClusterHeight = static_cast<int>(Required.Y);
  Out.requiredClusterDepth = static_cast<int>(Required.Z);
  Out.nonPortableClusterSizeAllowed = F.Clusters.MayBeNonPortable;
  Out.clusterSchedulingPolicyPreference = F.Clusters.Policy;
}

void setClusterAttribute(Function &F, cudaFuncAttribute Which, int Value) {
  auto SetExtent = [&](uint32_t &Extent) {
    require(isUnset(F.Code->ClusterSize) && Value >= 0);
    Extent = Value;
  };
  if (Which == cudaFuncAttributeRequiredClusterWidth) {
    SetExtent(F.Clusters.Size.X);
  } else if (Which == cudaFuncAttributeRequiredClusterHeight) {
    SetExtent(F.Clusters.Size.Y);
  } else if (Which == cudaFuncAttributeRequiredClusterDepth) {
    SetExtent(F.Clusters.Size.Z);
  } else if (Which == cudaFuncAttributeNonPortableClusterSizeAllowed) {
    F.Clusters.MayBeNonPortable = Value;
  } else if (Which == cudaFuncAttributeClusterSchedulingPolicyPreference) {
    require(Value >= cudaClusterSchedulingPolicyDefault &&
            Value <= cudaClusterSchedulingPolicyLoadBalancing);
    F.Clusters.Policy = Value;
  }
}

} // namespace cudasan::cpu

// The calls that launch kernels, and that ask what a launch may be.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DeviceLimits.h"
#include "Entry.h"

#include <cstring>

using namespace cudasan::cpu;
namespace shape = cudasan::abi::cpu;

namespace {

constexpr cudaError_t BadShape = CUDART_VERSION >= 13000
                                     ? cudaErrorInvalidValue
                                     : cudaErrorInvalidConfiguration;

uint64_t volume(dim3 Size) {
  return cudasan::abi::Dim3{Size.x, Size.y, Size.z}.volume();
}

bool fits(dim3 Size, cudasan::abi::Dim3 Largest) {
  return Size.x <= Largest.X && Size.y <= Largest.Y && Size.z <= Largest.Z &&
         volume(Size);
}

uint32_t mostThreads(const Function &F) {
  return std::min(F.Code->MaxThreads ? F.Code->MaxThreads : ~0U,
                  MostThreadsPerBlock);
}

size_t mostDynamicShared(const Function &F) {
  return F.MostDynamicSharedBytes.value_or(
      DefaultSharedBytesPerBlock -
      std::min(F.Code->StaticSharedBytes, DefaultSharedBytesPerBlock));
}

size_t fixedShared(const Function &F) {
  return shape::ReservedSharedBytes + F.Code->StaticSharedBytes;
}

uint32_t blocksPerMultiprocessor(const Function &F, uint32_t Threads,
                                 size_t SharedBytes) {
  if (Threads > mostThreads(F) || SharedBytes > mostDynamicShared(F))
    return 0;
  const uint32_t Warps = (Threads + shape::WarpSize - 1) / shape::WarpSize;
  return std::min<size_t>(
      {BlocksPerMultiprocessor,
       ThreadsPerMultiprocessor / shape::WarpSize / Warps,
       SharedBytesPerMultiprocessor / (fixedShared(F) + SharedBytes)});
}

std::shared_ptr<PackedArguments> pack(const shape::Kernel &Kernel,
                                      void **Arguments) {
  auto Packed = std::make_shared<PackedArguments>();
  size_t Size = 0;
  for (uint32_t I = 0; I < Kernel.ParameterCount; ++I)
    Size = std::max<size_t>(Size, Kernel.Parameters[I].Offset +
                                      Kernel.Parameters[I].Size);
  Packed->Lines.resize(Size / sizeof(PackedArguments::Line) + 1);
  for (uint32_t I = 0; I < Kernel.ParameterCount; ++I) {
    require(Arguments && Arguments[I]);
    const auto [Offset, Bytes] = Kernel.Parameters[I];
    Packed->Pointers.push_back(
        std::memcpy(reinterpret_cast<char *>(Packed->Lines.data()) + Offset,
                    Arguments[I], Bytes));
  }
  return Packed;
}

void makeCooperative(KernelWork &Launch) {
  require(volume(Launch.Grid) <=
              Multiprocessors * blocksPerMultiprocessor(*Launch.Kernel,
                                                        volume(Launch.Block),
                                                        Launch.SharedBytes),
          cudaErrorCooperativeLaunchTooLarge);
  Launch.IsCooperative = true;
}

void refuseClusters(uint64_t Blocks) {
  if (Blocks > 1)
    refuse("thread block clusters (a launch of " + std::to_string(Blocks) +
           " blocks in each)");
}

} // namespace

KernelWork cudasan::cpu::launchOf(Call &Api, const void *Stub, dim3 Grid,
                                  dim3 Block, void **Arguments,
                                  size_t SharedBytes) {
  const Function &F = Api.Context.Code.runnable(Stub);
  refuseClusters(F.Code->ClusterBlocks);
  require(fits(Grid, LargestGrid) && fits(Block, LargestBlock) &&
              volume(Block) <= MostThreadsPerBlock,
          BadShape);
  require(volume(Block) <= mostThreads(F) &&
          SharedBytes <= mostDynamicShared(F) &&
          F.Code->StaticSharedBytes <= MostSharedBytesPerBlock);
  return {&F,
          Grid,
          Block,
          static_cast<unsigned>(SharedBytes),
          pack(*F.Code, Arguments),
          false};
}

/// The others are hints, or allow an overlap that CUDA does not promise.
void cudasan::cpu::setLaunchAttribute(KernelWork &Launch,
                                      cudaLaunchAttributeID Id,
                                      const cudaLaunchAttributeValue &Value) {
  if (Id == cudaLaunchAttributeCooperative && Value.cooperative)
    makeCooperative(Launch);
  else if (Id == cudaLaunchAttributeCooperative)
    Launch.IsCooperative = false;
  else if (Id == cudaLaunchAttributeClusterDimension)
    refuseClusters(
        volume({Value.clusterDim.x, Value.clusterDim.y, Value.clusterDim.z}));
#if CUDART_VERSION >= 12040
  else if (Id == cudaLaunchAttributeDeviceUpdatableKernelNode &&
           Value.deviceUpdatableKernelNode.deviceUpdatable)
    refuse("graph nodes that kernels update "
           "(cudaLaunchAttributeDeviceUpdatableKernelNode)");
#endif
}

extern "C" unsigned __cudaPushCallConfiguration(dim3 Grid, dim3 Block,
                                                size_t SharedBytes,
                                                cudaStream_t Stream) {
  context().thisThread().Configurations.push_back(
      {Grid, Block, SharedBytes, Stream, nullptr, 0});
  return 0;
}

extern "C" cudaError_t __cudaPopCallConfiguration(dim3 *Grid, dim3 *Block,
                                                  size_t *SharedBytes,
                                                  cudaStream_t *Stream) {
  ThreadState &Thread = context().thisThread();
  cudaLaunchConfig_t Top = {0, 0, 0, nullptr, nullptr, 0};
  const bool IsMissing = Thread.Configurations.empty();
  if (!IsMissing) {
    Top = Thread.Configurations.back();
    Thread.Configurations.pop_back();
  }
  std::tie(*Grid, *Block, *SharedBytes, *Stream) =
      std::tie(Top.gridDim, Top.blockDim, Top.dynamicSmemBytes, Top.stream);
  return IsMissing ? Thread.LastError = cudaErrorMissingConfiguration
                   : cudaSuccess;
}

CUDASAN_STREAM_API(cudaLaunchKernel, const void *Stub, dim3 Grid, dim3 Block,
                   void **Arguments, size_t SharedBytes, cudaStream_t Stream) {
  Api.submit(Stream, launchOf(Api, Stub, Grid, Block, Arguments, SharedBytes));
}
CUDASAN_EXPORT_BOTH(__cudaLaunchKernel, _ptsz,
                    CUDASAN_BODY_OF(cudaLaunchKernel));

CUDASAN_STREAM_API(cudaLaunchCooperativeKernel, const void *Stub, dim3 Grid,
                   dim3 Block, void **Arguments, size_t SharedBytes,
                   cudaStream_t Stream) {
  KernelWork Launch = launchOf(Api, Stub, Grid, Block, Arguments, SharedBytes);
  makeCooperative(Launch);
  Api.submit(Stream, std::move(Launch));
}

CUDASAN_STREAM_API(cudaLaunchKernelExC, const cudaLaunchConfig_t *Config,
                   const void *Stub, void **Arguments) {
  const cudaLaunchConfig_t &C = at(Config);
  KernelWork Launch =
      launchOf(Api, Stub, C.gridDim, C.blockDim, Arguments, C.dynamicSmemBytes);
  std::vector<cudaEvent_t> Events;
  for (unsigned I = 0; I < C.numAttrs; ++I) {
    const cudaLaunchAttribute &Given = (&at(C.attrs))[I];
    setLaunchAttribute(Launch, Given.id, Given.val);
    if (Given.id == cudaLaunchAttributeProgrammaticEvent)
      Events.push_back(Given.val.programmaticEvent.event);
#if CUDART_VERSION >= 12030
    if (Given.id == cudaLaunchAttributeLaunchCompletionEvent)
      Events.push_back(Given.val.launchCompletionEvent.event);
#endif
  }
  Api.submit(C.stream, std::move(Launch));
  // The kernel's end is the latest moment at which they may fire.
  for (cudaEvent_t Event : Events)
    recordEvent(Api, Event, C.stream);
}

CUDASAN_API(cudaFuncGetAttributes, cudaFuncAttributes *Out, const void *Stub) {
  const Function &F = Api.Context.Code.runnable(Stub);
  cudaFuncAttributes &A = at(Out) = {};
  A.sharedSizeBytes = F.Code->StaticSharedBytes;
  A.localSizeBytes = F.Code->LocalBytes;
  for (const auto &[Name, V] : F.Owner->Variables)
    if (V->Flags & shape::Variable::InConstantMemory)
      A.constSizeBytes += V->Size;
  A.maxThreadsPerBlock = mostThreads(F);
  // So few that they never limit a launch.
  A.numRegs = RegistersPerMultiprocessor / ThreadsPerMultiprocessor;
  A.ptxVersion = A.binaryVersion = F.Owner->Code->Architecture;
  A.maxDynamicSharedSizeBytes = mostDynamicShared(F);
  A.preferredShmemCarveout =
      F.SharedCarveout.value_or(cudaSharedmemCarveoutDefault);
}

CUDASAN_API(cudaFuncSetAttribute, const void *Stub, cudaFuncAttribute Which,
            int Value) {
  Function &F = Api.Context.Code.runnable(Stub);
  require(Which >= cudaFuncAttributeMaxDynamicSharedMemorySize &&
          Which < cudaFuncAttributeMax);
  if (Which == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    require(Value >= 0 &&
            F.Code->StaticSharedBytes + Value <= MostSharedBytesPerBlock);
    F.MostDynamicSharedBytes = Value;
  } else if (Which == cudaFuncAttributePreferredSharedMemoryCarveout) {
    require(Value >= cudaSharedmemCarveoutDefault &&
            Value <= cudaSharedmemCarveoutMaxShared);
    F.SharedCarveout = Value;
  } else if (Which >= cudaFuncAttributeRequiredClusterWidth &&
             Which <= cudaFuncAttributeRequiredClusterDepth) {
    refuseClusters(Value);
  }
}

template <class Hint> static void takeHint(Call &Api, const void *Stub, Hint) {
  Api.Context.Code.runnable(Stub);
}
CUDASAN_EXPORT(cudaFuncSetCacheConfig, takeHint<cudaFuncCache>);
CUDASAN_EXPORT(cudaFuncSetSharedMemConfig, takeHint<cudaSharedMemConfig>);

CUDASAN_API(cudaFuncGetName, const char **Name, const void *Stub) {
  at(Name) = Api.Context.Code.runnable(Stub).Name;
}

CUDASAN_API(cudaFuncGetParamInfo, const void *Stub, size_t Index,
            size_t *Offset, size_t *Size) {
  const shape::Kernel &Kernel = *Api.Context.Code.runnable(Stub).Code;
  require(Index < Kernel.ParameterCount);
  setIfWanted(Offset, Kernel.Parameters[Index].Offset);
  setIfWanted(Size, Kernel.Parameters[Index].Size);
}

template <class... Flags>
static void getOccupancy(Call &Api, int *Blocks, const void *Stub, int Threads,
                         size_t SharedBytes, Flags...) {
  require(Threads > 0);
  at(Blocks) = blocksPerMultiprocessor(Api.Context.Code.runnable(Stub), Threads,
                                       SharedBytes);
}
CUDASAN_EXPORT(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &getOccupancy<>);
CUDASAN_EXPORT(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
               &getOccupancy<unsigned>);

CUDASAN_API(cudaOccupancyAvailableDynamicSMemPerBlock, size_t *Bytes,
            const void *Stub, int Blocks, int Threads) {
  const Function &F = Api.Context.Code.runnable(Stub);
  require(Blocks > 0 && Threads > 0 &&
          static_cast<uint32_t>(Blocks) <=
              blocksPerMultiprocessor(F, Threads, 0));
  at(Bytes) = std::min(SharedBytesPerMultiprocessor / Blocks - fixedShared(F),
                       mostDynamicShared(F));
}

// The calls for stream-ordered memory and its pools.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverEntry.h"

using namespace cudasan::cpu;

AllocateWork cudasan::cpu::graphAllocation(Call &Api, size_t Size) {
  require(Size);
  Region *New = Api.Context.Known.allocate(Size, Origin::Graph);
  require(New, cudaErrorMemoryAllocation);
  auto Buffer = std::make_shared<GraphBuffer>(Api.Context.Known, *New);
  New->Buffer = Buffer;
  return {{Buffer}};
}

FreeWork cudasan::cpu::graphFree(Call &Api, void *Pointer) {
  const Region &Found = at(Api.Context.Known.startingAt(Pointer));
  require(Found.From == Origin::Graph);
  return {{Found.Buffer.lock()}};
}

CUDASAN_STREAM_API(cudaMallocFromPoolAsync, void **Pointer, size_t Size,
                   cudaMemPool_t Handle, cudaStream_t Stream) {
  const CUmemPoolHandle_st &Pool = Api.Context.Pools[Handle];
  const bool IsCaptured = Api.usableStream(Stream).capture();
  at(Pointer) = nullptr;
  if (!Size)
    return;
  if (IsCaptured) {
    const AllocateWork Node = graphAllocation(Api, Size);
    *Pointer = Node.Buffer->Place.Begin;
    return Api.submit(Stream, Node);
  }
  require(!Pool.MostBytes || Size <= Pool.MostBytes - Pool.Used->Now,
          cudaErrorMemoryAllocation);
  Region *New = Api.Context.Known.allocate(Size, Origin::Pool);
  require(New, cudaErrorMemoryAllocation);
  New->Pool = Pool.Used;
  New->PoolHandle = Handle;
  Pool.Used->add(Size);
  *Pointer = New->Begin;
}

CUDASAN_STREAM_API(cudaMallocAsync, void **Pointer, size_t Size,
                   cudaStream_t Stream) {
  CUDASAN_BODY_OF(cudaMallocFromPoolAsync)(Api, Pointer, Size,
                                           Api.Context.CurrentPool, Stream);
}

CUDASAN_STREAM_API(cudaFreeAsync, void *Pointer, cudaStream_t Handle) {
  CUstream_st &Stream = Api.usableStream(Handle);
  if (!Pointer)
    return;
  const Region &Found = at(Api.Context.Known.startingAt(Pointer));
  if (Stream.capture() || Found.From == Origin::Graph) {
    const FreeWork Free = graphFree(Api, Pointer);
    require(Stream.capture() || Free.Buffer->isAllocated());
    return Api.submit(Handle, Free, Runner::CallerIfReady);
  }
  require(Found.From == Origin::Pool || Found.From == Origin::Device);
  // A task keeps the memory until the stream gets there.
  Arena::Storage Kept = Api.Context.Known.remove(Found);
  if (const Operations Before = Api.dependencies(Stream);
      !std::all_of(Before.begin(), Before.end(), isFinished))
    Api.submitTask(Stream, [Kept = std::move(Kept)] {});
}

CUDASAN_API(cudaDeviceGetDefaultMemPool, cudaMemPool_t *Pool, int Ordinal) {
  requireDevice(Ordinal);
  at(Pool) = Api.Context.DefaultPool;
}

CUDASAN_API(cudaDeviceGetMemPool, cudaMemPool_t *Pool, int Ordinal) {
  requireDevice(Ordinal);
  at(Pool) = Api.Context.CurrentPool;
}

CUDASAN_API(cudaDeviceSetMemPool, int Ordinal, cudaMemPool_t Pool) {
  requireDevice(Ordinal);
  Api.Context.CurrentPool = &Api.Context.Pools[Pool];
}

CUDASAN_API(cudaMemPoolCreate, cudaMemPool_t *Out,
            const cudaMemPoolProps *Properties) {
  const cudaMemPoolProps &P = at(Properties);
  require(Out && P.allocType != cudaMemAllocationTypeInvalid &&
          P.location.type != cudaMemLocationTypeInvalid);
  if (P.allocType != cudaMemAllocationTypePinned ||
      P.location.type != cudaMemLocationTypeDevice)
    refuse("pools of host or managed memory (cudaMemPoolCreate)");
  require(P.location.id == 0);
  *Out = Api.Context.Pools.add({});
#if CUDART_VERSION >= 12020
  // CUDA grows a pool in steps of this size, and rounds the limit up to one.
  constexpr uint64_t Step = 32 << 20;
  (*Out)->MostBytes = (P.maxSize + Step - 1) & -Step;
#endif
}

CUDASAN_API(cudaMemPoolDestroy, cudaMemPool_t Pool) {
  require(Pool != Api.Context.DefaultPool);
  Api.Context.Pools.destroy(Pool);
  if (Pool == Api.Context.CurrentPool)
    Api.Context.CurrentPool = Api.Context.DefaultPool;
}

// A pool keeps nothing for itself, so what it has reserved is what is in use.

static bool isSwitch(cudaMemPoolAttr Which) {
  return Which >= cudaMemPoolReuseFollowEventDependencies &&
         Which <= cudaMemPoolReuseAllowInternalDependencies;
}
static bool isHighest(cudaMemPoolAttr Which) {
  return Which == cudaMemPoolAttrReservedMemHigh ||
         Which == cudaMemPoolAttrUsedMemHigh;
}

CUDASAN_API(cudaMemPoolGetAttribute, cudaMemPool_t Handle,
            cudaMemPoolAttr Which, void *Out) {
  CUmemPoolHandle_st &Pool = Api.Context.Pools[Handle];
  if (isSwitch(Which)) {
    at(static_cast<int *>(Out)) =
        Pool.Settings.try_emplace(Which, 1).first->second;
    return;
  }
  require(Which >= cudaMemPoolAttrReleaseThreshold &&
          Which <= cudaMemPoolAttrUsedMemHigh);
  at(static_cast<uint64_t *>(Out)) = Which == cudaMemPoolAttrReleaseThreshold
                                         ? Pool.Settings[Which]
                                     : isHighest(Which) ? Pool.Used->Highest
                                                        : Pool.Used->Now;
}

CUDASAN_API(cudaMemPoolSetAttribute, cudaMemPool_t Handle,
            cudaMemPoolAttr Which, void *Value) {
  CUmemPoolHandle_st &Pool = Api.Context.Pools[Handle];
  if (isSwitch(Which)) {
    Pool.Settings[Which] = at(static_cast<int *>(Value));
  } else if (Which == cudaMemPoolAttrReleaseThreshold) {
    Pool.Settings[Which] = at(static_cast<uint64_t *>(Value));
  } else {
    require(isHighest(Which) && at(static_cast<uint64_t *>(Value)) == 0);
    Pool.Used->Highest = Pool.Used->Now;
  }
}

CUDASAN_API(cudaMemPoolTrimTo, cudaMemPool_t Pool, size_t) {
  Api.Context.Pools[Pool];
}

CUDASAN_API(cudaMemPoolSetAccess, cudaMemPool_t Pool,
            const cudaMemAccessDesc *List, size_t Count) {
  Api.Context.Pools[Pool];
  for (size_t I = 0; I < Count; ++I)
    require(List && List[I].location.id == 0 &&
            List[I].flags == cudaMemAccessFlagsProtReadWrite);
}

CUDASAN_API(cudaMemPoolGetAccess, cudaMemAccessFlags *Flags, cudaMemPool_t Pool,
            cudaMemLocation *Place) {
  Api.Context.Pools[Pool];
  requireDevice(at(Place).id);
  at(Flags) = Place->type == cudaMemLocationTypeDevice
                  ? cudaMemAccessFlagsProtReadWrite
                  : cudaMemAccessFlagsProtNone;
}

#if CUDART_VERSION >= 13000
static int ordinalOf(const cudaMemLocation *Place, cudaMemAllocationType Type) {
  require(at(Place).type != cudaMemLocationTypeInvalid ||
          Type == cudaMemAllocationTypeManaged);
  require(Type != cudaMemAllocationTypeInvalid);
  if (Type != cudaMemAllocationTypePinned ||
      Place->type != cudaMemLocationTypeDevice)
    refuse("pools of host or managed memory");
  return Place->id;
}

CUDASAN_API(cudaMemGetDefaultMemPool, cudaMemPool_t *Pool,
            cudaMemLocation *Place, cudaMemAllocationType Type) {
  CUDASAN_BODY_OF(cudaDeviceGetDefaultMemPool)(Api, Pool,
                                               ordinalOf(Place, Type));
}

CUDASAN_API(cudaMemGetMemPool, cudaMemPool_t *Pool, cudaMemLocation *Place,
            cudaMemAllocationType Type) {
  CUDASAN_BODY_OF(cudaDeviceGetMemPool)(Api, Pool, ordinalOf(Place, Type));
}

CUDASAN_API(cudaMemSetMemPool, cudaMemLocation *Place,
            cudaMemAllocationType Type, cudaMemPool_t Pool) {
  CUDASAN_BODY_OF(cudaDeviceSetMemPool)(Api, ordinalOf(Place, Type), Pool);
}
#endif

static uint64_t &counterOf(GraphMemory &Bytes,
                           cudaGraphMemAttributeType Which) {
  require(static_cast<unsigned>(Which) <= cudaGraphMemAttrReservedMemHigh);
  return Which == cudaGraphMemAttrUsedMemHigh       ? Bytes.HighestUsed
         : Which == cudaGraphMemAttrReservedMemHigh ? Bytes.HighestReserved
                                                    : Bytes.Kept;
}

CUDASAN_API(cudaDeviceGetGraphMemAttribute, int Ordinal,
            cudaGraphMemAttributeType Which, void *Out) {
  requireDevice(Ordinal);
  at(static_cast<uint64_t *>(Out)) =
      counterOf(Api.Context.Known.OfGraphs, Which);
}

CUDASAN_API(cudaDeviceSetGraphMemAttribute, int Ordinal,
            cudaGraphMemAttributeType Which, void *Value) {
  requireDevice(Ordinal);
  GraphMemory &Bytes = Api.Context.Known.OfGraphs;
  uint64_t &Mark = counterOf(Bytes, Which);
  require(&Mark != &Bytes.Kept && at(static_cast<uint64_t *>(Value)) == 0);
  Mark = Bytes.Kept;
}

CUDASAN_API(cudaDeviceGraphMemTrim, int Ordinal) {
  requireDevice(Ordinal);
  GraphMemory &Bytes = Api.Context.Known.OfGraphs;
  Bytes.Kept = Bytes.Allocated;
}

// The driver API.

CUDASAN_CU_BOTH(cuMemAllocAsync, , _ptsz, 11020,
                CUDASAN_BODY_OF(cudaMallocAsync));
CUDASAN_CU_BOTH(cuMemAllocFromPoolAsync, , _ptsz, 11020,
                CUDASAN_BODY_OF(cudaMallocFromPoolAsync));
CUDASAN_CU_BOTH(cuMemFreeAsync, , _ptsz, 11020, CUDASAN_BODY_OF(cudaFreeAsync));
CUDASAN_CU_CONTEXTLESS(cuDeviceGetDefaultMemPool, , 11020,
                       CUDASAN_BODY_OF(cudaDeviceGetDefaultMemPool));
CUDASAN_CU_CONTEXTLESS(cuDeviceGetMemPool, , 11020,
                       CUDASAN_BODY_OF(cudaDeviceGetMemPool));
CUDASAN_CU_CONTEXTLESS(cuDeviceSetMemPool, , 11020,
                       CUDASAN_BODY_OF(cudaDeviceSetMemPool));
CUDASAN_CU_CONTEXTLESS(cuDeviceGraphMemTrim, , 11040,
                       CUDASAN_BODY_OF(cudaDeviceGraphMemTrim));
CUDASAN_CU_CONTEXTLESS(cuMemPoolCreate, , 11020,
                       CUDASAN_BODY_OF(cudaMemPoolCreate));
CUDASAN_CU_CONTEXTLESS(cuMemPoolDestroy, , 11020,
                       CUDASAN_BODY_OF(cudaMemPoolDestroy));
CUDASAN_CU_CONTEXTLESS(cuMemPoolGetAttribute, , 11020,
                       CUDASAN_BODY_OF(cudaMemPoolGetAttribute));
CUDASAN_CU_CONTEXTLESS(cuMemPoolSetAttribute, , 11020,
                       CUDASAN_BODY_OF(cudaMemPoolSetAttribute));
CUDASAN_CU_CONTEXTLESS(cuMemPoolTrimTo, , 11020,
                       CUDASAN_BODY_OF(cudaMemPoolTrimTo));
CUDASAN_CU_CONTEXTLESS(cuMemPoolGetAccess, , 11020,
                       CUDASAN_BODY_OF(cudaMemPoolGetAccess));
CUDASAN_CU_CONTEXTLESS(cuMemPoolSetAccess, , 11020,
                       CUDASAN_BODY_OF(cudaMemPoolSetAccess));
CUDASAN_CU_CONTEXTLESS(cuDeviceGetGraphMemAttribute, , 11040,
                       CUDASAN_BODY_OF(cudaDeviceGetGraphMemAttribute));
CUDASAN_CU_CONTEXTLESS(cuDeviceSetGraphMemAttribute, , 11040,
                       CUDASAN_BODY_OF(cudaDeviceSetGraphMemAttribute));
#if CUDA_VERSION >= 13000
CUDASAN_CU_CONTEXTLESS(cuMemGetDefaultMemPool, , 13000,
                       CUDASAN_BODY_OF(cudaMemGetDefaultMemPool));
CUDASAN_CU_CONTEXTLESS(cuMemGetMemPool, , 13000,
                       CUDASAN_BODY_OF(cudaMemGetMemPool));
CUDASAN_CU_CONTEXTLESS(cuMemSetMemPool, , 13000,
                       CUDASAN_BODY_OF(cudaMemSetMemPool));
#endif

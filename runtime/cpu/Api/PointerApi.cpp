// The calls that say what an address points to.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverEntry.h"

#include <cstring>

using namespace cudasan::cpu;

CUDASAN_API(cudaPointerGetAttributes, cudaPointerAttributes *Out,
            const void *Pointer) {
  cudaPointerAttributes &A = at(Out) = {};
  const Region *Found = Api.Context.Known.containing(Pointer);
  A.type = !Found                  ? cudaMemoryTypeUnregistered
           : Found->isDeviceOnly() ? cudaMemoryTypeDevice
           : Found->isOnHost()     ? cudaMemoryTypeHost
                                   : cudaMemoryTypeManaged;
  A.device = Found ? 0 : cudaInvalidDeviceId;
  A.devicePointer = Found ? const_cast<void *>(Pointer) : nullptr;
  A.hostPointer =
      A.type == cudaMemoryTypeDevice ? nullptr : const_cast<void *>(Pointer);
}

// The driver API.

namespace {

/// An attribute's value, and how many of its low bytes the caller has room for.
struct Answer {
  uint64_t Value;
  size_t Size;
};

Answer small(uint32_t Value) { return {Value, sizeof Value}; }
Answer large(uint64_t Value) { return {Value, sizeof Value}; }
Answer large(const void *Value) {
  return large(reinterpret_cast<uint64_t>(Value));
}

Answer attributeOf(const Memory &Known, const Region &R, uint64_t Address,
                   CUpointer_attribute Which) {
  const bool IsMapping = R.From == Origin::Mapped;
  switch (Which) {
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    return large(R.Owner);
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return small(R.isOnHost() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    return large(Address);
  case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    return large(R.isDeviceOnly() ? 0 : Address);
  case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    return small(R.SyncsMemoryOperations || R.isManaged());
  case CU_POINTER_ATTRIBUTE_BUFFER_ID:
  case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
    return large(R.Id);
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return small(R.isManaged());
  case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    // As on a GPU, this tells the memory of cudaMalloc from other kinds.
    return small(R.From == Origin::Device);
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return IsMapping ? large(Known.reservationOf(Address).first)
                     : large(R.Begin);
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return large(IsMapping ? Known.reservationOf(Address).second : R.Size);
  case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
    return large(R.Begin);
  case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
    return large(R.Size);
  case CU_POINTER_ATTRIBUTE_MAPPED:
    return small(1);
  case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
    return small(R.access());
  case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
    return large(R.PoolHandle);
  case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
    return large(uint64_t{CU_MEM_HANDLE_TYPE_NONE});
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
  case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
#if CUDA_VERSION >= 12080
  case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE:
#endif
    return small(0);
  default:
    fail(cudaErrorInvalidValue);
  }
}

/// An unknown address is no error here: its attributes are null.
void getAttributes(Call &Api, unsigned Count, CUpointer_attribute *Wanted,
                   void **Out, const void *Pointer) {
  require(Count && Wanted && Out);
  Memory &Known = Api.Context.Known;
  const Region *Found = Known.containing(Pointer);
  const Region Unknown = {nullptr, 0, Origin::Device};
  for (unsigned I = 0; I < Count; ++I) {
    auto [Value, Size] =
        attributeOf(Known, Found ? *Found : Unknown,
                    reinterpret_cast<uint64_t>(Pointer), Wanted[I]);
    if (!Found)
      Value = Wanted[I] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
                  ? CU_DEVICE_INVALID
                  : 0;
    require(Out[I]);
    std::memcpy(Out[I], &Value, Size);
  }
}

void getAttribute(Call &Api, void *Out, CUpointer_attribute Which,
                  const void *Pointer) {
  const Region &Found = at(Api.Context.Known.containing(Pointer));
  require(Which != CU_POINTER_ATTRIBUTE_HOST_POINTER || !Found.isDeviceOnly());
  getAttributes(Api, 1, &Which, &Out, Pointer);
}

void setAttribute(Call &Api, const void *Value, CUpointer_attribute Which,
                  const void *Pointer) {
  require(Which == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
  at(Api.Context.Known.containing(Pointer)).SyncsMemoryOperations =
      at(static_cast<const bool *>(Value));
}

void getAddressRange(Call &Api, void **Begin, size_t *Size,
                     const void *Pointer) {
  const Region *Found = Api.Context.Known.containing(Pointer);
  require(Found, NotFound);
  setIfWanted(Begin, Found->Begin);
  setIfWanted(Size, Found->Size);
}

} // namespace

CUDASAN_CU_CONTEXTLESS(cuPointerGetAttribute, , 4000, getAttribute);
CUDASAN_CU_CONTEXTLESS(cuPointerGetAttributes, , 7000, getAttributes);
CUDASAN_CU_CONTEXTLESS(cuPointerSetAttribute, , 6000, setAttribute);
CUDASAN_CU(cuMemGetAddressRange, _v2, 3020, getAddressRange);

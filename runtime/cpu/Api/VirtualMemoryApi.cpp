// The driver API's calls that reserve addresses, and map memory there.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverEntry.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace cudasan::cpu;

namespace {

/// As on a GPU.
constexpr uint64_t Granularity = 2 << 20;

using Handle = PhysicalMemory *;

void requireOnDevice(const CUmemLocation &Place) {
  require(Place.type != CU_MEM_LOCATION_TYPE_INVALID);
  require(Place.type == CU_MEM_LOCATION_TYPE_DEVICE, cudaErrorNotSupported);
  requireDevice(Place.id);
}

/// The mappings that make up exactly this range.
std::vector<Region *> mappingsOf(Call &Api, char *Begin, size_t Size) {
  require(Size);
  std::vector<Region *> Found;
  for (size_t Done = 0; Done < Size; Done += Found.back()->Size) {
    Region &Next = at(Api.Context.Known.startingAt(Begin + Done));
    require(Next.From == Origin::Mapped && Next.Size <= Size - Done);
    Found.push_back(&Next);
  }
  return Found;
}

const Region &mappingAt(Call &Api, const void *Address) {
  const Region &Found = at(Api.Context.Known.containing(Address));
  require(Found.From == Origin::Mapped);
  return Found;
}

void getGranularity(Call &, size_t *Out, const CUmemAllocationProp *Properties,
                    CUmemAllocationGranularity_flags) {
  requireOnDevice(at(Properties).location);
  at(Out) = Granularity;
}

void reserve(Call &Api, CUdeviceptr *Out, size_t Size, size_t Alignment,
             CUdeviceptr Hint, unsigned long long Flags) {
  require(Out && Size && !Flags && !(Alignment & (Alignment - 1)) &&
          (Size | Hint) % sysconf(_SC_PAGESIZE) == 0);
  *Out = Arena::reserve(Alignment && Hint % Alignment ? 0 : Hint, Size,
                        std::max(Alignment, Granularity));
  require(*Out, cudaErrorMemoryAllocation);
  Api.Context.Known.Reservations[*Out] = Size;
}

void unreserve(Call &Api, char *Begin, size_t Size) {
  Memory &Known = Api.Context.Known;
  const auto Address = reinterpret_cast<uint64_t>(Begin);
  require(Size && Known.reservationOf(Address) == std::pair(Address, Size) &&
          !Known.overlapping(Begin, Size));
  Known.Reservations.erase(Address);
  Arena::unreserve(Address, Size);
}

void create(Call &Api, Handle *Out, size_t Size,
            const CUmemAllocationProp *Properties, unsigned long long Flags) {
  require(Out && Size && Size % Granularity == 0 && !Flags &&
          at(Properties).type == CU_MEM_ALLOCATION_TYPE_PINNED);
  requireOnDevice(Properties->location);
  Arena::Storage Pages = Api.Context.Known.allocatePhysical(Size);
  require(Pages != nullptr, cudaErrorMemoryAllocation);
  *Out = Api.Context.PhysicalHandles.add(
      {std::move(Pages), Size,
       std::make_shared<CUmemAllocationProp>(*Properties)});
}

void release(Call &Api, Handle Physical) {
  if (!--Api.Context.PhysicalHandles[Physical].Retains)
    Api.Context.PhysicalHandles.destroy(Physical);
}

void retain(Call &Api, Handle *Out, void *Address) {
  const std::shared_ptr<PhysicalMemory> &Physical =
      mappingAt(Api, Address).Mapping;
  at(Out) = Api.Context.PhysicalHandles.adopt(Physical);
  ++Physical->Retains;
}

void getProperties(Call &Api, CUmemAllocationProp *Out, Handle Physical) {
  at(Out) = *static_cast<const CUmemAllocationProp *>(
      Api.Context.PhysicalHandles[Physical].Properties.get());
}

void map(Call &Api, char *Begin, size_t Size, size_t Offset, Handle Given,
         unsigned long long Flags) {
  Memory &Known = Api.Context.Known;
  const auto &Physical = Api.Context.PhysicalHandles.share(Given);
  const auto Address = reinterpret_cast<uint64_t>(Begin);
  require(!Offset, cudaErrorNotSupported);
  require(Size && Size <= Physical->Size && !Flags &&
          (Address | Size) % Granularity == 0 &&
          !Known.overlapping(Begin, Size));
  // A mapping may span reservations that touch.
  for (uint64_t Next = Address; Next < Address + Size;) {
    const auto [Start, Length] = Known.reservationOf(Next);
    require(Length);
    Next = Start + Length;
  }
  require(Arena::alias(Physical->Pages.get(), Begin, Size),
          cudaErrorMemoryAllocation);
  Region &New = Known.add({Begin, Size, Origin::Mapped});
  New.IsAccessible = false;
  New.Mapping = Physical;
}

void unmap(Call &Api, char *Begin, size_t Size) {
  mappingsOf(Api, Begin, Size);
  // Queued work may use the memory. Other threads may change it meanwhile.
  Api.drain(Api.Context.Queue.afterEverything());
  for (const Region *Each : mappingsOf(Api, Begin, Size))
    Api.Context.Known.remove(*Each);
  require(Arena::unalias(Begin, Size), cudaErrorMemoryAllocation);
}

void setAccess(Call &Api, char *Begin, size_t Size, const CUmemAccessDesc *List,
               size_t Count) {
  require(List && Count);
  for (size_t I = 0; I < Count; ++I)
    requireOnDevice(List[I].location);
  const CUmemAccess_flags Access = List[Count - 1].flags;
  require(Access == CU_MEM_ACCESS_FLAGS_PROT_NONE ||
          Access == CU_MEM_ACCESS_FLAGS_PROT_READ ||
          Access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  for (Region *Each : mappingsOf(Api, Begin, Size)) {
    Each->IsAccessible = Access != CU_MEM_ACCESS_FLAGS_PROT_NONE;
    Each->IsReadOnly = Access == CU_MEM_ACCESS_FLAGS_PROT_READ;
    require(mprotect(Each->Begin, Each->Size, Each->access()) == 0,
            cudaErrorMemoryAllocation);
  }
}

void getAccess(Call &Api, unsigned long long *Flags, const CUmemLocation *Place,
               const void *Address) {
  requireOnDevice(at(Place));
  at(Flags) = mappingAt(Api, Address).access();
}

} // namespace

CUDASAN_CU_CONTEXTLESS(cuMemGetAllocationGranularity, , 10020, getGranularity);
CUDASAN_CU_CONTEXTLESS(cuMemAddressReserve, , 10020, reserve);
CUDASAN_CU_CONTEXTLESS(cuMemAddressFree, , 10020, unreserve);
CUDASAN_CU_CONTEXTLESS(cuMemCreate, , 10020, create);
CUDASAN_CU_CONTEXTLESS(cuMemRelease, , 10020, release);
CUDASAN_CU_CONTEXTLESS(cuMemRetainAllocationHandle, , 11000, retain);
CUDASAN_CU_CONTEXTLESS(cuMemGetAllocationPropertiesFromHandle, , 10020,
                       getProperties);
CUDASAN_CU_CONTEXTLESS(cuMemMap, , 10020, map);
CUDASAN_CU_CONTEXTLESS(cuMemUnmap, , 10020, unmap);
CUDASAN_CU_CONTEXTLESS(cuMemSetAccess, , 10020, setAccess);
CUDASAN_CU_CONTEXTLESS(cuMemGetAccess, , 10020, getAccess);

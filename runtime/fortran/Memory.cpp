// Allocates CUDA Fortran's device, managed and pinned data.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Runtime.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <flang/Runtime/allocatable.h>
#include <flang/Runtime/allocator-registry-consts.h>
#include <flang/Runtime/derived-api.h>
#include <utility>
#include <vector>

// flang's library frees components and reallocates through this table, whose
// header is not installed.
namespace Fortran::runtime {
struct Allocator_t { // NOLINT(readability-identifier-naming)
  void *(*Allocate)(size_t, int64_t *);
  void (*Free)(void *);
};
struct AllocatorRegistry {
  void Register(int, Allocator_t); // NOLINT(readability-identifier-naming)
};
// NOLINTNEXTLINE(readability-identifier-naming)
extern AllocatorRegistry allocatorRegistry;
} // namespace Fortran::runtime

namespace cudasan::fortran {
namespace {

using namespace Fortran::runtime;

static_assert(unsigned(Memory::Pinned) == kPinnedAllocatorPos &&
              unsigned(Memory::Device) == kDeviceAllocatorPos &&
              unsigned(Memory::Managed) == kManagedAllocatorPos);

Descriptor &forFlang(CFI_cdesc_t &Own) {
  return reinterpret_cast<Descriptor &>(Own);
}

size_t sizeOf(const CFI_cdesc_t &Array) {
  return offsetof(CFI_cdesc_t, dim) + Array.rank * sizeof(CFI_dim_t) +
         (Array.extra & _CFI_ADDENDUM_FLAG ? sizeof(void *) : 0);
}

template <Memory Kind> void *obtain(size_t Bytes, int64_t *) {
  void *Address = nullptr;
  const cudaError_t Status =
      Kind == Memory::Device   ? cudaMalloc(&Address, Bytes)
      : Kind == Memory::Pinned ? cudaMallocHost(&Address, Bytes)
                               : cudaMallocManaged(&Address, Bytes);
  // The statement's status tells of this one.
  if (Status == cudaErrorMemoryAllocation)
    cudaGetLastError();
  else
    require(Status, "", "an allocation");
  return Address;
}

void freeOnDevice(void *Address) { cudaFree(Address); }
void freePinned(void *Address) { cudaFreeHost(Address); }

__attribute__((constructor)) void registerAllocators() {
  allocatorRegistry.Register(kPinnedAllocatorPos,
                             {obtain<Memory::Pinned>, freePinned});
  allocatorRegistry.Register(kDeviceAllocatorPos,
                             {obtain<Memory::Device>, freeOnDevice});
  allocatorRegistry.Register(kManagedAllocatorPos,
                             {obtain<Memory::Managed>, freeOnDevice});
}

/// While this lives, flang's library takes \p Array for an allocatable in that
/// memory. It does not see the type of device data, whose components it would
/// read and write.
class AsAllocatable {
public:
  AsAllocatable(CFI_cdesc_t &Array, Memory Kind)
      : Array(Array),
        Attribute(std::exchange(Array.attribute, CFI_attribute_allocatable)),
        HasType(Array.extra & _CFI_ADDENDUM_FLAG) {
    Array.extra = static_cast<unsigned>(Kind) << _CFI_ALLOCATOR_IDX_SHIFT |
                  (Kind == Memory::Device ? 0 : HasType);
  }
  AsAllocatable(const AsAllocatable &) = delete;
  AsAllocatable &operator=(const AsAllocatable &) = delete;
  ~AsAllocatable() {
    Array.attribute = Attribute;
    Array.extra |= HasType;
  }

private:
  CFI_cdesc_t &Array;
  CFI_attribute_t Attribute;
  unsigned HasType;
};

/// Copies only the components that have default values, so that the others
/// stay uninitialised. They are the bytes that come out alike over two fills.
void setDefaultValues(const CFI_cdesc_t &Array, const char *Where) {
  if (Array.type != CFI_type_struct || !(Array.extra & _CFI_ADDENDUM_FLAG))
    return;
  const size_t Size = Array.elem_len;
  std::vector<char> Models[] = {std::vector<char>(Size, 0),
                                std::vector<char>(Size, 1)};
  for (std::vector<char> &Each : Models) {
    LocalDescriptor One(Array);
    One->base_addr = Each.data();
    for (int Dimension = 0; Dimension < Array.rank; ++Dimension)
      One->dim[Dimension].extent = 1;
    RTNAME(Initialize)(forFlang(*One));
  }
  for (size_t Begin = 0, End = 0; Begin < Size; Begin = ++End) {
    while (End < Size && Models[0][End] == Models[1][End])
      ++End;
    if (End == Begin)
      continue;
    LocalDescriptor Parts(Array), Value(Array);
    Parts->base_addr = static_cast<char *>(Array.base_addr) + Begin;
    Value->base_addr = &Models[0][Begin];
    Value->rank = 0;
    Parts->elem_len = Value->elem_len = End - Begin;
    transfer(*Parts, *Value, Where);
  }
}

int allocate(CFI_cdesc_t &Array, Memory Kind, bool HasStatus,
             const Descriptor *Message, const char *Where) {
  if (Array.attribute == CFI_attribute_pointer)
    Array.base_addr = nullptr;
  int Status = 0;
  {
    const AsAllocatable Disguise(Array, Kind);
    Status = RTNAME(AllocatableAllocate)(forFlang(Array), nullptr, HasStatus,
                                         Message, Where);
  }
  if (!Status && Kind == Memory::Device)
    setDefaultValues(Array, Where);
  return Status;
}

int deallocate(CFI_cdesc_t &Array, Memory Kind, bool HasStatus,
               const Descriptor *Message, const char *Where) {
  const AsAllocatable Disguise(Array, Kind);
  return RTNAME(AllocatableDeallocate)(forFlang(Array), HasStatus, Message,
                                       Where);
}

} // namespace

LocalDescriptor::LocalDescriptor(const CFI_cdesc_t &From) {
  memcpy(Words, &From, sizeOf(From));
}

void fail(const char *Where, const char *What, const char *Why) {
  fprintf(stderr, "%s%sCUDA Fortran: %s failed: %s\n", Where,
          *Where ? ": " : "", What, Why);
  exit(1); // NOLINT(concurrency-mt-unsafe)
}

size_t countOf(const CFI_cdesc_t &Array) {
  size_t Count = 1;
  for (int Dimension = 0; Dimension < Array.rank; ++Dimension)
    Count *= Array.dim[Dimension].extent;
  return Count;
}

void reallocate(CFI_cdesc_t &To, const CFI_cdesc_t &From, Memory Declared,
                const char *Where) {
  bool Fits = To.base_addr;
  for (int Dimension = 0; Dimension < From.rank; ++Dimension)
    Fits &= To.dim[Dimension].extent == From.dim[Dimension].extent;
  if (Fits || To.rank != From.rank)
    return;
  const int Own =
      (To.extra & _CFI_ALLOCATOR_IDX_MASK) >> _CFI_ALLOCATOR_IDX_SHIFT;
  const Memory Kind = Own ? static_cast<Memory>(Own) : Declared;
  if (To.base_addr)
    deallocate(To, Kind, false, nullptr, Where);
  for (int Dimension = 0; Dimension < From.rank; ++Dimension)
    To.dim[Dimension] = From.dim[Dimension];
  allocate(To, Kind, false, nullptr, Where);
}

extern "C" {

/// For a variable that is not allocatable. \p Model has its type and shape.
void *__cudasan_cuf_new(CFI_cdesc_t *Model, Memory Kind, const char *Where) {
  allocate(*Model, Kind, false, nullptr, Where);
  return Model->base_addr;
}

void __cudasan_cuf_delete(void *Address, Memory Kind) {
  Kind == Memory::Pinned ? freePinned(Address) : freeOnDevice(Address);
}

int __cudasan_cuf_allocate(CFI_cdesc_t *Array, Memory Kind,
                           const CFI_cdesc_t *Source, int HasStatus,
                           const Descriptor *Message, const char *Where) {
  const int Status = allocate(*Array, Kind, HasStatus, Message, Where);
  if (!Status && Source)
    transfer(*Array, *Source, Where);
  return Status;
}

int __cudasan_cuf_deallocate(CFI_cdesc_t *Array, Memory Kind, int HasStatus,
                             const Descriptor *Message, const char *Where) {
  return deallocate(*Array, Kind, HasStatus, Message, Where);
}

void __cudasan_cuf_initialize(const CFI_cdesc_t *Array, const char *Where) {
  setDefaultValues(*Array, Where);
}

/// Makes \p Packed describe \p Array, or a contiguous copy if it has gaps.
/// Returns whether it has.
int __cudasan_cuf_pack(CFI_cdesc_t *Packed, const CFI_cdesc_t *Array,
                       Memory Kind, const char *Where) {
  memcpy(static_cast<void *>(Packed), Array, sizeOf(*Array));
  if (!countOf(*Array) || CFI_is_contiguous(Array))
    return false;
  Packed->base_addr = nullptr;
  allocate(*Packed, Kind, false, nullptr, Where);
  transfer(*Packed, *Array, Where);
  return true;
}

/// \p Array is null for an argument with `intent(in)`.
void __cudasan_cuf_unpack(const CFI_cdesc_t *Packed, int WasCopied,
                          const CFI_cdesc_t *Array, Memory Kind,
                          const char *Where) {
  if (!WasCopied)
    return;
  require(cudaDeviceSynchronize(), Where, "a call with a section");
  if (Array)
    transfer(*Array, *Packed, Where);
  __cudasan_cuf_delete(Packed->base_addr, Kind);
}

void *__cudasan_cuf_address(const void *Symbol, const char *Where) {
  void *Address = nullptr;
  require(cudaGetSymbolAddress(&Address, Symbol), Where,
          "finding a device variable");
  return Address;
}

/// flang's `main` calls this. CUDA starts by itself, at its first use.
void RTNAME(CUFInit)() {}

} // extern "C"

} // namespace cudasan::fortran

// The addresses and pages behind the CPU device's allocations.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Arena.h"

#include "cudasan/ABI/Core.h"

#include <algorithm>
#include <sys/mman.h>

namespace cudasan::cpu {
namespace {

/// As on a GPU, a large block has whole pages of the shadow to itself.
using abi::PageSize;
constexpr uint64_t LargestSmallBlock = PageSize / 2, ChunkSize = 16 * PageSize;
constexpr int Anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

uint64_t roundUp(uint64_t Size, uint64_t Unit) {
  return (Size + Unit - 1) & -Unit;
}

void unmap(uint64_t Begin, uint64_t Size) {
  if (Size)
    munmap(reinterpret_cast<void *>(Begin), Size);
}

/// Returns 0 on failure.
uint64_t mapPages(uint64_t Size, uint64_t Multiple = PageSize,
                  int Access = PROT_READ | PROT_WRITE) {
  if (Size > UINT64_MAX - Multiple)
    return 0;
  void *Mapped = mmap(nullptr, Size + Multiple, Access, Anonymous, -1, 0);
  if (Mapped == MAP_FAILED)
    return 0;
  const auto Begin = reinterpret_cast<uint64_t>(Mapped);
  // The highest choice touches the mapping before, so the two count as one.
  const uint64_t Aligned = (Begin + Multiple) & -Multiple;
  unmap(Begin, Aligned - Begin);
  unmap(Aligned + Size, Begin + Multiple - Aligned);
  return Aligned;
}

} // namespace

Arena::Storage Arena::take(uint64_t Size) {
  const bool IsSmall = Size <= LargestSmallBlock;
  Size = roundUp(Size, IsSmall ? Alignment : PageSize);
  uint64_t Begin = IsSmall ? SmallBlocks.take(Size, Alignment) : mapPages(Size);
  if (!Begin && IsSmall) {
    Begin = mapPages(ChunkSize);
    if (Begin)
      SmallBlocks.give(Begin + Size, ChunkSize - Size);
  }
  if (!Begin)
    return nullptr;
  return {reinterpret_cast<void *>(Begin), [this, Size](void *Block) {
            const auto Address = reinterpret_cast<uint64_t>(Block);
            if (Size <= LargestSmallBlock)
              SmallBlocks.give(Address, Size);
            else
              unmap(Address, Size);
          }};
}

void Arena::trim() {
  for (const auto &[Begin, End] : SmallBlocks.takeAll()) {
    const uint64_t From = std::min(roundUp(Begin, PageSize), End);
    const uint64_t To = std::max(End & -PageSize, From);
    unmap(From, To - From);
    SmallBlocks.give(Begin, From - Begin);
    SmallBlocks.give(To, End - To);
  }
}

void Arena::discard(void *Begin, uint64_t Size) {
  if (Size > LargestSmallBlock)
    madvise(Begin, Size, MADV_DONTNEED);
}

uint64_t Arena::reserve(uint64_t Hint, uint64_t Size, uint64_t Multiple) {
  if (void *Wanted = reinterpret_cast<void *>(Hint)) {
    void *Mapped = mmap(Wanted, Size, PROT_NONE, Anonymous, -1, 0);
    if (Mapped == Wanted)
      return Hint;
    if (Mapped != MAP_FAILED)
      munmap(Mapped, Size);
  }
  return mapPages(Size, Multiple, PROT_NONE);
}

void Arena::unreserve(uint64_t Begin, uint64_t Size) { unmap(Begin, Size); }

Arena::Storage Arena::takeAliasable(uint64_t Size) {
  void *Mapped = mmap(nullptr, Size, PROT_NONE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Mapped == MAP_FAILED)
    return nullptr;
  return {Mapped, [Size](void *Pages) { munmap(Pages, Size); }};
}

bool Arena::alias(void *Pages, void *At, uint64_t Size) {
  // An old size of 0 makes a second mapping. Unlike a memfd, this takes no file
  // descriptor, of which an allocator with thousands of handles would run out.
  return mremap(Pages, 0, Size, MREMAP_MAYMOVE | MREMAP_FIXED, At) == At;
}

bool Arena::unalias(void *At, uint64_t Size) {
  return mmap(At, Size, PROT_NONE, Anonymous | MAP_FIXED, -1, 0) == At;
}

} // namespace cudasan::cpu

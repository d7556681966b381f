// Makes room for the CUDA driver in a program with AddressSanitizer.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <cstdint>
#include <sys/mman.h>

extern "C" __attribute__((weak, visibility("default"))) void
__asan_get_shadow_mapping(uintptr_t *Scale, uintptr_t *Offset);

namespace {

/// The driver needs addresses between the two halves of ASan's shadow, which
/// ASan reserves. This leaves them as its protect_shadow_gap=0 does. Setting
/// that in __asan_default_options would not do: ASan's own definition or the
/// program's would win.
__attribute__((constructor(101))) void openShadowGap() {
  if (!__asan_get_shadow_mapping)
    return;
  uintptr_t Scale = 0, Offset = 0;
  __asan_get_shadow_mapping(&Scale, &Offset);
  const auto ShadowOf = [&](uintptr_t Address) {
    return (Address >> Scale) + Offset;
  };
  constexpr uintptr_t AddressSpaceEnd = uintptr_t(1) << 47, PageMask = 4095;
  const uintptr_t Begin = ShadowOf(Offset);
  const uintptr_t End = ShadowOf(ShadowOf(AddressSpaceEnd));
  // This fails if there are holes, as there are once the gap is open.
  if (msync(reinterpret_cast<void *>(Begin), End - Begin, MS_ASYNC))
    return;
  munmap(reinterpret_cast<void *>(Begin), End - Begin);

  // What gets mapped there needs a shadow, which lies in the gap too.
  const uintptr_t First = ShadowOf(Begin) & ~PageMask;
  void *Shadow = reinterpret_cast<void *>(First);
  const uintptr_t Size = ShadowOf(End) - First;
  if (mmap(Shadow, Size, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
           0) == Shadow)
    madvise(Shadow, Size, MADV_DONTDUMP);
}

} // namespace

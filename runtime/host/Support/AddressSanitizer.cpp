// Lets CUDA work beside the host's AddressSanitizer.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ProcessWide.h"

#include <cstdlib>
#include <cstring>
#include <string>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

extern "C" __attribute__((weak, visibility("default"))) void
__asan_get_shadow_mapping(uintptr_t *Scale, uintptr_t *Offset);

namespace {

bool isShadowGapReserved() {
  uintptr_t Scale = 0, Offset = 0;
  __asan_get_shadow_mapping(&Scale, &Offset);
  const auto ShadowOf = [&](uintptr_t Address) {
    return (Address >> Scale) + Offset;
  };
  constexpr uintptr_t AddressSpaceEnd = uintptr_t(1) << 47;
  const uintptr_t Begin = ShadowOf(Offset),
                  End = ShadowOf(ShadowOf(AddressSpaceEnd));
  // This fails if there are holes.
  return msync(reinterpret_cast<void *>(Begin), End - Begin, MS_ASYNC) == 0;
}

/// The driver needs addresses between the two halves of ASan's shadow. ASan has
/// read its options by now, and __asan_default_options is the program's to
/// define, so the program starts again with the option set.
__attribute__((constructor(101))) void openShadowGap(int, char **Argv) {
  const char *Given = getenv("ASAN_OPTIONS");
  if (!__asan_get_shadow_mapping || !cudasan::isInExecutable() ||
      (Given && strstr(Given, "protect_shadow_gap")) || !isShadowGapReserved())
    return;
  setenv("ASAN_OPTIONS",
         ("protect_shadow_gap=0:" + std::string(Given ? Given : "")).c_str(),
         1);
  execv(reinterpret_cast<const char *>(getauxval(AT_EXECFN)), Argv);
}

} // namespace

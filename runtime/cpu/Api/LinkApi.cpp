// The driver's linker, for PTX only.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The result is the inputs one after another, which cudasan-instrument links.

#include "DriverEntry.h"

#include <cstring>

using namespace cudasan::cpu;

namespace {

std::string &textOf(CUlinkState Link) {
  return at(reinterpret_cast<std::string *>(Link));
}

void createLink(Call &, unsigned, CUjit_option *, void **, CUlinkState *Out) {
  at(Out) = reinterpret_cast<CUlinkState>(new std::string);
}

void addToLink(Call &, CUlinkState Link, CUjitInputType Kind, void *Data,
               size_t Size, const char *, unsigned, CUjit_option *, void **) {
  if (Kind != CU_JIT_INPUT_PTX)
    refuse("linking anything but PTX");
  const char *Text = &at(static_cast<const char *>(Data));
  textOf(Link).append(Text, strnlen(Text, Size)) += '\n';
}

void completeLink(Call &, CUlinkState Link, void **Image, size_t *Size) {
  at(Image) = textOf(Link).data();
  setIfWanted(Size, textOf(Link).size() + 1);
}

void destroyLink(Call &, CUlinkState Link) { delete &textOf(Link); }

} // namespace

CUDASAN_CU(cuLinkCreate, _v2, 6050, createLink);
CUDASAN_CU(cuLinkAddData, _v2, 6050, addToLink);
CUDASAN_CU(cuLinkComplete, , 5050, completeLink);
CUDASAN_CU(cuLinkDestroy, , 5050, destroyLink);

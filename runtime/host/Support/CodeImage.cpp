// The bytes from which a program has loaded a module or a library of kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CodeImage.h"

#include "cudasan/ABI/Launcher.h"

#include <cstring>
#include <elf.h>
#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace cudasan {
namespace {

/// __fatBinC_Wrapper_t, of the toolkit's fatbinary_section.h.
struct FatBinaryWrapper {
  static constexpr uint32_t Expected = 0x466243B1, AfterDeviceLink = 2;
  uint32_t Magic, Version;
  const char *Data;
  /// After a device link: its inputs, which alone have PTX, and then a null.
  const char *const *Inputs;
};

template <class T> T readAs(const char *Bytes) {
  T Value;
  std::memcpy(&Value, Bytes, sizeof Value);
  return Value;
}

/// No call of the driver gives an image's size.
std::string_view measure(const char *Image) {
  if (readAs<uint32_t>(Image) == abi::FatBinaryHeader::Expected) {
    const auto Header = readAs<abi::FatBinaryHeader>(Image);
    return {Image, Header.HeaderSize + Header.Size};
  }
  if (std::strncmp(Image, ELFMAG, SELFMAG) != 0)
    return Image;
  const auto Header = readAs<Elf64_Ehdr>(Image);
  size_t End =
      std::max(Header.e_phoff + size_t{Header.e_phnum} * Header.e_phentsize,
               Header.e_shoff + size_t{Header.e_shnum} * Header.e_shentsize);
  for (size_t I = 0; I < Header.e_shnum; ++I)
    if (const auto Section =
            readAs<Elf64_Shdr>(Image + Header.e_shoff + I * Header.e_shentsize);
        Section.sh_type == SHT_PROGBITS)
      End = std::max(End, Section.sh_offset + Section.sh_size);
  return {Image, End};
}

} // namespace

CodeImage::CodeImage(const void *Loaded) {
  const auto *Bytes = static_cast<const char *>(Loaded);
  if (readAs<uint32_t>(Bytes) != FatBinaryWrapper::Expected) {
    Parts = {Copy = measure(Bytes)};
    return;
  }
  const auto Wrapper = readAs<FatBinaryWrapper>(Bytes);
  if (Wrapper.Version == FatBinaryWrapper::AfterDeviceLink)
    for (const char *const *Input = Wrapper.Inputs; Input && *Input; ++Input)
      Parts.push_back(measure(*Input));
  if (Parts.empty())
    Parts = {measure(Wrapper.Data)};
}

const std::string &CodeImage::hash() {
  std::call_once(IsHashed, [&] {
    for (const std::string_view Part : Parts)
      Hash = hashOf(Hash + hashOf(Part));
  });
  return Hash;
}

std::string hashOf(std::string_view Bytes) {
  const XXH128_hash_t Sum = XXH3_128bits(Bytes.data(), Bytes.size());
  return fmt::format("{:016x}{:016x}", Sum.high64, Sum.low64);
}

} // namespace cudasan

// Finds the PTX in what a program loads: fat binaries, a cubin, or PTX itself.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Image.h"

#include "Cubin.h"
#include "cudasan/ABI/Launcher.h"
#include "llvm/Support/Endian.h"

#include <lz4.h>
#include <zstd.h>

using namespace llvm;
using namespace llvm::support::endian;

namespace cudasan {
namespace {

/// NVIDIA does not publish this layout. It is that of CUDA 12 and 13.
struct Entry {
  enum : uint16_t { PTX = 1, Cubin = 2 };
  enum : uint64_t {
    LZ4 = 0x2000,
    Zstd = 0x8000,
    /// As in sm_90a and sm_100f.
    ForOneDevice = 0x100000,
    ForOneFamily = 0x200000
  };
  static constexpr size_t SmallestHeader = 64;

  uint64_t variant() const { return Flags & (ForOneDevice | ForOneFamily); }
  bool runsOn(unsigned Device) const {
    if (Flags & ForOneDevice)
      return Architecture == Device;
    return Architecture <= Device &&
           (Architecture / 10 == Device / 10 || (Kind == PTX && !variant()));
  }

  uint16_t Kind;
  uint32_t Architecture;
  uint64_t Flags, UnpackedSize;
  StringRef Bytes;
};

Error malformed(const Twine &Why) {
  return createStringError("its fat binary is malformed: " + Why);
}

Expected<std::vector<Entry>> entriesOf(StringRef Rest) {
  std::vector<Entry> All;
  while (!Rest.empty()) {
    if (Rest.size() < Entry::SmallestHeader)
      return malformed("an entry is cut short");
    const char *Header = Rest.data();
    const uint32_t HeaderSize = read32le(Header + 4),
                   PackedSize = read32le(Header + 16);
    const uint64_t Size = read64le(Header + 8);
    if (HeaderSize < Entry::SmallestHeader || HeaderSize > Rest.size() ||
        Size > Rest.size() - HeaderSize)
      return malformed("an entry runs past the end");
    Entry &New = All.emplace_back(
        Entry{read16le(Header), read32le(Header + 28), read64le(Header + 40),
              read64le(Header + 56), Rest.substr(HeaderSize, Size)});
    if (New.Flags & (Entry::LZ4 | Entry::Zstd))
      New.Bytes = New.Bytes.take_front(PackedSize);
    Rest = Rest.substr(HeaderSize + Size);
  }
  return All;
}

Expected<std::string> unpack(const Entry &Packed) {
  // The most that LZ4 can take.
  constexpr uint64_t LargestSize = LZ4_MAX_INPUT_SIZE;
  if (!(Packed.Flags & (Entry::LZ4 | Entry::Zstd)))
    return Packed.Bytes.str();
  if (Packed.UnpackedSize > LargestSize || Packed.Bytes.size() > LargestSize)
    return malformed("an entry claims to have over 2 GB");
  // Not zeroed, so that a false size costs nothing.
  const std::unique_ptr<char[]> Buffer(new char[Packed.UnpackedSize]);
  const size_t Size =
      Packed.Flags & Entry::Zstd
          ? ZSTD_decompress(Buffer.get(), Packed.UnpackedSize,
                            Packed.Bytes.data(), Packed.Bytes.size())
          : LZ4_decompress_safe(Packed.Bytes.data(), Buffer.get(),
                                static_cast<int>(Packed.Bytes.size()),
                                static_cast<int>(Packed.UnpackedSize));
  // Both give errors as huge sizes.
  if (Size > Packed.UnpackedSize)
    return malformed("an entry cannot be decompressed");
  return std::string(Buffer.get(), Size);
}

/// The newest of \p Kind that runs on the device and \p Suits, as the driver
/// would choose.
const Entry *best(ArrayRef<Entry> All, uint16_t Kind, unsigned Device,
                  function_ref<bool(const Entry &)> Suits) {
  const Entry *Best = nullptr;
  for (const Entry &Next : All)
    if (Next.Kind == Kind && Next.runsOn(Device) && Suits(Next) &&
        (!Best || std::pair(Next.Architecture, Next.variant() != 0) >
                      std::pair(Best->Architecture, Best->variant() != 0)))
      Best = &Next;
  return Best;
}

/// Text may be padded with nulls.
/// The CPU device links modules by joining their texts.
std::vector<std::string> asText(StringRef Bytes) {
  constexpr StringRef Start = "\n.version ";
  std::vector<std::string> Modules;
  for (StringRef Rest = Bytes.split('\0').first;
       Modules.empty() || !Rest.empty();) {
    const size_t Next = Rest.find(Start, Rest.find(Start.drop_front()));
    Modules.push_back(Rest.substr(0, Next).str());
    Rest = Rest.substr(Next);
  }
  return Modules;
}

Expected<std::vector<std::string>> findInEntries(StringRef Bytes,
                                                 WantedCode Wanted) {
  Expected<std::vector<Entry>> All = entriesOf(Bytes);
  if (!All)
    return All.takeError();
  const Entry *Running = best(*All, Entry::Cubin, Wanted.Device,
                              [](const Entry &) { return true; });
  const Entry *Text =
      best(*All, Entry::PTX, Wanted.Device, [&](const Entry &Each) {
        return (!Wanted.Virtual || Each.Architecture == Wanted.Virtual) &&
               (!Running || Running->variant() == Each.variant());
      });
  if (!Text && !Running)
    return std::vector<std::string>();
  Expected<std::string> Unpacked = unpack(Text ? *Text : *Running);
  if (!Unpacked)
    return Unpacked.takeError();
  return Text ? asText(*Unpacked) : findPTXInCubin(*Unpacked);
}

bool isFatBinary(StringRef Bytes) {
  return Bytes.size() >= sizeof(abi::FatBinaryHeader) &&
         read32le(Bytes.data()) == abi::FatBinaryHeader::Expected;
}

} // namespace

Expected<std::vector<std::string>> findPTX(StringRef Image, WantedCode Wanted) {
  if (Image.starts_with("\177ELF"))
    return findPTXInCubin(Image);
  if (!isFatBinary(Image))
    return asText(Image);
  std::vector<std::string> All;
  while (isFatBinary(Image)) {
    abi::FatBinaryHeader Header;
    std::memcpy(&Header, Image.data(), sizeof Header);
    if (Header.HeaderSize < sizeof Header || Header.HeaderSize > Image.size() ||
        Header.Size > Image.size() - Header.HeaderSize)
      return malformed("it is cut short");
    auto Found =
        findInEntries(Image.substr(Header.HeaderSize, Header.Size), Wanted);
    if (!Found)
      return Found;
    std::move(Found->begin(), Found->end(), std::back_inserter(All));
    Image = Image.substr(Header.HeaderSize + Header.Size);
  }
  return All;
}

} // namespace cudasan

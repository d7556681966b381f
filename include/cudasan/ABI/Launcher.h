// What `cudasan run`, the host runtime and cudasan-instrument agree on.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_LAUNCHER_H
#define CUDASAN_ABI_LAUNCHER_H

#include <cstdint>

namespace cudasan::abi {

/// `cudasan run` sets this variable to the path of cudasan-instrument and its
/// options, each followed by WordEnd.
constexpr char InstrumenterVariable[] = "CUDASAN_RUN_COMMAND";
constexpr char WordEnd = '\x1F';
/// And this one to the start of the path of each file in the cache. It ends in
/// a hash of all that decides an answer but for the request itself.
constexpr char CacheVariable[] = "CUDASAN_RUN_CACHE";

/// cudasan-instrument answers with lines of text, an empty line, and the code.
/// The first word is one of these, and the rest of that line is described here.
namespace answer {
/// The size of the code, which is PTX, or a shared library for the CPU device.
constexpr char Checked[] = "checked";
/// Nothing: the filters leave the kernel out.
constexpr char Excluded[] = "excluded";
/// How to build the image so that it keeps its PTX.
constexpr char NoPTX[] = "no-ptx";
/// Why the kernel cannot be lifted.
constexpr char Refused[] = "refused";

/// Further lines. `address HOLDER OFFSET NAME` asks that the address of the
/// original module's variable NAME be written at that offset in the new
/// module's variable HOLDER. `word HOLDER OFFSET NAME` asks that HOLDER get a
/// copy of the 8 bytes at that offset in NAME.
constexpr char Address[] = "address", Word[] = "word";
/// The original module calls malloc or free.
constexpr char Heap[] = "heap";
} // namespace answer

/// Starts a fat binary, and is followed by its entries.
struct FatBinaryHeader {
  static constexpr uint32_t Expected = 0xBA55ED50;
  uint32_t Magic;
  uint16_t Version, HeaderSize;
  uint64_t Size;
};
static_assert(sizeof(FatBinaryHeader) == 16);

} // namespace cudasan::abi

#endif

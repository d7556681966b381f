// A stretch's program, and the values that the kernel has captured for it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_DEVICE_VALUES_STRETCH_H
#define CUDASAN_RUNTIME_DEVICE_VALUES_STRETCH_H

#include "../Groups.h"
#include "Tokens.h"

namespace cudasan::device {

struct Stretch {
  /// \p Word is the program's index in the table of groups.
  Stretch(Local<abi::ValueFrame> *Frame, uint32_t Word)
      : Frame(Frame),
        Program(globalPointer<abi::Program>(
            reinterpret_cast<uint64_t>(__cudasan_groups + Word))) {}

  const Global<abi::Step> *begin() const {
    return reinterpret_cast<const Global<abi::Step> *>(Program + 1);
  }
  const Global<abi::Step> *end() const { return begin() + Program->StepCount; }

  Local<uint64_t> *captured() const {
    return reinterpret_cast<Local<uint64_t> *>(Frame + 1);
  }

  uint64_t value(uint8_t Index, const Global<abi::Step> &S) const {
    return Index == abi::Step::TheConstant ? S.Constant
           : Index == abi::Step::Nothing   ? 0
                                           : captured()[Index];
  }

  /// 0 for an access whose guard is false.
  static uint64_t address(uint64_t Base, const Global<abi::Step> &S) {
    if (!Base || !(S.Flags & abi::IsInShared))
      return Base ? Base + S.Constant : 0;
    const uint32_t Offset = reinterpret_cast<uint64_t>(
        (Shared<char> *)reinterpret_cast<char *>(Base));
    return reinterpret_cast<uint64_t>((char *)reinterpret_cast<Shared<char> *>(
        uint64_t{Offset + S.Constant}));
  }

  uint64_t keyOnPath() const {
    return device::keyOnPath(reinterpret_cast<uint64_t>(Program),
                             Frame->CallPath);
  }

  Local<abi::ValueFrame> *const Frame;
  const Global<abi::Program> *const Program;
};

} // namespace cudasan::device

#endif

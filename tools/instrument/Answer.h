// Takes a kernel from its image to its checked code, or says why it cannot.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TOOLS_INSTRUMENT_ANSWER_H
#define CUDASAN_TOOLS_INSTRUMENT_ANSWER_H

#include "Image/Image.h"

namespace cudasan {

enum class Output : uint8_t { Code, FoundPTX, LiftedIR, CheckedIR };

/// See the options in Main.cpp.
struct Request {
  std::string Kernel;
  WantedCode Architectures;
  unsigned Registers, CudaVersion;
  std::string Clang;
  Output Wanted;
};

/// An error is one of the set-up, and not of the kernel, so it must not be
/// kept.
llvm::Expected<std::string> answer(llvm::StringRef Image, const Request &Asked);

std::string refusal(const llvm::Twine &Why);

} // namespace cudasan

#endif

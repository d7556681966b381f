// Raises the stack limit for checked recursions, whose frames are larger.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_STACKLIMIT_H
#define CUDASAN_RUNTIME_HOST_STACKLIMIT_H

#include "Device.h"

#include <functional>
#include <string>

namespace cudasan {

/// Every thread that the device can hold gets the whole limit, so on a large
/// GPU each KiB of it costs about 270 MB.
class StackLimit {
public:
  explicit StackLimit(Device &Gpu) : Gpu(Gpu) {}

  /// Makes the limit \p Growth times what the program has set, or as near to
  /// that as memory allows. It keeps any larger growth from before.
  void grow(unsigned Growth);
  /// Repeats that, in case the program has set the limit since.
  void regrow() { grow(MostGrowth); }
  /// Goes back to the program's limit until the next call of either.
  void giveMemoryBack();

private:
  Device &Gpu;
  unsigned MostGrowth = 0;
  /// The program's limit, and the one that stands in for it (0 for none).
  size_t Programs = 0, Raised = 0;
};

/// Whether calls from \p Kernel can go round in a circle through several files.
/// \p CalleesOf gives the text of abi::CallsPrefix for a symbol.
bool recursesAcrossFiles(
    const std::string &Kernel,
    const std::function<std::string(const std::string &)> &CalleesOf);

} // namespace cudasan

#endif

// Which kernels are checked: -fsanitize-cuda-kernel and its -exclude form.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_FILTER_KERNELFILTER_H
#define CUDASAN_FILTER_KERNELFILTER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <functional>
#include <string>
#include <vector>

namespace cudasan {

/// The value of one filter flag.
class KernelSpec {
public:
  /// The error quotes \p Text.
  static llvm::Expected<KernelSpec> parse(llvm::StringRef Text);

  bool matches(llvm::StringRef MangledName) const;
  llvm::StringRef text() const { return Text; }
  /// Each name of a list of names; any other spec is its own only one.
  std::vector<KernelSpec> alternatives() const;

private:
  std::string Text;
  std::function<bool(llvm::StringRef)> Matcher;
};

struct KernelFilter {
  std::vector<KernelSpec> Included;
  std::vector<KernelSpec> Excluded;

  static llvm::Expected<KernelFilter>
  parse(llvm::ArrayRef<std::string> Included,
        llvm::ArrayRef<std::string> Excluded);

  bool empty() const { return Included.empty() && Excluded.empty(); }
  /// Exclusion wins; with no inclusion, every other kernel is checked.
  bool checks(llvm::StringRef MangledName) const;
};

} // namespace cudasan

#endif

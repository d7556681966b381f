// The bytes from which a program has loaded a module or a library of kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_CODEIMAGE_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_CODEIMAGE_H

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace cudasan {

class CodeImage {
public:
  /// \p Loaded is what the driver has just accepted: PTX, a cubin, a fat
  /// binary, or the wrapper of one that nvcc registers.
  explicit CodeImage(const void *Loaded);
  CodeImage(const CodeImage &) = delete;

  /// One, or a fat binary for each file of a device link.
  const std::vector<std::string_view> &parts() const { return Parts; }
  /// Of all parts. It is computed at the first use.
  const std::string &hash();

private:
  std::vector<std::string_view> Parts;
  /// The program may free any image but a wrapper's.
  std::string Copy;
  std::once_flag IsHashed;
  std::string Hash;
};

/// 32 hexadecimal digits.
std::string hashOf(std::string_view Bytes);

} // namespace cudasan

#endif

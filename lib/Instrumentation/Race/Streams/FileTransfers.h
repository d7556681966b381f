// Recognises library calls that read a file into a buffer, or write one out.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_RACE_STREAMS_FILETRANSFERS_H
#define CUDASAN_INSTRUMENTATION_RACE_STREAMS_FILETRANSFERS_H

#include "llvm/IR/IRBuilder.h"

namespace cudasan {

/// A call of `fread`, `write`, `std::istream::read` or the like.
class FileTransfer {
public:
  static std::optional<FileTransfer> of(llvm::CallBase &Call);

  llvm::Value *buffer() const;
  /// Whether it writes the buffer. Otherwise it reads it.
  bool fills() const { return Fills; }
  /// The bytes that it is asked to write out, or that it has filled. For the
  /// latter, \p Builder has to be after the call.
  llvm::Value *emitSize(llvm::IRBuilderBase &Builder) const;

private:
  enum class Family : uint8_t {
    /// `fread(Buffer, ItemSize, Count, File)` returns the items.
    Stdio,
    /// `read(File, Buffer, Count, ...)` returns the bytes, or -1.
    Posix,
    /// libstdc++'s `Stream.read(Buffer, Count)` leaves the bytes in `gcount()`.
    Iostream,
  };

  FileTransfer(llvm::CallBase &Call, Family Of, bool Fills)
      : Call(Call), Of(Of), Fills(Fills) {}
  bool hasUsualTypes() const;

  llvm::CallBase &Call;
  const Family Of;
  const bool Fills;
};

} // namespace cudasan

#endif

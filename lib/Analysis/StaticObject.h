// Objects whose bounds need no lookup: variables and by-value parameters.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ANALYSIS_STATICOBJECT_H
#define CUDASAN_ANALYSIS_STATICOBJECT_H

#include "llvm/IR/IRBuilder.h"

#include <optional>
#include <string>

namespace cudasan {

/// \p Pointer without its offsets and address-space casts.
llvm::Value *stripOffsets(llvm::Value *Pointer);

class StaticObject {
public:
  /// The object that \p Pointer is an offset from.
  static std::optional<StaticObject> behind(llvm::Value *Pointer,
                                            const llvm::DataLayout &Layout);

  llvm::Value *base() const { return Base; }
  std::optional<uint64_t> fixedSize() const { return FixedSize; }
  llvm::Align alignment() const;
  /// Whether it is aligned so, or can be and now is.
  bool alignTo(llvm::Align Needed) const;
  std::optional<int64_t> constantOffsetOf(llvm::Value *Pointer) const;
  /// Whether \p Size bytes at \p Pointer are a constant part of the object.
  bool contains(llvm::Value *Pointer, llvm::Value *Size) const;
  /// Whether the object is gone when the kernel stops.
  bool diesWithKernel() const;

  llvm::Value *emitSize(llvm::IRBuilderBase &Builder) const;
  llvm::Value *emitOffset(llvm::IRBuilderBase &Builder,
                          llvm::Value *Pointer) const;

  /// As the source has it; empty for a temporary.
  std::string name() const;
  /// "shared", "local" and so on.
  llvm::StringRef space() const;
  /// "shared variable 'tile'" and so on.
  std::string describe() const;

private:
  StaticObject(llvm::Value *Base, std::optional<uint64_t> FixedSize,
               const llvm::DataLayout &Layout)
      : Base(Base), FixedSize(FixedSize), Layout(&Layout) {}

  llvm::Value *Base;
  /// None for dynamic shared memory and for a run-time alloca.
  std::optional<uint64_t> FixedSize;
  const llvm::DataLayout *Layout;
};

} // namespace cudasan

#endif

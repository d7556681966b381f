// A stand-in for a check, which carries an access through the optimiser.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_MEMORY_MARKER_H
#define CUDASAN_INSTRUMENTATION_MEMORY_MARKER_H

#include "cudasan/Instrumentation/DeviceRuntime.h"

#include <optional>

namespace cudasan {

/// A marker starts on a pointer. Once bound, it has a position and an Origin
/// instead, all integers, and asks for Begin <= position <= End - size.
class Marker {
public:
  static std::optional<Marker> of(llvm::Instruction &I);
  static llvm::SmallVector<Marker, 0> allIn(llvm::Function &F);

  /// \p Access indexes ModuleState::Accesses.
  static Marker create(llvm::IRBuilderBase &Builder, llvm::Value *Pointer,
                       llvm::Value *Size, unsigned Access);
  /// Another marker for the same access, just before this one.
  Marker copyOn(llvm::Value *Pointer, llvm::Value *Size) const;
  /// Replaces this marker with a bound one.
  void bind(llvm::Value *Position, const Origin &Object);
  /// Also erases the code that only this marker needed.
  void erase();

  llvm::CallInst &call() const { return *Call; }
  bool isBound() const { return Call->arg_size() > 3; }
  llvm::Value *pointer() const { return Call->getArgOperand(0); }
  llvm::Value *position() const { return Call->getArgOperand(0); }
  llvm::Value *size() const { return Call->getArgOperand(1); }
  std::optional<int64_t> constantSize() const;
  unsigned access() const;
  Origin origin() const {
    return {Call->getArgOperand(3), Call->getArgOperand(4),
            Call->getArgOperand(5)};
  }

  /// See MemoryAccess::MayEnclose.
  bool mayEnclose() const;
  void setMayEnclose();

  /// The name of the argument that the pointer came from, if one did.
  llvm::StringRef argumentName() const;
  void setArgumentName(llvm::StringRef Name);

private:
  explicit Marker(llvm::CallInst *Call) : Call(Call) {}

  llvm::CallInst *Call;
};

} // namespace cudasan

#endif

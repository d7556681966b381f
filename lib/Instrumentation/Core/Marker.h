// A stand-in for a check, which carries an access through the optimiser.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_MARKER_H
#define CUDASAN_INSTRUMENTATION_CORE_MARKER_H

#include "DeviceRuntime.h"
#include "llvm/IR/Instructions.h"

#include <optional>

namespace cudasan {

enum class OnFailure : uint8_t { Stop, Recover };

/// A marker starts on a pointer. Once bound, it has a position and an Origin
/// instead, all integers, and asks for Begin <= position <= End - size.
/// A condition is a bound marker whose position is no address but a subscript,
/// or an address's lowest bits. One that recovers yields whether it passed.
class Marker {
public:
  static std::optional<Marker> of(llvm::Instruction &I);
  static llvm::SmallVector<Marker, 0> allIn(llvm::Function &F);
  static bool existsIn(const llvm::Function &F);

  /// \p Access indexes ModuleState::Accesses.
  static Marker create(llvm::IRBuilderBase &Builder, llvm::Value *Pointer,
                       llvm::Value *Size, unsigned Access, OnFailure Then);

  struct Condition {
    llvm::Value *Position;
    llvm::Value *Size; ///< 1, or 0 where the access does not happen.
    Origin Allowed;
    Details ForReport;
  };
  static Marker create(llvm::IRBuilderBase &Builder, const Condition &Asked,
                       unsigned Access, OnFailure Then);

  /// Another marker for the same access, just before this one, which takes
  /// over its result.
  Marker copyOn(llvm::Value *Pointer, llvm::Value *Size) const;

  /// Makes the same access depend on one more condition, after this marker.
  Marker addCondition(const Condition &Asked) const;

  /// Replaces this marker with a bound one.
  void bind(llvm::Value *Position, const Origin &Object);

  /// Replaces this condition with one that is described otherwise.
  void describe(llvm::Value *Root, const Details &ForReport);

  /// The check has passed. Also erases the code that only this marker needed.
  void erase();

  llvm::CallInst &call() const { return *Call; }
  bool isBound() const { return Call->arg_size() > 3; }
  bool isCondition() const { return Call->arg_size() > 6; }
  bool recovers() const { return !Call->getType()->isVoidTy(); }
  llvm::Value *pointer() const { return Call->getArgOperand(0); }
  llvm::Value *position() const { return Call->getArgOperand(0); }
  llvm::Value *size() const { return Call->getArgOperand(1); }
  void setSize(llvm::Value *Size) { Call->setArgOperand(1, Size); }
  std::optional<int64_t> constantSize() const;
  unsigned access() const;
  Origin origin() const {
    return {Call->getArgOperand(3), Call->getArgOperand(4),
            Call->getArgOperand(5)};
  }
  Details details() const {
    return isCondition()
               ? Details{Call->getArgOperand(6), Call->getArgOperand(7)}
               : Details{};
  }

  /// See MemoryAccess::MayEnclose.
  bool mayEnclose() const;
  void setMayEnclose();
  /// Of a bound marker. An enclosing word can start before an object only if
  /// that is less aligned than the word.
  bool mayStartBeforeObject() const;
  void setObjectIsAligned();

  /// What is still to be checked of the pointer's alignment.
  llvm::Align alignment() const;
  void setAlignment(llvm::Align Needed);

  /// A view's access learns its direction from the code that it is inlined in.
  bool isOfViewWrite() const;
  void setOfViewWrite();

  /// The name of the argument that the pointer came from, if one did.
  llvm::StringRef argumentName() const;
  void setArgumentName(llvm::StringRef Name);

private:
  explicit Marker(llvm::CallInst *Call) : Call(Call) {}

  OnFailure onFailure() const {
    return recovers() ? OnFailure::Recover : OnFailure::Stop;
  }
  /// One with these operands and this one's attributes and uses.
  Marker successor(llvm::ArrayRef<llvm::Value *> Operands) const;
  void replaceWith(llvm::ArrayRef<llvm::Value *> Operands);
  void setAttribute(llvm::StringRef Name, llvm::StringRef Value = "");

  llvm::CallInst *Call;
};

} // namespace cudasan

#endif

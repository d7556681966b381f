// What the passes over CUDA Fortran share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_FORTRAN_SUPPORT_H
#define CUDASAN_FORTRAN_SUPPORT_H

#include "flang/Optimizer/Builder/FIRBuilder.h"
#include "flang/Optimizer/Dialect/CUF/CUFOps.h"
#include "flang/Optimizer/HLFIR/HLFIROps.h"

namespace cudasan::fortran {

/// Reports that the source at \p At uses something that cannot be built.
mlir::LogicalResult refuse(mlir::Location At, const llvm::Twine &What);

/// Inserts before one operation, with that operation's source line.
class Emitter : public fir::FirOpBuilder {
public:
  explicit Emitter(mlir::Operation *Before);

  template <class Op, class... Operands> Op make(Operands &&...Given) {
    return Op::create(*this, At, std::forward<Operands>(Given)...);
  }
  mlir::Value convert(mlir::Type To, mlir::Value V) {
    return createConvert(At, To, V);
  }
  mlir::Value i32(int64_t V) {
    return createIntegerConstant(At, getI32Type(), V);
  }
  mlir::Value index(int64_t V) {
    return createIntegerConstant(At, getIndexType(), V);
  }
  mlir::Type pointerType() { return fir::LLVMPointerType::get(getI8Type()); }
  mlir::Value null() { return createNullConstant(At, pointerType()); }
  mlir::Value orNull(mlir::Value Optional) {
    return Optional ? Optional : null();
  }
  /// The runtime's abi::fortran::Memory.
  mlir::Value memory(std::optional<cuf::DataAttribute> Data);
  /// The address of a C string.
  mlir::Value text(llvm::StringRef Text);
  /// "file:line", for the runtime's messages.
  mlir::Value where();
  /// The address of a copy of \p V on the stack.
  mlir::Value spill(mlir::Value V);
  /// The address of an array on the stack that holds \p Values.
  mlir::Value arrayOf(mlir::Type Element, mlir::ValueRange Values);
  /// Calls a C function. Addresses and descriptors become `void *`, and indices
  /// `int64_t`.
  mlir::Value call(llvm::StringRef Name, mlir::ValueRange Arguments,
                   mlir::Type Result = {});

  mlir::Location At;
};

std::optional<cuf::ProcAttribute> procedureKind(mlir::func::FuncOp F);
bool isKernel(mlir::func::FuncOp F);
bool runsOnDevice(mlir::func::FuncOp F);

/// Whether kernels have a variable of their own for \p Global.
bool hasDeviceCopy(fir::GlobalOp Global);

/// That of the variable of which \p Data is a part, or an `associate` name.
std::optional<cuf::DataAttribute> dataAttributeOf(mlir::Value Data);
/// Whether \p Data is known to lie where only the device can read it.
bool isBeyondHost(mlir::Value Data);
/// Of all arguments and globals. By these, flang's later passes would put
/// temporary descriptors in managed memory, and never free them.
void dropDataAttributes(mlir::ModuleOp Module);

inline bool calls(fir::CallOp Call, llvm::StringRef Name) {
  return Call.getCallee() && Call.getCallee()->getLeafReference() == Name;
}

/// "a" for the symbol of any variable `a`.
std::string sourceName(llvm::StringRef Symbol);

/// The operations of one type below \p Root, so that they can be replaced.
template <class Op> llvm::SmallVector<Op> allOf(mlir::Operation *Root) {
  llvm::SmallVector<Op> Found;
  Root->walk([&](Op Each) { Found.push_back(Each); });
  return Found;
}

/// A kernel's argument that is a descriptor, or a derived type with `value`,
/// reaches it as a copy among the launch's parameters. So no descriptor has to
/// be in managed memory, and the host runtime sees each array's address.
bool isCopiedAtLaunch(mlir::func::FuncOp Kernel, unsigned Argument);

} // namespace cudasan::fortran

#endif

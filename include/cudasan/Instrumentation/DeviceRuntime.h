// Brings the device runtime into a module and emits calls to it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_DEVICERUNTIME_H
#define CUDASAN_INSTRUMENTATION_DEVICERUNTIME_H

#include "cudasan/Instrumentation/SiteTable.h"
#include "llvm/IR/IRBuilder.h"

namespace cudasan {

struct Options;

/// An object's bounds and the root that they belong to, each a 64-bit integer.
/// See abi::Bounds and abi::staticRoot.
struct Origin {
  llvm::Value *Begin;
  llvm::Value *End;
  llvm::Value *Root;

  bool operator==(const Origin &Other) const {
    return Begin == Other.Begin && End == Other.End && Root == Other.Root;
  }
  bool isStatic() const;
};

/// How control reached a function, as two 64-bit integers.
struct Trace {
  llvm::Value *CallPath;
  llvm::Value *Launch;
};

/// A bad access, as the report is told of it.
struct Fault {
  llvm::Value *Site;
  llvm::Value *Position;
  llvm::Value *Size;
  Origin Object;
};

namespace runtime {

/// Unoptimised code keeps the virtual tables of abstract classes. Clang does
/// not define what they point to, and ptxas then refuses the file.
void defineAbstractMethods(llvm::Module &M);

void link(llvm::Module &M);
/// Inlines the calls, adds the table and drops what the module does not use.
void finish(llvm::Module &M, const SiteTable &Sites, const Options &Opts);

/// The bounds that the shadow has for the address \p Root.
Origin emitLookUp(llvm::IRBuilderBase &Builder, llvm::Value *Root);
bool isLookUp(const llvm::Instruction &I);
/// The bounds that decide an access at \p Address which failed \p OfRoot.
Origin emitResolve(llvm::IRBuilderBase &Builder, llvm::Value *Address,
                   const Origin &OfRoot);
/// Ends the block.
void emitReport(llvm::IRBuilderBase &Builder, const Trace &Path,
                const Fault &Bad);

} // namespace runtime
} // namespace cudasan

#endif

// Brings the device runtime into a module and emits calls to it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_DEVICERUNTIME_H
#define CUDASAN_INSTRUMENTATION_CORE_DEVICERUNTIME_H

#include "SiteTable.h"
#include "llvm/IR/IRBuilder.h"

namespace cudasan {

struct ModuleState;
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
  /// Whether an access outside it is bad, whatever lies there.
  bool isFinal() const;
};

/// How control reached a function, as two 64-bit integers.
struct Trace {
  llvm::Value *CallPath;
  llvm::Value *Launch;
};

/// What a report needs besides: see abi::FaultRecord.
struct Details {
  llvm::Value *Subject = nullptr;
  llvm::Value *Name = nullptr;
};

namespace runtime {

/// Unoptimised code keeps the virtual tables of abstract classes. Clang does
/// not define what they point to, and ptxas then refuses the file.
void defineAbstractMethods(llvm::Module &M);

void link(llvm::Module &M, const Options &Opts);
/// Drops the code for hand-offs from the race checks, unless \p HasAny.
void settleHandoffs(llvm::Module &M, bool HasAny);
/// Adds the tables and drops what the module does not use. \p Globals is the
/// abi::VariableList of the module.
void finish(llvm::Module &M, const ModuleState &State, llvm::Constant *Globals);
bool isOwn(const llvm::Function &F);

/// Calls `__cudasan_NAME`, with each integer at the width that it takes.
llvm::CallInst *emitCheckerCall(llvm::IRBuilderBase &Builder,
                                llvm::StringRef Name,
                                llvm::ArrayRef<llvm::Value *> Arguments);

/// The root of a static object, in a form that other files can read.
llvm::Value *emitLinkedRoot(llvm::IRBuilderBase &Builder,
                            SiteTable::Chain Text);

/// The bounds that the shadow has for the address \p Root.
Origin emitLookUp(llvm::IRBuilderBase &Builder, llvm::Value *Root);
bool isLookUp(const llvm::Instruction &I);
/// Replaces \p LookUp with one that also finds the shared variables in
/// \p Lists, and perhaps the locals.
void widenLookUp(llvm::CallInst &LookUp, llvm::Value *Lists, bool FindsLocals);

/// These return vectors of abi::TensorSummaryPart and abi::TensorExtentPart,
/// which are zeros unless \p IsUsed. They may come before link().
llvm::Value *emitSummarizeTensor(llvm::IRBuilderBase &Builder, llvm::Value *Map,
                                 llvm::Value *IsUsed);
llvm::Value *emitMeasureTensorCopy(llvm::IRBuilderBase &Builder,
                                   llvm::Value *Map, llvm::Value *IsUsed,
                                   llvm::ArrayRef<llvm::Value *> Coordinates);
bool summarizesTensor(const llvm::Value &V);
bool measuresTensorCopy(const llvm::Value &V);

/// What the runtime does with a group of checks whose branch has failed.
enum class GroupCall : uint8_t {
  /// Some member is sure to be bad, and the call does not return.
  Report,
  /// It returns if all are good after all.
  Judge,
  /// It returns a bit for each bad member.
  Recover,
};
/// Whether \p I is a call of the kind Report, which consults no shadow.
bool isFinalReport(const llvm::Instruction &I);
/// \p Frame is in local memory, and \p Group is from the GroupTable.
llvm::Value *emitGroupCall(llvm::IRBuilderBase &Builder, GroupCall Kind,
                           llvm::Value *Frame, uint32_t Group);

llvm::Value *emitAllocate(llvm::IRBuilderBase &Builder, llvm::Value *Site,
                          llvm::Value *Size);
void emitFree(llvm::IRBuilderBase &Builder, llvm::Value *Site,
              const Trace &Path, llvm::Value *Pointer, bool Recovers);
/// Whether \p F is behind one of those two.
bool managesHeap(const llvm::Function *F);

} // namespace runtime
} // namespace cudasan

#endif

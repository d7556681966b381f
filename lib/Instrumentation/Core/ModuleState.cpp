// What the stages of the pass share while one device module is compiled.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ModuleState.h"

#include "Analysis/Reachability.h"
#include "cudasan/ABI/Bounded.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cudasan {
namespace {

constexpr StringLiteral ExcludedAttribute = "cudasan-excluded";

StringRef explain(abi::Unchecked Reason) {
  switch (Reason) {
  case abi::Unchecked::InlinePTX:
    return "access not checked: it is made by inline PTX";
  case abi::Unchecked::Intrinsic:
    return "access not checked: it is made by a target intrinsic";
  case abi::Unchecked::Ignored:
    return "access not checked: its function is in the ignore list or marked "
           "CUDASAN_NO_SANITIZE";
  case abi::Unchecked::ExternalCall:
    return "accesses through this call's pointers not checked here: the callee "
           "is defined outside this file";
  case abi::Unchecked::UnknownObject:
    return "access not checked: the pointer is not to global memory, and its "
           "object is unknown";
  case abi::Unchecked::EscapedPointer:
    return "later accesses through this pointer not checked: bounds do not "
           "follow a variable into a weak or variadic function, nor through "
           "memory if its size is not a constant";
  case abi::Unchecked::ForRaces:
    return "access not checked for races: it is a bulk or matrix operation, or "
           "in a weak or variadic function";
  }
  llvm_unreachable("every reason has a case");
}

} // namespace

bool isChecked(const Function &F) {
  return !F.isDeclaration() && !F.hasFnAttribute(ExcludedAttribute);
}

bool isCheckedKernel(const Function &F) {
  return F.hasKernelCallingConv() && isChecked(F);
}

bool isBoundedEntry(const Function &F) {
  return F.getName().contains(abi::EntrySuffix);
}

void markExcluded(Function &F) { F.addFnAttr(ExcludedAttribute); }

StringRef sourceSymbolOf(StringRef Name) {
  return Name.substr(0, Name.find_first_of(".$"));
}

bool isIgnored(const Function &F, const IgnoreList &List) {
  if (F.hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
    return true;
  IgnoreList::Definition Asked = {F.getName(),
                                  F.getParent()->getSourceFileName()};
  if (const DISubprogram *Source = F.getSubprogram()) {
    Asked.File = {Source->getDirectory(), Source->getFilename()};
    if (const DICompileUnit *Unit = Source->getUnit())
      Asked.UnitFile = {Unit->getDirectory(), Unit->getFilename()};
  }
  return List.ignores(Asked);
}

void remarkUnchecked(Instruction &At, abi::Unchecked Reason) {
  At.getContext().diagnose(OptimizationRemarkMissed("cudasan", "Unchecked", &At)
                           << explain(Reason));
}

void ModuleState::recordFunctions(Module &M) {
  for (Function &F : make_filter_range(M, isChecked)) {
    FunctionByName[F.getName()] = Functions.size();
    if (const DISubprogram *Subprogram = F.getSubprogram())
      FunctionBySubprogram[Subprogram] = Functions.size();
    Functions.push_back({F.getName().str(), {}});
  }
  const Reachability Calls(M);
  for (Function &Kernel : make_filter_range(M, isChecked))
    if (Kernel.hasKernelCallingConv())
      for (const Function *F : Calls.from(&Kernel))
        if (isChecked(*F))
          KernelFunctions[Kernel.getName()].push_back(
              FunctionByName.at(F->getName()));
}

unsigned ModuleState::addAccess(unsigned Function, AccessKind Kind,
                                uint64_t Size) {
  Functions[Function].Accesses.push_back(Accesses.size());
  Accesses.push_back({Function, Kind, Size});
  return Accesses.size() - 1;
}

void ModuleState::addUnchecked(Instruction &At, abi::Unchecked Reason) {
  remarkUnchecked(At, Reason);
  // The optimiser may have made the function, under a name of its own.
  const StringRef Name = At.getFunction()->getName();
  auto Found = FunctionByName.find(Name);
  if (Found == FunctionByName.end())
    Found = FunctionByName.find(sourceSymbolOf(At.getFunction()->getName()));
  if (Found != FunctionByName.end())
    Accesses[addAccess(Found->second, AccessKind::Read, 0)].Unchecked = Reason;
}

} // namespace cudasan

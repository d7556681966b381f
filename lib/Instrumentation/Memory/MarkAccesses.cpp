// Puts a marker before each access of the source.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Analysis/StaticObject.h"
#include "cudasan/Instrumentation/Memory/Marker.h"
#include "cudasan/Instrumentation/Memory/Stages.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cudasan {
namespace {

bool isLibdevice(const Function &F) {
  return F.getName().starts_with("__nv_") ||
         F.getName().starts_with("__internal_");
}

/// Scalar variables, constant subscripts, and the maths library's own tables.
bool isEvidentlySafe(const MemoryAccess &Access) {
  const std::optional<StaticObject> Object =
      StaticObject::behind(Access.Pointer, Access.At->getDataLayout());
  return Object && (Object->contains(Access.Pointer, Access.Size) ||
                    isLibdevice(*Access.At->getFunction()));
}

/// On the word of these, a load through `this` or a reference would be moved
/// ahead of its marker.
void dropDereferenceability(Function &F) {
  AttributeMask Claims;
  Claims.addAttribute(Attribute::Dereferenceable)
      .addAttribute(Attribute::DereferenceableOrNull);
  F.removeRetAttrs(Claims);
  for (Argument &Arg : F.args())
    Arg.removeAttrs(Claims);
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      Call->removeRetAttrs(Claims);
      for (const unsigned Index : seq(Call->arg_size()))
        Call->removeParamAttrs(Index, Claims);
    }
}

} // namespace

void markAccesses(Function &F, ModuleState &State) {
  dropDereferenceability(F);
  const FunctionAccesses Accesses = collectAccesses(F);
  for (const OpaqueAccess &Access : Accesses.Opaque)
    State.addUnchecked(*Access.At, Access.Reason);

  const bool Ignored = isIgnored(F, State.Opts.Ignored);
  const unsigned Function = State.FunctionByName.at(F.getName());
  for (const MemoryAccess &Access : Accesses.Described) {
    if (isEvidentlySafe(Access))
      continue;
    if (Ignored) {
      State.addUnchecked(*Access.At, abi::Unchecked::Ignored);
      continue;
    }
    IRBuilder<> Builder(Access.At);
    Marker M = Marker::create(Builder, Access.Pointer, Access.Size,
                              State.addAccess(Function, Access.Kind));
    if (Access.MayEnclose)
      M.setMayEnclose();
  }
}

} // namespace cudasan

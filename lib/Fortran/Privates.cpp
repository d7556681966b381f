// Whether a `!$cuf kernel do` loop can do with private copies of a host
// variable.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Privates.h"

using namespace mlir;

namespace cudasan::fortran {
namespace {

enum class Touch : uint8_t { Reads, Writes, CountsLoop };
using Touches = DenseMap<Operation *, Touch>;

void addTouches(Value Address, Touches &Found, unsigned Depth);

/// A procedure of another file is taken to only read its argument.
bool writesArgument(fir::CallOp Call, unsigned Index, unsigned Depth) {
  constexpr unsigned DeepestCall = 8;
  auto Callee = Call.getCallee()
                    ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
                          Call, *Call.getCallee())
                    : nullptr;
  if (!Callee || Callee.isDeclaration() || Depth == DeepestCall)
    return false;
  Touches Inside;
  addTouches(Callee.getArgument(Index), Inside, Depth + 1);
  return llvm::is_contained(llvm::make_second_range(Inside), Touch::Writes);
}

/// A pointer or an allocatable among the components leads to other memory.
void addTouches(Value Address, Touches &Found, unsigned Depth) {
  for (OpOperand &Use : Address.getUses()) {
    Operation *By = Use.getOwner();
    const bool IsTarget = Use.getOperandNumber() == 1;
    const bool OpensVariable =
        isa<fir::LoadOp>(By) && Address.getDefiningOp<hlfir::DeclareOp>() &&
        isa<fir::BaseBoxType>(By->getResult(0).getType());
    if (OpensVariable ||
        isa<hlfir::DeclareOp, hlfir::DesignateOp, fir::ConvertOp,
            fir::BoxAddrOp, fir::EmboxOp>(By)) {
      for (const Value Result : By->getResults())
        addTouches(Result, Found, Depth);
    } else if (isa<fir::StoreOp>(By) && IsTarget) {
      Found[By] = Touch::CountsLoop;
    } else if (auto Call = dyn_cast<fir::CallOp>(By)) {
      Found[By] = writesArgument(Call, Use.getOperandNumber(), Depth)
                      ? Touch::Writes
                      : Touch::Reads;
    } else {
      const bool IsOwn =
          !isa<fir::BaseBoxType>(fir::unwrapRefType(Address.getType())) ||
          !Address.getDefiningOp<hlfir::DesignateOp>();
      Found[By] =
          isa<hlfir::AssignOp, cuf::DataTransferOp>(By) && IsTarget && IsOwn
              ? Touch::Writes
              : Touch::Reads;
    }
  }
}

Touches touchesOf(hlfir::DeclareOp Variable) {
  Touches Found;
  for (const Value Result : Variable->getResults())
    addTouches(Result, Found, 0);
  return Found;
}

std::optional<Touch> firstIn(Operation *Root, const Touches &All) {
  std::optional<Touch> First;
  Root->walk([&](Operation *Op) {
    if (const auto Found = All.find(Op); !First && Found != All.end())
      First = Found->second;
  });
  return First;
}

std::optional<Touch> firstAfter(Operation *Loop, const Touches &All) {
  for (Operation *Level = Loop; !isa<func::FuncOp>(Level);
       Level = Level->getParentOp())
    for (Operation *Op = Level->getNextNode(); Op; Op = Op->getNextNode())
      if (const auto First = firstIn(Op, All))
        return First;
  return std::nullopt;
}

bool hasTouchIn(Operation *Loop, const Touches &All, Touch Kind) {
  return llvm::any_of(All, [&](const auto &Each) {
    return Each.second == Kind && Loop->isProperAncestor(Each.first);
  });
}

} // namespace

bool isWrittenIn(cuf::KernelOp Loop, hlfir::DeclareOp Variable) {
  return hasTouchIn(Loop, touchesOf(Variable), Touch::Writes);
}

bool isCarried(cuf::KernelOp Loop, hlfir::DeclareOp Variable) {
  const Touches All = touchesOf(Variable);
  if (!hasTouchIn(Loop, All, Touch::Writes))
    return false;
  if (firstIn(Loop, All) == Touch::Reads)
    return true;
  if (const auto Next = firstAfter(Loop, All))
    return Next == Touch::Reads;
  // The loop has no use for it, so some other procedure has.
  return !hasTouchIn(Loop, All, Touch::Reads) &&
         !Variable.getMemref().getDefiningOp<fir::AllocaOp>();
}

} // namespace cudasan::fortran

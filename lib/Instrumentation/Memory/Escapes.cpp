// Finds the pointers to variables that go where their bounds cannot follow.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Instrumentation/HiddenArguments.h"
#include "cudasan/Instrumentation/Memory/OriginTracer.h"
#include "cudasan/Instrumentation/Memory/Stages.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cudasan {
namespace {

/// Follows choices, and integers made from a pointer, for a bounded distance.
bool mayAddressVariable(Value *V, const DataLayout &Layout) {
  constexpr size_t MostValues = 16;
  SmallSetVector<Value *, 8> Sources;
  Sources.insert(V);
  for (size_t I = 0; I < std::min(Sources.size(), MostValues); ++I) {
    Value *Source = Sources[I];
    if (Source->getType()->isPointerTy()) {
      Source = baseOf(Source);
      if (StaticObject::behind(Source, Layout) || hasPassedOrigin(Source))
        return true;
    }
    switch (Operator::getOpcode(Source)) {
    case Instruction::Sub:
      // The distance between two addresses is no address.
      if (!isa<PtrToIntOperator>(cast<User>(Source)->getOperand(1)))
        Sources.insert(cast<User>(Source)->getOperand(0));
      break;
    case Instruction::PHI:
    case Instruction::Select:
    case Instruction::PtrToInt:
    case Instruction::Add:
    case Instruction::And:
    case Instruction::Or:
    case Instruction::Xor:
    case Instruction::Mul:
    case Instruction::UDiv:
    case Instruction::URem:
    case Instruction::Shl:
    case Instruction::LShr:
      Sources.insert_range(cast<User>(Source)->operand_values());
      break;
    default:
      break;
    }
  }
  return false;
}

/// Calls of declarations have had their remark, and inline PTX its markers.
bool isUntracedArgument(const CallInst &Call, const Use &U) {
  if (!Call.isArgOperand(&U) || Call.isByValArgument(U.getOperandNo()))
    return false;
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !isChecked(*Callee))
    return Call.isIndirectCall();
  if (U.getOperandNo() >= Callee->arg_size())
    return true;
  const Argument &Parameter = *Callee->getArg(U.getOperandNo());
  // A callee that has no checks below it keeps its signature, and loses
  // nothing.
  return !Parameter.use_empty() && !hiddenOriginIndex(Parameter) &&
         (Callee->isInterposable() || Callee->isVarArg() ||
          !U->getType()->isPointerTy());
}

bool losesOrigin(const Use &U) {
  auto *By = cast<Instruction>(U.getUser());
  if (isa<StoreInst>(By))
    return U.getOperandNo() != StoreInst::getPointerOperandIndex();
  if (auto *Call = dyn_cast<CallInst>(By))
    return isUntracedArgument(*Call, U);
  if (isa<IntToPtrInst>(By))
    return baseOf(By) == By;
  if (isa<InsertValueInst>(By))
    return !returnsOrigin(By->getFunction()) ||
           !isa<ReturnInst>(By->getNextNode());
  // The entry that is kept for other files only forwards a result.
  return isa<ReturnInst>(By) &&
         !(isa<ExtractValueInst>(U) && hasPassedOrigin(U));
}

} // namespace

void noteEscapes(Function &F, ModuleState &State) {
  for (Instruction &I : instructions(F))
    if (any_of(I.operands(), [&](const Use &U) {
          return losesOrigin(U) && mayAddressVariable(U, F.getDataLayout());
        }))
      State.addUnchecked(I, abi::Unchecked::EscapedPointer);
}

} // namespace cudasan

// Gives a function a body that only calls another.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_INSTRUMENTATION_CORE_FORWARDING_H
#define CUDASAN_INSTRUMENTATION_CORE_FORWARDING_H

#include "llvm/IR/IRBuilder.h"

namespace cudasan {

/// Either function may have more arguments than the other, and may return the
/// other's result as the first member of a struct. What is missing is zero.
inline void emitForwardingBody(llvm::Function &Empty, llvm::Function &Callee) {
  llvm::IRBuilder<> Builder(
      llvm::BasicBlock::Create(Empty.getContext(), "", &Empty));
  llvm::SmallVector<llvm::Value *> Arguments(
      llvm::make_pointer_range(Empty.args()));
  Arguments.resize(Callee.arg_size(), Builder.getInt64(0));
  llvm::CallInst *Call = Builder.CreateCall(&Callee, Arguments);
  Call->setCallingConv(Callee.getCallingConv());
  Call->setAttributes(
      Callee.getAttributes().removeFnAttributes(Empty.getContext()));
  if (Call->getType()->isVoidTy())
    Builder.CreateRetVoid();
  else if (Call->getType() == Empty.getReturnType())
    Builder.CreateRet(Call);
  else if (Call->getType()->isStructTy())
    Builder.CreateRet(Builder.CreateExtractValue(Call, 0));
  else
    Builder.CreateRet(Builder.CreateInsertValue(
        llvm::Constant::getNullValue(Empty.getReturnType()), Call, 0));
}

} // namespace cudasan

#endif

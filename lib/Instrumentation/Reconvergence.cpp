// Keeps a warp together where a function waits at the block's barrier.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Reconvergence.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace cudasan {

void reconvergeAtBarriers(Function &F) {
  if (F.hasKernelCallingConv())
    return;
  for (Instruction &I : instructions(F))
    if (auto *Barrier = dyn_cast<IntrinsicInst>(&I);
        Barrier &&
        Barrier->getIntrinsicID() == Intrinsic::nvvm_barrier_cta_sync_all) {
      IRBuilder<> Builder(Barrier);
      Builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync,
                              Builder.getInt32(~0U));
    }
}

} // namespace cudasan

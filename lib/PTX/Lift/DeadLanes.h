// Takes back what nvcc has added to a load to make it wider.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_LIFT_DEADLANES_H
#define CUDASAN_PTX_LIFT_DEADLANES_H

#include "llvm/IR/Instructions.h"

namespace cudasan::ptx {

/// For a load after `.pragma "used_bytes_mask"`: a bit for each byte that
/// counts.
void setUsedBytes(llvm::LoadInst &Load, uint32_t Mask);

/// nvcc reads all of `__shared__ float a[3]` with one `ld.v4`, which never
/// faults if it is aligned. The fourth word is no access of the program's. So
/// such a load becomes loads of the parts in use.
void dropDeadLanes(llvm::Function &F);

} // namespace cudasan::ptx

#endif

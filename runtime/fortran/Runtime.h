// What the parts of CUDA Fortran's host library share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_FORTRAN_RUNTIME_H
#define CUDASAN_RUNTIME_FORTRAN_RUNTIME_H

#include "cudasan/ABI/Fortran.h"

#include <cuda_runtime_api.h>
#include <flang/Common/ISO_Fortran_binding_wrapper.h>

namespace cudasan::fortran {

using abi::fortran::Memory;
using namespace Fortran::ISO;

/// Room for a descriptor of any rank, with its derived type.
struct LocalDescriptor {
  explicit LocalDescriptor(const CFI_cdesc_t &From);
  CFI_cdesc_t &operator*() { return *reinterpret_cast<CFI_cdesc_t *>(Words); }
  CFI_cdesc_t *operator->() { return &**this; }

  uint64_t Words[3 + 3 * CFI_MAX_RANK + 2] = {};
};

/// Ends the program as a Fortran statement with no `stat=` does. \p Where is
/// the statement's "file:line".
[[noreturn]] void fail(const char *Where, const char *What, const char *Why);
inline void require(cudaError_t Status, const char *Where, const char *What) {
  if (Status != cudaSuccess)
    fail(Where, What, cudaGetErrorString(Status));
}

size_t countOf(const CFI_cdesc_t &Array);

/// Gives the allocatable \p To the shape of \p From, as an assignment does.
/// \p Declared serves where the descriptor names no allocator of CUDA's.
void reallocate(CFI_cdesc_t &To, const CFI_cdesc_t &From, Memory Declared,
                const char *Where);

/// `To = From`, wherever the two lie.
void transfer(const CFI_cdesc_t &To, const CFI_cdesc_t &From,
              const char *Where);

/// The stream of launches and transfers that name none.
cudaStream_t &defaultStream();

} // namespace cudasan::fortran

#endif

// Wraps the driver's virtual memory management.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../Driver.h"
#include "../Wrap.h"
#include "Pools.h"

using namespace cudasan;

CUDASAN_WRAP(CUresult, cuMemAddressReserve, CUdeviceptr *Begin, size_t Size,
             size_t Alignment, CUdeviceptr Hint, unsigned long long Flags) {
  const CUresult Result =
      CUDASAN_DRIVER(cuMemAddressReserve)(Begin, Size, Alignment, Hint, Flags);
  if (Result == CUDA_SUCCESS)
    events().pools().reserved(CUDASAN_CALL("cuMemAddressReserve"),
                              {*Begin, Size});
  return Result;
}

CUDASAN_WRAP(CUresult, cuMemMap, CUdeviceptr Begin, size_t Size, size_t Offset,
             CUmemGenericAllocationHandle Memory, unsigned long long Flags) {
  const CUresult Result =
      CUDASAN_DRIVER(cuMemMap)(Begin, Size, Offset, Memory, Flags);
  if (Result == CUDA_SUCCESS)
    events().pools().mapped(CUDASAN_CALL("cuMemMap"), {Begin, Size});
  return Result;
}

CUDASAN_WRAP(CUresult, cuMemUnmap, CUdeviceptr Begin, size_t Size) {
  const CUresult Result = CUDASAN_DRIVER(cuMemUnmap)(Begin, Size);
  if (Result == CUDA_SUCCESS)
    events().pools().unmapped(CUDASAN_CALL("cuMemUnmap"), {Begin, Size});
  return Result;
}

CUDASAN_WRAP(CUresult, cuMemAddressFree, CUdeviceptr Begin, size_t Size) {
  // Afterwards, another thread may have the addresses.
  events().pools().unreserving({Begin, Size});
  return CUDASAN_DRIVER(cuMemAddressFree)(Begin, Size);
}

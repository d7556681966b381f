// Wraps the driver API's copies and sets.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../Driver.h"
#include "Checked.h"

using namespace cudasan;

namespace {

Span side(CUmemorytype Type, const void *Host, CUdeviceptr Device,
          uint64_t Pitch, uint64_t Height, Triple At, Triple Extent) {
  if (Type == CU_MEMORYTYPE_ARRAY)
    return {};
  return boxSpan(
      {Type == CU_MEMORYTYPE_HOST ? wordOf(Host) : Device, Pitch, Height}, At,
      Extent);
}

Copies copyPlane(const CUDA_MEMCPY2D *P) {
  if (!P)
    return {};
  const Triple Extent = {P->WidthInBytes, P->Height, 1};
  return copy(side(P->dstMemoryType, P->dstHost, P->dstDevice, P->dstPitch, 0,
                   {P->dstXInBytes, P->dstY, 0}, Extent),
              side(P->srcMemoryType, P->srcHost, P->srcDevice, P->srcPitch, 0,
                   {P->srcXInBytes, P->srcY, 0}, Extent));
}

template <class Parameters> Copies copyBox(const Parameters *P) {
  if (!P)
    return {};
  const Triple Extent = {P->WidthInBytes, P->Height, P->Depth};
  return copy(side(P->dstMemoryType, P->dstHost, P->dstDevice, P->dstPitch,
                   P->dstHeight, {P->dstXInBytes, P->dstY, P->dstZ}, Extent),
              side(P->srcMemoryType, P->srcHost, P->srcDevice, P->srcPitch,
                   P->srcHeight, {P->srcXInBytes, P->srcY, P->srcZ}, Extent));
}

} // namespace

#define CUDASAN_COPY_RESULT CUresult
#define CUDASAN_COPY_REAL(Symbol) CUDASAN_DRIVER_AS(__real_##Symbol, #Symbol)

// The macros take the names that programs write.
#undef cuMemcpyHtoD
#undef cuMemcpyDtoH
#undef cuMemcpyDtoD
#undef cuMemcpyDtoA
#undef cuMemcpyAtoD
#undef cuMemcpyHtoA
#undef cuMemcpyAtoH
#undef cuMemcpy2D
#undef cuMemcpy2DUnaligned
#undef cuMemcpy3D
#undef cuMemcpyHtoDAsync
#undef cuMemcpyDtoHAsync
#undef cuMemcpyDtoDAsync
#undef cuMemcpyHtoAAsync
#undef cuMemcpyAtoHAsync
#undef cuMemcpy2DAsync
#undef cuMemcpy3DAsync

// clang-format off
CUDASAN_CHECKED_FAMILY(cuMemcpy, , ,
  (CUdeviceptr To, CUdeviceptr From, size_t Size),
  (To, From, Size), copy1D(To, From, Size))
CUDASAN_CHECKED_FAMILY(cuMemcpyPeer, , ,
  (CUdeviceptr To, CUcontext ToContext, CUdeviceptr From, CUcontext FromContext,
   size_t Size),
  (To, ToContext, From, FromContext, Size), copy1D(To, From, Size))
CUDASAN_CHECKED_FAMILY(cuMemcpyHtoD, _v2, _v2,
  (CUdeviceptr To, const void *From, size_t Size),
  (To, From, Size), copy1D(To, From, Size))
CUDASAN_CHECKED_FAMILY(cuMemcpyDtoH, _v2, _v2,
  (void *To, CUdeviceptr From, size_t Size),
  (To, From, Size), copy1D(To, From, Size))
CUDASAN_CHECKED_FAMILY(cuMemcpyDtoD, _v2, _v2,
  (CUdeviceptr To, CUdeviceptr From, size_t Size),
  (To, From, Size), copy1D(To, From, Size))

CUDASAN_CHECKED_FAMILY(cuMemcpyHtoA, _v2, _v2,
  (CUarray To, size_t Offset, const void *From, size_t Size),
  (To, Offset, From, Size), copy({}, linear(From, Size)))
CUDASAN_CHECKED_FAMILY(cuMemcpyAtoH, _v2, _v2,
  (void *To, CUarray From, size_t Offset, size_t Size),
  (To, From, Offset, Size), copy(linear(To, Size), {}))
CUDASAN_CHECKED_BLOCKING(cuMemcpyDtoA, _v2,
  (CUarray To, size_t Offset, CUdeviceptr From, size_t Size),
  (To, Offset, From, Size), copy({}, linear(From, Size)))
CUDASAN_CHECKED_BLOCKING(cuMemcpyAtoD, _v2,
  (CUdeviceptr To, CUarray From, size_t Offset, size_t Size),
  (To, From, Offset, Size), copy(linear(To, Size), {}))

CUDASAN_CHECKED_FAMILY(cuMemcpy2D, _v2, _v2,
  (const CUDA_MEMCPY2D *P), (P), copyPlane(P))
CUDASAN_CHECKED_BLOCKING(cuMemcpy2DUnaligned, _v2,
  (const CUDA_MEMCPY2D *P), (P), copyPlane(P))
CUDASAN_CHECKED_FAMILY(cuMemcpy3D, _v2, _v2,
  (const CUDA_MEMCPY3D *P), (P), copyBox(P))
CUDASAN_CHECKED_FAMILY(cuMemcpy3DPeer, , ,
  (const CUDA_MEMCPY3D_PEER *P), (P), copyBox(P))

#define CUDASAN_SETS(Bits)                                                     \
  CUDASAN_CHECKED_FAMILY(cuMemsetD##Bits, _v2, ,                               \
    (CUdeviceptr To, uint##Bits##_t Value, size_t Count),                      \
    (To, Value, Count), fill(linear(To, times(Count, sizeof Value))))          \
  CUDASAN_CHECKED_FAMILY(cuMemsetD2D##Bits, _v2, ,                             \
    (CUdeviceptr To, size_t Pitch, uint##Bits##_t Value, size_t Width,         \
     size_t Height),                                                           \
    (To, Pitch, Value, Width, Height),                                         \
    fill(rows(To, Pitch, times(Width, sizeof Value), Height)))
#undef cuMemsetD8
#undef cuMemsetD16
#undef cuMemsetD32
#undef cuMemsetD2D8
#undef cuMemsetD2D16
#undef cuMemsetD2D32
CUDASAN_SETS(8)
CUDASAN_SETS(16)
CUDASAN_SETS(32)

#define CUDASAN_NODES(Kind, Parameters, Describe)                              \
  CUDASAN_CHECKED_NODE(cuGraphAdd##Kind##Node,                                 \
    (CUgraphNode *Node, CUgraph Graph, const CUgraphNode *After, size_t Count, \
     const Parameters *P, CUcontext Context),                                  \
    (Node, Graph, After, Count, P, Context), Describe(P))                      \
  CUDASAN_CHECKED_NODE(cuGraph##Kind##NodeSetParams,                           \
    (CUgraphNode Node, const Parameters *P), (Node, P), Describe(P))           \
  CUDASAN_CHECKED_UPDATE(cuGraphExec##Kind##NodeSetParams,                     \
    (CUgraphExec Graph, CUgraphNode Node, const Parameters *P,                 \
     CUcontext Context),                                                       \
    (Graph, Node, P, Context), Describe(P))
CUDASAN_NODES(Memcpy, CUDA_MEMCPY3D, copyBox)
CUDASAN_NODES(Memset, CUDA_MEMSET_NODE_PARAMS, fillNode)
// clang-format on

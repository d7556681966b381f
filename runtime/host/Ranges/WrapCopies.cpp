// Wraps the runtime API's copies and sets.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Checked.h"

using namespace cudasan;

#define CUDASAN_COPY_RESULT cudaError_t
#define CUDASAN_COPY_REAL CUDASAN_REAL
#define CUDASAN_COPIES(Name, ...) CUDASAN_CHECKED_FAMILY(Name, , , __VA_ARGS__)

// clang-format off
CUDASAN_COPIES(cudaMemcpy,
  (void *To, const void *From, size_t Size, cudaMemcpyKind Kind),
  (To, From, Size, Kind), copy1D(To, From, Size, Kind))
CUDASAN_COPIES(cudaMemcpy2D,
  (void *To, size_t ToPitch, const void *From, size_t FromPitch, size_t Width,
   size_t Height, cudaMemcpyKind Kind),
  (To, ToPitch, From, FromPitch, Width, Height, Kind),
  copy(rows(To, ToPitch, Width, Height), rows(From, FromPitch, Width, Height)))
CUDASAN_COPIES(cudaMemcpy3D, (const cudaMemcpy3DParms *P), (P), copy3D(P))
CUDASAN_COPIES(cudaMemcpy3DPeer,
  (const cudaMemcpy3DPeerParms *P), (P), copy3D(P))

// These two have no form for the thread's default stream.
CUDASAN_CHECKED(cudaMemcpyPeer, cudaMemcpyPeer, cudaStreamLegacy, false,
  (void *To, int ToDevice, const void *From, int FromDevice, size_t Size),
  (To, ToDevice, From, FromDevice, Size), copy1D(To, From, Size))
CUDASAN_CHECKED(cudaMemcpyPeerAsync, cudaMemcpyPeerAsync,
  Stream ? Stream : cudaStreamLegacy, true,
  (void *To, int ToDevice, const void *From, int FromDevice, size_t Size,
   cudaStream_t Stream),
  (To, ToDevice, From, FromDevice, Size, Stream), copy1D(To, From, Size))

CUDASAN_COPIES(cudaMemcpyToSymbol,
  (const void *Symbol, const void *From, size_t Size, size_t Offset,
   cudaMemcpyKind Kind),
  (Symbol, From, Size, Offset, Kind),
  copy(inSymbol(Symbol, Offset, Size), linear(From, Size)))
CUDASAN_COPIES(cudaMemcpyFromSymbol,
  (void *To, const void *Symbol, size_t Size, size_t Offset,
   cudaMemcpyKind Kind),
  (To, Symbol, Size, Offset, Kind),
  copy(linear(To, Size), inSymbol(Symbol, Offset, Size)))

CUDASAN_COPIES(cudaMemcpyToArray,
  (cudaArray_t To, size_t X, size_t Y, const void *From, size_t Size,
   cudaMemcpyKind Kind),
  (To, X, Y, From, Size, Kind), copy({}, linear(From, Size)))
CUDASAN_COPIES(cudaMemcpyFromArray,
  (void *To, cudaArray_const_t From, size_t X, size_t Y, size_t Size,
   cudaMemcpyKind Kind),
  (To, From, X, Y, Size, Kind), copy(linear(To, Size), {}))
CUDASAN_COPIES(cudaMemcpy2DToArray,
  (cudaArray_t To, size_t X, size_t Y, const void *From, size_t Pitch,
   size_t Width, size_t Height, cudaMemcpyKind Kind),
  (To, X, Y, From, Pitch, Width, Height, Kind),
  copy({}, rows(From, Pitch, Width, Height)))
CUDASAN_COPIES(cudaMemcpy2DFromArray,
  (void *To, size_t Pitch, cudaArray_const_t From, size_t X, size_t Y,
   size_t Width, size_t Height, cudaMemcpyKind Kind),
  (To, Pitch, From, X, Y, Width, Height, Kind),
  copy(rows(To, Pitch, Width, Height), {}))

CUDASAN_COPIES(cudaMemset,
  (void *To, int Value, size_t Size), (To, Value, Size), fill(linear(To, Size)))
CUDASAN_COPIES(cudaMemset2D,
  (void *To, size_t Pitch, int Value, size_t Width, size_t Height),
  (To, Pitch, Value, Width, Height), fill(rows(To, Pitch, Width, Height)))
CUDASAN_COPIES(cudaMemset3D,
  (cudaPitchedPtr To, int Value, cudaExtent Box), (To, Value, Box),
  fill(boxSpan({wordOf(To.ptr), To.pitch, To.ysize}, {},
               {Box.width, Box.height, Box.depth})))

/// The three calls that give a node its parameters.
#define CUDASAN_NODES(Kind, Form, Parameters, Arguments, Asked)                \
  CUDASAN_CHECKED_NODE(cudaGraphAdd##Kind##Node##Form,                         \
    (cudaGraphNode_t *Node, cudaGraph_t Graph, const cudaGraphNode_t *After,   \
     size_t Count, CUDASAN_LIST Parameters),                                   \
    (Node, Graph, After, Count, CUDASAN_LIST Arguments), Asked)                \
  CUDASAN_CHECKED_NODE(cudaGraph##Kind##NodeSetParams##Form,                   \
    (cudaGraphNode_t Node, CUDASAN_LIST Parameters),                           \
    (Node, CUDASAN_LIST Arguments), Asked)                                     \
  CUDASAN_CHECKED_UPDATE(cudaGraphExec##Kind##NodeSetParams##Form,             \
    (cudaGraphExec_t Graph, cudaGraphNode_t Node, CUDASAN_LIST Parameters),    \
    (Graph, Node, CUDASAN_LIST Arguments), Asked)

CUDASAN_NODES(Memcpy, , (const cudaMemcpy3DParms *P), (P), copy3D(P))
CUDASAN_NODES(Memcpy, 1D,
  (void *To, const void *From, size_t Size, cudaMemcpyKind Kind),
  (To, From, Size, Kind), copy1D(To, From, Size))
CUDASAN_NODES(Memcpy, ToSymbol,
  (const void *Symbol, const void *From, size_t Size, size_t Offset,
   cudaMemcpyKind Kind),
  (Symbol, From, Size, Offset, Kind),
  copy(inSymbol(Symbol, Offset, Size), linear(From, Size)))
CUDASAN_NODES(Memcpy, FromSymbol,
  (void *To, const void *Symbol, size_t Size, size_t Offset,
   cudaMemcpyKind Kind),
  (To, Symbol, Size, Offset, Kind),
  copy(linear(To, Size), inSymbol(Symbol, Offset, Size)))
CUDASAN_NODES(Memset, , (const cudaMemsetParams *P), (P), fillNode(P))
// clang-format on

// What the wrappers of copies and sets share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Checked.h"

namespace cudasan {

Span inSymbol(const void *Symbol, uint64_t Offset, uint64_t Size) {
  Span S = {Offset, Size, Size, 0, Symbol};
  // Where this fails, so does the copy, with the same error.
  if (Size && cudaGetSymbolSize(&S.SymbolSize, Symbol) != cudaSuccess)
    S.Size = 0;
  return S;
}

uint64_t elementSize(cudaArray_t Array) {
  cudaChannelFormatDesc Format = {};
  if (cudaArrayGetInfo(&Format, nullptr, nullptr, Array) != cudaSuccess ||
      Format.f > cudaChannelFormatKindFloat)
    return 0;
  return (Format.x + Format.y + Format.z + Format.w) / 8;
}

Copies copyBatch(const uint64_t *To, const uint64_t *From, const size_t *Sizes,
                 size_t Count) {
  Copies All;
  for (size_t I = 0; To && From && Sizes && I < Count; ++I)
    All.push_back({linear(To[I], Sizes[I]), linear(From[I], Sizes[I])});
  return All;
}

#if CUDART_VERSION >= 12080
static Copy copyOf(const cudaMemcpy3DBatchOp &Op) {
  uint64_t Element = 1;
  for (const cudaMemcpy3DOperand &Side : {Op.src, Op.dst})
    if (Side.type == cudaMemcpyOperandTypeArray)
      Element = elementSize(Side.op.array.array);
  auto SpanOf = [&](const cudaMemcpy3DOperand &Side) {
    if (Side.type != cudaMemcpyOperandTypePointer)
      return Span();
    const auto &[Width, Height, Depth] = Op.extent;
    const auto &In = Side.op.ptr;
    return boxSpan({wordOf(In.ptr),
                    times(In.rowLength ? In.rowLength : Width, Element),
                    In.layerHeight ? In.layerHeight : Height},
                   {}, {times(Width, Element), Height, Depth});
  };
  return {SpanOf(Op.dst), SpanOf(Op.src)};
}

Copies copy3DBatch(const void *Operations, size_t Count) {
  static_assert(sizeof(cudaMemcpy3DBatchOp) == sizeof(CUDA_MEMCPY3D_BATCH_OP));
  Copies All;
  for (size_t I = 0; Operations && I < Count; ++I)
    All.push_back(
        copyOf(static_cast<const cudaMemcpy3DBatchOp *>(Operations)[I]));
  return All;
}
#endif

#if CUDART_VERSION >= 12020
Copies copiesOf(const cudaGraphNodeParams *Node) {
  if (Node && Node->type == cudaGraphNodeTypeMemcpy)
    return copy3D(&Node->memcpy.copyParams);
  return Node && Node->type == cudaGraphNodeTypeMemset ? fillNode(&Node->memset)
                                                       : Copies();
}
#endif

cudaError_t refusedCopy() {
  // No call sets the last error but by failing.
  cudaGetDevice(nullptr);
  return cudaErrorInvalidValue;
}

void announceCopies(const CopyCall &Call, const Copies &Done) {
  if (!Call.Stream)
    return;
  auto FirstByte = [](const Span &S) {
    return S.Symbol || !S.Size ? 0 : S.Begin;
  };
  for (const Copy &C : Done)
    if (C.To.Size || C.From.Size)
      events().transferred({Call.Api, Call.ReturnAddress, *Call.Stream,
                            FirstByte(C.To), FirstByte(C.From),
                            !Call.IsAsync && !C.IsSet});
}

} // namespace cudasan

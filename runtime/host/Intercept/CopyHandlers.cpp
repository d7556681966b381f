// The bytes that batches of copies touch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CopyHandlers.h"

#include "host/Device/DriverCalls.h"

namespace cudasan::handlers {

uint64_t elementSize(const void *Array) {
  CUDA_ARRAY3D_DESCRIPTOR Shape;
  if (driver().cuArray3DGetDescriptor(
          &Shape, static_cast<CUarray>(const_cast<void *>(Array))))
    return 0;
  switch (Shape.Format) {
  case CU_AD_FORMAT_UNSIGNED_INT8:
  case CU_AD_FORMAT_SIGNED_INT8:
    return Shape.NumChannels;
  case CU_AD_FORMAT_UNSIGNED_INT16:
  case CU_AD_FORMAT_SIGNED_INT16:
  case CU_AD_FORMAT_HALF:
    return Shape.NumChannels * uint64_t{2};
  case CU_AD_FORMAT_UNSIGNED_INT32:
  case CU_AD_FORMAT_SIGNED_INT32:
  case CU_AD_FORMAT_FLOAT:
    return Shape.NumChannels * uint64_t{4};
  default:
    return 0;
  }
}

Copies batchOf(const Word *To, const Word *From, const size_t *Sizes,
               size_t Count) {
  Copies All;
  for (size_t I = 0; To && From && Sizes && I < Count; ++I)
    All.push_back({linearSpan(To[I], Sizes[I]), linearSpan(From[I], Sizes[I])});
  return All;
}

#if CUDA_VERSION >= 12080
static Copy copyOf(const CUDA_MEMCPY3D_BATCH_OP &Op) {
  uint64_t Element = 1;
  for (const CUmemcpy3DOperand &Side : {Op.src, Op.dst})
    if (Side.type == CU_MEMCPY_OPERAND_TYPE_ARRAY)
      Element = elementSize(Side.op.array.array);
  auto SpanOf = [&](const CUmemcpy3DOperand &Side) {
    if (Side.type != CU_MEMCPY_OPERAND_TYPE_POINTER)
      return Span();
    const auto &[Width, Height, Depth] = Op.extent;
    const auto &In = Side.op.ptr;
    return boxSpan({In.ptr, times(In.rowLength ? In.rowLength : Width, Element),
                    In.layerHeight ? In.layerHeight : Height},
                   {}, {times(Width, Element), Height, Depth});
  };
  return {SpanOf(Op.dst), SpanOf(Op.src)};
}

Copies batchOf3D(size_t Count, const void *Operations) {
  Copies All;
  for (size_t I = 0; Operations && I < Count; ++I)
    All.push_back(
        copyOf(static_cast<const CUDA_MEMCPY3D_BATCH_OP *>(Operations)[I]));
  return All;
}
#else
/// This toolkit lacks their layout, so they only take their turn in the stream.
Copies batchOf3D(size_t, const void *) { return copy({}, {}); }
#endif

} // namespace cudasan::handlers

// Assignments to, from and between arrays in device memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Runtime.h"

#include <algorithm>
#include <complex>
#include <cstring>
#include <vector>

namespace cudasan::fortran {
namespace {

using Bytes = std::vector<char>;

/// \p Buffer, as a contiguous array of the shape of \p Like.
LocalDescriptor packedLike(const CFI_cdesc_t &Like, Bytes &Buffer) {
  LocalDescriptor Packed(Like);
  auto Stride = static_cast<CFI_index_t>(Like.elem_len);
  for (int Dimension = 0; Dimension < Like.rank; ++Dimension) {
    Packed->dim[Dimension].sm = Stride;
    Stride *= Like.dim[Dimension].extent;
  }
  Buffer.resize(Stride);
  Packed->base_addr = Buffer.data();
  return Packed;
}

struct Axis {
  CFI_index_t Extent, ToStride, FromStride;
};

/// Copies between two arrays of one shape and type, in as few calls as it can.
class Copy {
public:
  Copy(const CFI_cdesc_t &To, const CFI_cdesc_t &From, const char *Where)
      : Run(static_cast<CFI_index_t>(To.elem_len)), Where(Where) {
    for (int Dimension = 0; Dimension < To.rank; ++Dimension)
      add({To.dim[Dimension].extent, To.dim[Dimension].sm,
           From.dim[Dimension].sm});
    copy(static_cast<char *>(To.base_addr),
         static_cast<const char *>(From.base_addr), Axes.size());
  }

private:
  void add(Axis Next) {
    if (Next.Extent == 1)
      return;
    if (Axes.empty() && Next.ToStride == Run && Next.FromStride == Run)
      Run *= Next.Extent;
    else if (!Axes.empty() &&
             Next.ToStride == Axes.back().ToStride * Axes.back().Extent &&
             Next.FromStride == Axes.back().FromStride * Axes.back().Extent)
      Axes.back().Extent *= Next.Extent;
    else
      Axes.push_back(Next);
  }

  bool isPitch(CFI_index_t Stride) const {
    return Stride >= Run && Stride <= INT32_MAX;
  }

  void copy(char *To, const char *From, size_t Rank) const {
    if (!Rank)
      return check(
          cudaMemcpyAsync(To, From, Run, cudaMemcpyDefault, defaultStream()));
    const Axis &Outer = Axes[Rank - 1];
    if (Rank == 1 && isPitch(Outer.ToStride) && isPitch(Outer.FromStride))
      return check(cudaMemcpy2DAsync(To, Outer.ToStride, From, Outer.FromStride,
                                     Run, Outer.Extent, cudaMemcpyDefault,
                                     defaultStream()));
    for (CFI_index_t Index = 0; Index < Outer.Extent; ++Index)
      copy(To + Index * Outer.ToStride, From + Index * Outer.FromStride,
           Rank - 1);
  }

  void check(cudaError_t Status) const { require(Status, Where, "a transfer"); }

  CFI_index_t Run;
  std::vector<Axis> Axes;
  const char *Where;
};

void copyAndWait(const CFI_cdesc_t &To, const CFI_cdesc_t &From,
                 const char *Where) {
  const Copy Queued(To, From, Where);
  require(cudaStreamSynchronize(defaultStream()), Where, "a transfer");
}

bool mayOverlap(const CFI_cdesc_t &A, const CFI_cdesc_t &B) {
  const auto SpanOf = [](const CFI_cdesc_t &Array) {
    auto Begin = reinterpret_cast<intptr_t>(Array.base_addr);
    auto End = Begin + static_cast<intptr_t>(Array.elem_len);
    for (int Dimension = 0; Dimension < Array.rank; ++Dimension) {
      const CFI_dim_t &Each = Array.dim[Dimension];
      (Each.sm < 0 ? Begin : End) += (Each.extent - 1) * Each.sm;
    }
    return std::pair(Begin, End);
  };
  return SpanOf(A).first < SpanOf(B).second &&
         SpanOf(B).first < SpanOf(A).second;
}

template <class Visitor>
void withNumberType(CFI_type_t Type, const char *Where, Visitor Visit) {
  switch (Type) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the types differ.
  case CFI_type_int8_t:
    return Visit(int8_t());
  case CFI_type_int16_t:
    return Visit(int16_t());
  case CFI_type_int32_t:
    return Visit(int32_t());
  case CFI_type_int64_t:
    return Visit(int64_t());
  case CFI_type_float:
    return Visit(float());
  case CFI_type_double:
    return Visit(double());
  case CFI_type_float_Complex:
    return Visit(std::complex<float>());
  case CFI_type_double_Complex:
    return Visit(std::complex<double>());
  default:
    fail(Where, "a transfer",
         "it cannot convert between these types or lengths");
  }
}

/// Both are contiguous and on the host. A long double holds each type exactly.
void convert(const CFI_cdesc_t &To, const CFI_cdesc_t &From,
             const char *Where) {
  using Exact = std::complex<long double>;
  withNumberType(To.type, Where, [&](auto ToModel) {
    withNumberType(From.type, Where, [&](auto FromModel) {
      using Result = decltype(ToModel);
      const auto *Given = static_cast<decltype(FromModel) *>(From.base_addr);
      std::transform(Given, Given + countOf(From),
                     static_cast<Result *>(To.base_addr), [](Exact Each) {
                       if constexpr (std::is_arithmetic_v<Result>)
                         return static_cast<Result>(Each.real());
                       else
                         return Result(Each);
                     });
    });
  });
}

/// \p Value is one element, on the host.
void fill(const CFI_cdesc_t &To, const Bytes &Value, const char *Where) {
  const size_t Size = countOf(To) * To.elem_len;
  if (To.rank && !CFI_is_contiguous(&To)) {
    Bytes Buffer;
    LocalDescriptor Repeated = packedLike(To, Buffer);
    for (size_t At = 0; At < Size; At += Value.size())
      memcpy(&Buffer[At], Value.data(), Value.size());
    return copyAndWait(To, *Repeated, Where);
  }
  // Each copy doubles the part that is filled.
  char *const Start = static_cast<char *>(To.base_addr);
  for (size_t Done = 0; Done < Size;) {
    const size_t Step = Done ? std::min(Done, Size - Done) : Value.size();
    require(cudaMemcpyAsync(Start + Done, Done ? Start : Value.data(), Step,
                            cudaMemcpyDefault, defaultStream()),
            Where, "a transfer");
    Done += Step;
  }
  require(cudaStreamSynchronize(defaultStream()), Where, "a transfer");
}

} // namespace

void transfer(const CFI_cdesc_t &To, const CFI_cdesc_t &From,
              const char *Where) {
  for (int Dimension = 0; Dimension < From.rank; ++Dimension)
    if (To.rank != From.rank ||
        To.dim[Dimension].extent != From.dim[Dimension].extent)
      fail(Where, "a transfer", "the two sides have different shapes");
  const bool IsEmpty = !countOf(To) || !To.elem_len;
  if ((!To.base_addr && (!IsEmpty || !From.rank)) ||
      (!From.base_addr && !IsEmpty))
    fail(Where, "a transfer", "an array is not allocated");
  if (IsEmpty)
    return;
  const bool Converts = To.type != From.type || To.elem_len != From.elem_len;
  if (!Converts && To.rank == From.rank && !mayOverlap(To, From))
    return copyAndWait(To, From, Where);

  Bytes Buffer, Converted;
  LocalDescriptor Staged = packedLike(From, Buffer);
  copyAndWait(*Staged, From, Where);
  if (Converts) {
    LocalDescriptor Model(To);
    Model->rank = From.rank;
    LocalDescriptor Result = packedLike(*Model, Converted);
    convert(*Result, *Staged, Where);
    Staged = Result;
  }
  if (To.rank == From.rank)
    copyAndWait(To, *Staged, Where);
  else
    fill(To, Converts ? Converted : Buffer, Where);
}

extern "C" void __cudasan_cuf_assign(CFI_cdesc_t *To, const CFI_cdesc_t *From,
                                     Memory Declared, const char *Where) {
  // In `a = a(2:)`, reallocating frees the source.
  if (To->attribute == CFI_attribute_allocatable && To->base_addr &&
      From->rank && countOf(*To) != countOf(*From) && mayOverlap(*To, *From)) {
    Bytes Buffer;
    LocalDescriptor Staged = packedLike(*From, Buffer);
    transfer(*Staged, *From, Where);
    return __cudasan_cuf_assign(To, &*Staged, Declared, Where);
  }
  if (To->attribute == CFI_attribute_allocatable)
    reallocate(*To, *From, Declared, Where);
  transfer(*To, *From, Where);
}

} // namespace cudasan::fortran

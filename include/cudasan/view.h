// An array of run-time shape, whose subscripts the sanitizer checks.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_VIEW_H
#define CUDASAN_VIEW_H

#include <cinttypes>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <type_traits>

// Without lines of its own, a subscript is reported at the line that has it.
#if defined(__clang__) && !defined(__NVCC__)
#define CUDASAN_DETAIL_TRANSPARENT __attribute__((always_inline, nodebug))
#else
#define CUDASAN_DETAIL_TRANSPARENT __attribute__((always_inline))
#endif

#if defined(__CUDACC__) || defined(__CUDA__)
#define CUDASAN_DETAIL_ANYWHERE __host__ __device__ CUDASAN_DETAIL_TRANSPARENT
#else
#define CUDASAN_DETAIL_ANYWHERE CUDASAN_DETAIL_TRANSPARENT
#endif

#if defined(__CUDASAN__) && !defined(__NVCC__) &&                              \
    !defined(__CUDASAN_NO_SUBSCRIPTS__)
#define CUDASAN_DETAIL_CHECKED
extern "C" {
#if defined(__CUDA_ARCH__)
/// The pass makes this a check whose result is \p Element.
__device__ void *__cudasan_check_subscript(const volatile void *Element,
                                           size_t ElementSize, uint64_t Name,
                                           int Subscript, int64_t Value,
                                           int64_t Lower, int64_t Upper);
#endif
#if defined(__clang__)
/// Merged calls would lose their lines.
__attribute__((nomerge))
#endif
__attribute__((noreturn, cold)) void __cudasan_host_subscript_failed(
    const volatile void *Element, size_t ElementSize, uint64_t Name,
    int Subscript, int64_t Value, int64_t Lower, int64_t Upper) noexcept;
}
#endif

// NOLINTBEGIN(readability-identifier-naming): named as the standard library is.
namespace cudasan {

/// Which subscript moves to the adjacent element: the last, the first, or, in a
/// view's type, whichever the constructor is told.
enum layout { row_major, column_major, any_layout };

namespace detail {

/// Set in the address of a name that lies in device memory.
constexpr uint64_t NamedOnDevice = uint64_t(1) << 55;

template <typename Index>
CUDASAN_DETAIL_ANYWHERE constexpr int64_t integer(Index Value) {
  static_assert(!std::is_floating_point<Index>::value,
                "a subscript or bound of a cudasan::view must be an integer");
  return static_cast<int64_t>(Value);
}

template <typename Index>
using if_index =
    typename std::enable_if<std::is_convertible<Index, int64_t>::value>::type;

template <typename... Values>
[[noreturn]] void refuse(const char *Name, const char *Format, Values... V) {
  char Reason[128];
  std::snprintf(Reason, sizeof(Reason), Format, V..., 0);
  std::fprintf(stderr, "cudasan::view '%s': the Fortran array %s\n",
               Name ? Name : "", Reason);
  std::abort();
}

} // namespace detail

/// One dimension: `n` is 0 to n - 1, and `{lower, upper}` includes both.
struct bounds {
  int64_t lower, extent;

  template <typename N, typename = detail::if_index<N>>
  CUDASAN_DETAIL_ANYWHERE bounds(N Extent)
      : bounds(0, detail::integer(Extent) - 1) {}

  template <typename L, typename U>
  CUDASAN_DETAIL_ANYWHERE bounds(L Lower, U Upper)
      : lower(detail::integer(Lower)),
        extent(detail::integer(Upper) - lower + 1) {
    if (extent < 0)
      extent = 0;
  }
};

/// Refers to elements that it does not own, as a pointer does. \p Name is for
/// reports, and has to outlive the view's use.
template <typename T, int Rank, layout Layout = any_layout> class view {
  static_assert(Rank > 0, "a cudasan::view has at least one dimension");

public:
  using element_type = T;

  view() = default;

  /// Row-major, unless the type says otherwise.
  CUDASAN_DETAIL_ANYWHERE view(T *Elements, const bounds (&Shape)[Rank],
                               const char *Name = nullptr) {
    pack(Elements, Shape, Layout, Name);
  }

  CUDASAN_DETAIL_ANYWHERE view(T *Elements, const bounds (&Shape)[Rank],
                               layout Order, const char *Name = nullptr) {
    static_assert(Layout == any_layout,
                  "this cudasan::view has its layout in its type");
    pack(Elements, Shape, Order, Name);
  }

  /// From a `CFI_cdesc_t`, with its lower bounds. As a template, it needs no
  /// ISO_Fortran_binding.h and suits that of any compiler.
  template <typename Descriptor, typename = decltype(Descriptor::base_addr)>
  explicit view(const Descriptor *Array, const char *Name = nullptr) {
    if (!Array)
      detail::refuse(Name, "is not present");
    if (Array->rank != Rank)
      detail::refuse(Name, "has rank %d, not %d", int(Array->rank), Rank);
    if (!Array->base_addr)
      detail::refuse(Name, "is not allocated or associated");
    if (Array->elem_len != sizeof(T))
      detail::refuse(Name, "has elements of %zu bytes, not %zu",
                     size_t(Array->elem_len), sizeof(T));
    for (int D = 0; D < Rank; ++D) {
      const auto &Given = Array->dim[D];
      Dimensions[D] = {Given.lower_bound, Given.extent, Given.sm};
    }
    adoptDescriptor(Array->base_addr, Name);
  }

  /// Adds `const`, or forgets the layout.
  template <typename U, layout From,
            typename = typename std::enable_if<
                std::is_convertible<U (*)[1], T (*)[1]>::value &&
                (Layout == From || Layout == any_layout)>::type>
  CUDASAN_DETAIL_ANYWHERE view(const view<U, Rank, From> &Other)
      : Data(Other.Data), Origin(Other.Origin), NameAddress(Other.NameAddress) {
    for (int D = 0; D < Rank; ++D)
      Dimensions[D] = {Other.lower(D), Other.extent(D), Other.byte_stride(D)};
  }

  template <typename... Indices>
  CUDASAN_DETAIL_ANYWHERE T &operator()(Indices... I) const {
    static_assert(sizeof...(I) == Rank,
                  "a cudasan::view takes one subscript for each dimension");
    using Byte = const volatile char;
    Byte *Element = reinterpret_cast<Byte *>(Data) +
                    offset<0>(Origin, detail::integer(I)...);
    return *static_cast<T *>(
        check<0>(const_cast<char *>(Element), detail::integer(I)...));
  }

  /// The same elements under other subscripts.
  template <typename... Indices>
  CUDASAN_DETAIL_ANYWHERE view with_lower_bounds(Indices... I) const {
    static_assert(sizeof...(I) == Rank,
                  "a cudasan::view takes one lower bound for each dimension");
    const int64_t Lower[] = {detail::integer(I)...};
    view Shifted = *this;
    for (int D = 0; D < Rank; ++D)
      Shifted.Dimensions[D].Lower = Lower[D];
    Shifted.findOrigin();
    return Shifted;
  }

  /// The element at the lower bounds.
  CUDASAN_DETAIL_ANYWHERE T *data() const { return Data; }
  CUDASAN_DETAIL_ANYWHERE static constexpr int rank() { return Rank; }
  CUDASAN_DETAIL_ANYWHERE int64_t size() const {
    int64_t Count = 1;
    for (int D = 0; D < Rank; ++D)
      Count *= extent(D);
    return Count;
  }

  /// These count dimensions from 0.
  CUDASAN_DETAIL_ANYWHERE int64_t lower(int D) const {
    return Dimensions[D].Lower;
  }
  CUDASAN_DETAIL_ANYWHERE int64_t upper(int D) const {
    return lower(D) + extent(D) - 1;
  }
  CUDASAN_DETAIL_ANYWHERE int64_t extent(int D) const {
    return Dimensions[D].Extent;
  }
  CUDASAN_DETAIL_ANYWHERE int64_t byte_stride(int D) const {
    return D == Adjacent ? int64_t(sizeof(T)) : Dimensions[D].Stride;
  }

private:
  template <typename, int, layout> friend class view;

  /// The dimension whose stride the type fixes, if any.
  static constexpr int Adjacent = Layout == row_major      ? Rank - 1
                                  : Layout == column_major ? 0
                                                           : -1;

  CUDASAN_DETAIL_ANYWHERE void pack(T *Elements, const bounds (&Shape)[Rank],
                                    layout Order, const char *Name) {
    int64_t Stride = sizeof(T);
    for (int Step = 0; Step < Rank; ++Step) {
      const int D = Order == column_major ? Step : Rank - 1 - Step;
      Dimensions[D] = {Shape[D].lower, Shape[D].extent, Stride};
      Stride *= Shape[D].extent;
    }
    Data = Elements;
    NameAddress = reinterpret_cast<uintptr_t>(Name);
#if defined(__CUDA_ARCH__)
    if (Name)
      NameAddress |= detail::NamedOnDevice;
#endif
    findOrigin();
  }

  void adoptDescriptor(void *Elements, const char *Name) {
    // GNU Fortran gives an empty dimension the extent upper - lower + 1.
    for (Dimension &Each : Dimensions)
      if (Each.Extent < 0)
        Each.Extent = 0;
    for (int D = 0; D < Rank; ++D)
      if (byte_stride(D) != Dimensions[D].Stride && extent(D) > 1 && size())
        detail::refuse(Name,
                       "has a stride of %" PRId64 " bytes in dimension %d, "
                       "which needs cudasan::any_layout",
                       Dimensions[D].Stride, D + 1);
    Data = static_cast<T *>(Elements);
    NameAddress = reinterpret_cast<uintptr_t>(Name);
    findOrigin();
  }

  CUDASAN_DETAIL_ANYWHERE void findOrigin() {
    Origin = 0;
    for (int D = 0; D < Rank; ++D)
      Origin -= lower(D) * byte_stride(D);
  }

  template <int D, typename... Rest>
  CUDASAN_DETAIL_ANYWHERE int64_t offset(int64_t Sum, int64_t I,
                                         Rest... Others) const {
    return offset<D + 1>(Sum + I * byte_stride(D), Others...);
  }
  template <int> CUDASAN_DETAIL_ANYWHERE int64_t offset(int64_t Sum) const {
    return Sum;
  }

#if defined(CUDASAN_DETAIL_CHECKED)
  template <int D, typename... Rest>
  CUDASAN_DETAIL_ANYWHERE void *check(void *Element, int64_t I,
                                      Rest... Others) const {
#if defined(__CUDA_ARCH__)
    Element = __cudasan_check_subscript(Element, sizeof(T), NameAddress, D + 1,
                                        I, lower(D), upper(D));
#else
    if (I < lower(D) || I > upper(D))
      __cudasan_host_subscript_failed(Element, sizeof(T), NameAddress, D + 1, I,
                                      lower(D), upper(D));
#endif
    return check<D + 1>(Element, Others...);
  }
  template <int> CUDASAN_DETAIL_ANYWHERE void *check(void *Element) const {
    return Element;
  }
#else
  template <int, typename... Indices>
  CUDASAN_DETAIL_ANYWHERE void *check(void *Element, Indices...) const {
    return Element;
  }
#endif

  struct Dimension {
    int64_t Lower, Extent, Stride;
  };

  /// Stays the pointer that was given, by which the sanitizer finds the
  /// allocation. Origin is the distance from it to element (0, ..., 0).
  T *Data;
  int64_t Origin;
  Dimension Dimensions[Rank];
  uint64_t NameAddress;
};

} // namespace cudasan
// NOLINTEND(readability-identifier-naming)

#undef CUDASAN_DETAIL_ANYWHERE
#undef CUDASAN_DETAIL_CHECKED
#undef CUDASAN_DETAIL_TRANSPARENT

#endif

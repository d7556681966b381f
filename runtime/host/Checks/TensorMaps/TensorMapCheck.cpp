// Tells kernels which memory each of the program's tensor maps describes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "TensorMapCheck.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace cudasan {
namespace {

uint64_t hashOf(const TensorMap &Map) {
  uint64_t Words[abi::TensorMapWords];
  static_assert(sizeof Words == sizeof Map);
  std::memcpy(Words, Map.data(), sizeof Words);
  return abi::hashOfTensorMap(Words);
}

/// By CUtensorMapDataType. 0 for the types that have less than a byte.
unsigned bytesOfType(int DataType) {
  constexpr unsigned Bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  return static_cast<size_t>(DataType) < std::size(Bytes) ? Bytes[DataType] : 0;
}

/// By CUtensorMapSwizzle: the bytes in a row of its pattern.
unsigned spanOfSwizzle(int Swizzle) { return 16U << std::min(Swizzle, 3); }

/// None for a layout whose copies are not modelled.
std::optional<abi::TensorShape> shapeOf(const TensorLayout &Layout) {
  const unsigned ElementBytes = bytesOfType(Layout.DataType);
  if (!ElementBytes || Layout.Box.empty() || Layout.Interleave ||
      Layout.Box.size() > abi::MostTensorRank)
    return std::nullopt;
  abi::TensorShape Shape = {0, Layout.Address, {}, 0, ElementBytes, 0};
  __uint128_t TensorBytes = ElementBytes;
  for (size_t I = 0; I < Layout.Box.size(); ++I) {
    Shape.Dimensions[I] = {I ? Layout.Strides[I - 1] : ElementBytes,
                           static_cast<uint32_t>(Layout.Sizes[I] - 1),
                           Layout.Box[I]};
    TensorBytes +=
        __uint128_t{Shape.Dimensions[I].Stride} * Shape.Dimensions[I].Last;
    // A box that skips elements may end before its bounds do.
    const uint32_t Step = std::max(Layout.ElementStrides[I], 1U);
    Shape.BoxBytes *= (Layout.Box[I] + Step - 1) / Step;
    if (Step > 1)
      Shape.Address = 0;
  }
  Shape.TensorBytes = std::min<__uint128_t>(TensorBytes, INT64_MAX);
  // A swizzle spreads narrower rows out, and permutes whole lines of 128 bytes.
  const bool IsDense = !Layout.Swizzle || (Layout.Box[0] * ElementBytes ==
                                               spanOfSwizzle(Layout.Swizzle) &&
                                           Shape.BoxBytes % 128 == 0);
  Shape.DenseBytes = IsDense ? Shape.BoxBytes : 0;
  return Shape;
}

} // namespace

void TensorMapCheck::encoded(const CallSite &Site, const TensorMap &Map,
                             const TensorLayout &Layout) {
  if (const std::optional<abi::TensorShape> Shape = shapeOf(Layout))
    add(Site, Map, *Shape);
}

void TensorMapCheck::moved(const CallSite &Site, const TensorMap &Old,
                           const TensorMap &New, uint64_t Address) {
  const KnownTensorMap *Earlier = find(hashOf(Old));
  if (!Earlier)
    return;
  abi::TensorShape Shape = Earlier->Shape;
  if (Shape.Address)
    Shape.Address = Address;
  add(Site, New, Shape);
}

const KnownTensorMap *TensorMapCheck::find(uint64_t Hash) const {
  const auto Found = Known.find(Hash % abi::TensorShapeCount);
  return Found != Known.end() && Found->second.Hash == Hash ? &Found->second
                                                            : nullptr;
}

void TensorMapCheck::add(const CallSite &Site, const TensorMap &Map,
                         const abi::TensorShape &Shape) {
  // Many programs encode the same maps for each launch.
  const uint64_t Hash = hashOf(Map);
  if (find(Hash))
    return;
  const uint32_t Place = Hash % abi::TensorShapeCount;
  Known[Place] = {Hash, Shape, Process.Calls.capture(Site)};
  for (auto Each = Unsent.begin(); Each != Unsent.end();)
    if (Process.Contexts.count(Each->first))
      (Each++)->second.insert(Place);
    else
      Each = Unsent.erase(Each);
}

void TensorMapCheck::launching(Context &In) {
  if (Known.empty())
    return;
  auto [Places, IsFirst] = Unsent.try_emplace(In.Id);
  if (IsFirst)
    for (const auto &[Place, Map] : Known)
      Places->second.insert(Place);
  for (const uint32_t Place : std::exchange(Places->second, {}))
    In.TensorShapes.add(Known.at(Place), In.deviceState());
}

} // namespace cudasan

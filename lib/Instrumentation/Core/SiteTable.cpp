// Builds the table of names and source locations that reports are made from.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SiteTable.h"

#include "llvm/ADT/Twine.h"
#include "llvm/ADT/bit.h"

using namespace llvm;

namespace cudasan {
namespace {

template <class T>
void append(std::string &Bytes, const T *Data, size_t Count) {
  Bytes.append(reinterpret_cast<const char *>(Data), Count * sizeof(T));
}

} // namespace

SiteTable::Chain SiteTable::prepend(abi::Field Kind, const Twine &Text,
                                    Chain Rest) {
  const std::string Field = (Twine(static_cast<char>(Kind)) + Text).str();
  const auto [String, IsNewString] =
      StringOffsets.try_emplace(Field, Strings.size());
  if (IsNewString)
    Strings.append(Field).push_back('\0');

  const auto [Index, IsNewNode] =
      NodeIndices.try_emplace({String->second, Rest}, Nodes.size());
  if (IsNewNode)
    Nodes.push_back({String->second, Rest});
  return Index->second;
}

unsigned SiteTable::addCallSite(Chain Frames) {
  CallSites.push_back(Frames);
  return CallSites.size() - 1;
}

unsigned SiteTable::callDigitBits() const {
  return bit_width(CallSites.size());
}

std::string SiteTable::serialize() const {
  const size_t NodeBytes = Nodes.size() * sizeof(abi::TextNode);
  const abi::SiteTableHeader Header = {
      static_cast<uint32_t>(sizeof Header + NodeBytes), callDigitBits()};
  std::string Bytes;
  append(Bytes, &Header, 1);

  const size_t StringsOffset = NodeBytes + CallSites.size() * sizeof(Chain);
  for (size_t I = 0; I < Nodes.size(); ++I) {
    auto From = [&](size_t Offset) {
      return static_cast<int32_t>(Offset - I * sizeof(abi::TextNode));
    };
    const abi::TextNode Node = {
        From(StringsOffset + Nodes[I].String),
        Nodes[I].Next ? From(Nodes[I].Next * sizeof(abi::TextNode)) : 0};
    append(Bytes, &Node, 1);
  }
  append(Bytes, CallSites.data(), CallSites.size());
  return Bytes + Strings;
}

} // namespace cudasan

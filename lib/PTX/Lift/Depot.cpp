// Splits a function's one block of local memory into its variables.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Depot.h"

#include "llvm/ADT/DenseMap.h"

#include <set>

using namespace llvm;

namespace cudasan::ptx {
namespace {

bool isFramePointer(const Operand &Op) {
  return Op.Is == Operand::Kind::Name &&
         (Op.Name == "%SP" || Op.Name == "%SPL");
}

bool mentionsDepot(const Operand &Op, const Variable &Depot) {
  return isFramePointer(Op) || Op.Name == Depot.Name ||
         any_of(Op.Parts, [&](const Operand &Part) {
           return mentionsDepot(Part, Depot);
         });
}

/// The back end may fold a member's offset into its variable's. That shows
/// when one part is accessed, at a constant offset, through another's address.
bool accessesStayInParts(ArrayRef<Statement> Body,
                         const std::set<uint64_t> &Bounds) {
  DenseMap<StringRef, uint64_t> StartOf;
  for (const Statement &S : Body)
    if (const std::optional<uint64_t> Start = depotOffsetIn(S))
      StartOf[S.Operands[0].Name] = *Start;
  for (const Statement &S : Body)
    for (const Operand &Op : S.Operands) {
      if (Op.Is != Operand::Kind::Address ||
          Op.Parts[0].Is != Operand::Kind::Sum)
        continue;
      const std::vector<Operand> &Terms = Op.Parts[0].Parts;
      const auto Start = StartOf.find(Terms[0].Name);
      if (Start != StartOf.end() &&
          Terms[1].Value >=
              *Bounds.upper_bound(Start->second) - Start->second &&
          Start->second + Terms[1].Value < *Bounds.rbegin())
        return false;
    }
  return true;
}

} // namespace

std::optional<uint64_t> depotOffsetIn(const Statement &S) {
  if (S.Is == Statement::Kind::Instruction && S.Name == "add" &&
      S.Operands.size() == 3 && isFramePointer(S.Operands[1]) &&
      S.Operands[2].Is == Operand::Kind::Integer)
    return S.Operands[2].Value;
  return std::nullopt;
}

std::vector<uint64_t> startsInDepot(const Variable &Depot,
                                    ArrayRef<Statement> Body) {
  if (Depot.Space != "local" || !Depot.Name.starts_with("__local_depot") ||
      !Depot.size())
    return {};
  std::set<uint64_t> Bounds = {0, Depot.size()};
  for (const Statement &S : Body) {
    if (const std::optional<uint64_t> Start = depotOffsetIn(S)) {
      if (*Start >= Depot.size())
        return {};
      Bounds.insert(*Start);
    } else if (!S.Operands.empty() && !isFramePointer(S.Operands[0]) &&
               any_of(S.Operands, [&](const Operand &Op) {
                 return mentionsDepot(Op, Depot);
               })) {
      return {};
    }
  }
  if (!accessesStayInParts(Body, Bounds))
    return {};
  return {Bounds.begin(), std::prev(Bounds.end())};
}

} // namespace cudasan::ptx

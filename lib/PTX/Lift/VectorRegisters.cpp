// Replaces the vector registers that GCC's PTX has with their elements.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "VectorRegisters.h"

#include "PTX/Module.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace cudasan::ptx {
namespace {

/// Of a declaration or a `mov` whose modifiers are `.v2.u32`; else 0.
unsigned vectorWidthOf(const Statement &S) {
  return S.Modifiers.size() != 2 || S.Count ? 0
         : S.Modifiers.front() == "v2"      ? 2
         : S.Modifiers.front() == "v4"      ? 4
                                            : 0;
}

/// Unless an element is copied from another place in the same register.
bool movesElementwise(const Statement &S, unsigned Width) {
  if (S.Name != "mov" || S.Operands.size() != 2 ||
      any_of(S.Operands, [&](const Operand &Op) {
        return Op.Is != Operand::Kind::Vector || Op.Parts.size() != Width;
      }))
    return false;
  return none_of(S.Operands[0].Parts, [&](const Operand &To) {
    return any_of(S.Operands[1].Parts,
                  [&](const Operand &From) { return From.Name == To.Name; });
  });
}

} // namespace

std::vector<Statement> withoutVectorRegisters(std::vector<Statement> Body) {
  StringMap<Operand> Elements;
  std::vector<Statement> Result;
  for (Statement &S : Body) {
    const unsigned Width = vectorWidthOf(S);
    const bool Declares = S.Is == Statement::Kind::Register;
    for (Operand &Op : S.Operands)
      if (Op.Is == Operand::Kind::Name && Elements.contains(Op.Name))
        Op = Elements[Op.Name];
    if (!Width || !(Declares || movesElementwise(S, Width))) {
      Result.push_back(std::move(S));
      continue;
    }
    S.Modifiers.erase(S.Modifiers.begin());
    Operand Whole = {Operand::Kind::Vector, 0, {}, false, {}};
    for (const unsigned Index : seq(Width)) {
      Statement &Part = Result.emplace_back(S);
      for (Operand &Op : Part.Operands)
        Op = Operand(Op.Parts[Index]);
      if (!Declares)
        continue;
      Part.Name = keepName(S.Name + "." + Twine("xyzw"[Index]));
      Whole.Parts.push_back({Operand::Kind::Name, 0, Part.Name, false, {}});
    }
    if (Declares)
      Elements[S.Name] = Whole;
  }
  return Result;
}

} // namespace cudasan::ptx

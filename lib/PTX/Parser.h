// Parses the statements of inline PTX, or of a function in a PTX module.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_PARSER_H
#define CUDASAN_PTX_PARSER_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <vector>

namespace llvm {
class CallBase;
class IntegerType;
class Value;
} // namespace llvm

/// Every name and modifier points into the text that was parsed.
namespace cudasan::ptx {

enum class Syntax : uint8_t {
  /// As LLVM holds it: `$0`, `${0:r}`, `${:uid}` within a name, `$$`.
  Inline,
  /// As ptxas reads it, where `$` is one more letter.
  Module,
};

struct Operand {
  enum class Kind : uint8_t {
    Argument, ///< `$2`. Value numbers it, outputs first, as constraints do.
              ///< Name has the selector of `$2.b0`.
    Name,     ///< A register, `%tid.x`, `WARP_SZ`, a label or a variable.
    Integer,  ///< Value. Constant expressions are folded.
    Float32,  ///< `0f3F800000`. Value has the bits.
    Float64,  ///< `0d...` or a decimal with a point. Value has the bits.
    Sink,     ///< `_`.
    Vector,   ///< `{a, b}` or `(a, b)`. Parts has the elements.
    Pair,     ///< `d|p`. Parts has the two.
    Address,  ///< `[a+4]`. Parts[0] is an Argument, Name, Integer or Sum;
              ///< `[map, {x, y}]` has further Parts.
    Sum,      ///< `a+4`, `$1+$2*4` and the like: Parts[0] Name Parts[1], where
              ///< Name is the operator. Arguments may stand for constants.
  };
  Kind Is = Kind::Sink;
  uint64_t Value = 0;
  llvm::StringRef Name;
  /// `!p`.
  bool Negated = false;
  std::vector<Operand> Parts;
};

struct Statement {
  enum class Kind : uint8_t {
    Instruction,
    /// `.reg .b32 a, b<4>;` gives one for each of a and b. Name is the
    /// register's, Modifiers has "b32", and Count is 4 for b0 to b3, else 0.
    Register,
    Label,
    OpenScope,
    CloseScope,
    /// Any other, such as `.pragma` or `.shared`. Name is without the dot.
    Directive,
  };
  Kind Is = Kind::Instruction;
  /// Of `ld.shared::cta.v2.u32`: "ld", and "shared::cta", "v2", "u32".
  llvm::StringRef Name;
  llvm::SmallVector<llvm::StringRef, 4> Modifiers;
  unsigned Count = 0;
  /// All of a directive, from its dot up to its end.
  llvm::StringRef Text;
  /// `@p` or `@!p`.
  std::optional<Operand> Guard;
  std::vector<Operand> Operands;

  bool has(llvm::StringRef Modifier) const;
};

/// An error quotes the place that is not understood.
llvm::Expected<std::vector<Statement>> parse(llvm::StringRef Text,
                                             Syntax Form = Syntax::Inline);

/// What \p Op stands for in \p Call, whose text it was parsed from: an input,
/// or a constant of type \p Wanted. Null for anything else, or another type.
llvm::Value *valueOf(const Operand &Op, llvm::CallBase &Call,
                     llvm::IntegerType *Wanted);

/// The width of a type such as "u32", "f16x2" or "pred"; 0 for other modifiers.
unsigned bitsOfType(llvm::StringRef Modifier);

} // namespace cudasan::ptx

#endif

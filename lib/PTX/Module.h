// Parses the declarations of a PTX module, and leaves its functions' bodies as
// text.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_MODULE_H
#define CUDASAN_PTX_MODULE_H

#include "Parser.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Alignment.h"

#include <map>

namespace cudasan::ptx {

enum class Linkage : uint8_t { Private, Visible, Extern };

struct Variable {
  llvm::StringRef Name;
  /// "global", "const", "shared", "local", "param" or "reg".
  llvm::StringRef Space;
  /// Such as "u32". Empty for a texture, a surface or a sampler.
  llvm::StringRef Type;
  Linkage Link = Linkage::Private;
  /// Of all its dimensions and vector lanes together. 0 for `name[]`.
  uint64_t Elements = 1;
  bool IsArray = false;
  /// A parameter with `.ptr`.
  bool IsPointer = false;
  /// With `.ptr .global`.
  bool IsGlobalPointer = false;
  llvm::Align Alignment;
  /// What follows `=`, or nothing.
  llvm::StringRef Initializer;

  uint64_t size() const { return Elements * (bitsOfType(Type) / 8); }
};

struct Signature {
  std::optional<Variable> Result;
  std::vector<Variable> Parameters;
};

/// A kernel or a device function.
struct Routine : Signature {
  llvm::StringRef Name;
  Linkage Link = Linkage::Private;
  bool IsKernel = false;
  /// `.maxntid 128, 1` is "maxntid" with 128 and 1.
  std::vector<std::pair<llvm::StringRef, llvm::SmallVector<unsigned, 3>>>
      Directives;
  /// What stands between its braces. None for a declaration.
  std::optional<llvm::StringRef> Body;
};

/// One PTX module. It points into the text that it was parsed from.
struct Unit {
  static llvm::Expected<Unit> parse(llvm::StringRef Text);

  /// Such as "sm_90a".
  llvm::StringRef Target;
  /// It was built with -G.
  bool IsDebuggable = false;
  std::vector<Variable> Variables;
  std::vector<Routine> Functions;
  /// By the number that `.loc` gives.
  std::map<unsigned, std::string> Files;
  /// The names of inlined functions, by their labels in `.debug_str`.
  llvm::StringMap<std::string> Strings;
};

/// For a name that the text only implies, which then lasts as long as the
/// others.
llvm::StringRef keepName(const llvm::Twine &Name);

/// \p Text is a directive such as `.local .align 4 .b8 a[16], b[16]`.
llvm::Expected<std::vector<Variable>> parseVariables(llvm::StringRef Text);

/// A number, or a symbol's address with an offset.
struct InitialValue {
  Operand Number;
  llvm::StringRef Symbol;
};
/// The elements of Variable::Initializer, with its braces flattened.
llvm::Expected<std::vector<InitialValue>>
parseInitializer(llvm::StringRef Text);

} // namespace cudasan::ptx

#endif

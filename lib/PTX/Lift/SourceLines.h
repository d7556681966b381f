// Turns `.loc` directives into debug locations, from which reports get their
// frames.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_PTX_LIFT_SOURCELINES_H
#define CUDASAN_PTX_LIFT_SOURCELINES_H

#include "PTX/Module.h"
#include "llvm/IR/DIBuilder.h"

namespace cudasan::ptx {

class SourceLines {
public:
  explicit SourceLines(llvm::Module &M) : M(M), Builder(M) {}

  /// Starts on \p F, whose statements are \p Body. If they have no lines, it
  /// gets no debug information.
  void enter(const Unit &In, llvm::Function &F, llvm::ArrayRef<Statement> Body);
  /// \p Text is `.loc FILE LINE COLUMN`, perhaps followed by
  /// `, function_name LABEL, inlined_at FILE LINE COLUMN`.
  llvm::DILocation *read(llvm::StringRef Text);
  /// For the instructions before the first `.loc`. Null without lines.
  llvm::DILocation *start() const { return Start; }
  void finish() { Builder.finalize(); }

private:
  using Position = std::array<unsigned, 3>;

  llvm::DIFile *file(unsigned Number);
  llvm::DISubprogram *subprogram(llvm::StringRef Name, llvm::DIFile *In);
  llvm::DILocation *locate(Position At, llvm::DISubprogram *In,
                           llvm::DILocation *Caller);

  llvm::Module &M;
  llvm::DIBuilder Builder;
  bool HasUnit = false;
  const Unit *Source = nullptr;
  llvm::DISubprogram *Outermost = nullptr;
  llvm::DILocation *Start = nullptr;
  llvm::StringMap<llvm::DISubprogram *> Inlined;
  /// `inlined_at` means the latest `.loc` at that position.
  std::map<Position, llvm::DILocation *> Latest;
};

} // namespace cudasan::ptx

#endif

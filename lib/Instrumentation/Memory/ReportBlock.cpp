// The one block of a function that reports a bad access and never returns.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ReportBlock.h"

#include "Instrumentation/Core/ModuleState.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace cudasan {

BasicBlock *ReportBlock::entryFor(const Fault &Bad) {
  if (!Block)
    create();
  BasicBlock *Entry =
      BasicBlock::Create(F.getContext(), "cudasan.bad", &F, Block);
  IRBuilder<>(Entry).CreateBr(Block);
  const std::array Values = {Bad.Site,
                             Bad.Position,
                             Bad.Size,
                             Bad.Object.Begin,
                             Bad.Object.End,
                             Bad.Object.Root,
                             Bad.ForReport.Subject,
                             Bad.ForReport.Name};
  for (const auto &[Part, Value] : zip_equal(Parts, Values))
    Part->addIncoming(Value, Entry);
  return Entry;
}

void ReportBlock::create() {
  Block = BasicBlock::Create(F.getContext(), "cudasan.report", &F);
  IRBuilder<> Builder(Block);
  if (DISubprogram *Scope = F.getSubprogram())
    Builder.SetCurrentDebugLocation(
        DILocation::get(F.getContext(), 0, 0, Scope));
  Parts[0] = Builder.CreatePHI(Builder.getInt32Ty(), 0, "site");
  for (PHINode *&Part : drop_begin(Parts))
    Part = Builder.CreatePHI(Builder.getInt64Ty(), 0);
  runtime::emitReport(Builder, Path,
                      {Parts[0],
                       Parts[1],
                       Parts[2],
                       {Parts[3], Parts[4], Parts[5]},
                       {Parts[6], Parts[7]}});
  if (Opts.RunsOnCpu) {
    Builder.CreateUnreachable();
    return;
  }
  // ptxas takes any call to return, and needs the exit. LLVM must not see one,
  // or it would sink the arithmetic before each check to after the last.
  Builder.CreateCall(
      InlineAsm::get(FunctionType::get(Builder.getVoidTy(), false), "exit;", "",
                     /*hasSideEffects=*/true));
  Builder.CreateBr(&Passed);
}

} // namespace cudasan

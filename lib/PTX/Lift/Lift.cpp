// Lifts PTX modules to LLVM IR, which the sanitizer's passes can then take.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Lift.h"

#include "Addresses.h"
#include "Body.h"
#include "DeadLanes.h"
#include "SourceLines.h"
#include "Symbols.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

namespace cudasan::ptx {

Expected<Lifted> lift(ArrayRef<Unit> Linked, const LiftOptions &Opts,
                      LLVMContext &Context) {
  auto M = std::make_unique<Module>("lifted", Context);
  M->setTargetTriple(Triple("nvptx64-nvidia-cuda"));
  M->setDataLayout(M->getTargetTriple().computeDataLayout());

  Symbols Known(Linked, Opts, *M);
  Known.requestKernels();
  SourceLines Lines(*M);
  while (const std::optional<Symbols::Definition> Next = Known.nextToLift())
    liftBody(*Next, Known, Lines);
  Lines.finish();
  if (Error Failure = Known.takeError())
    return Failure;
  // Malformed PTX may still have come this far.
  std::string Complaint;
  raw_string_ostream Out(Complaint);
  if (verifyModule(*M, &Out))
    return createStringError("its PTX is not valid: " +
                             StringRef(Complaint).split('\n').first);
  recoverPointers(*M);
  for_each(*M, dropDeadLanes);
  assert(!verifyModule(*M, &errs()));
  return Lifted{std::move(M), Known.hasOwnFunctionAddresses()};
}

} // namespace cudasan::ptx

// cudasan-lower-cuf: turns flang's HLFIR into bitcode for host and device.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Fortran/Pipelines.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/InitLLVM.h"

using namespace llvm;

static Error write(const Module &M, StringRef Path) {
  if (verifyModule(M, &errs()))
    return createStringError("internal error: the lowered code is malformed");
  return writeToOutput(Path, [&](raw_ostream &Out) {
    WriteBitcodeToFile(M, Out);
    return Error::success();
  });
}

int main(int Argc, char **Argv) {
  const InitLLVM Started(Argc, Argv);
  cl::opt<std::string> Input(cl::Positional, cl::Required, cl::desc("HLFIR")),
      Source("source", cl::Required, cl::desc("The Fortran file")),
      Library("device-library", cl::Required, cl::desc("device.bc")),
      Host("host-output", cl::Required), Device("device-output", cl::Required);
  cl::opt<unsigned> Level("host-level", cl::desc("As in -O2"));
  cl::opt<bool> Debug("full-debug-info"), Cpu("cpu-device"),
      Subscripts("check-subscripts"), NoUnderscores("no-underscores"),
      OpenMP("uses-openmp");
  // Such as --mlir-print-ir-after-all.
  mlir::registerPassManagerCLOptions();
  cl::ParseCommandLineOptions(Argc, Argv, "A step of cudasan-flang\n");

  LLVMContext Context;
  const auto Sides = cudasan::fortran::lower(
      {Input, Source, Library, std::min(Level.getValue(), 3U), Debug, Cpu,
       Subscripts, !NoUnderscores, OpenMP},
      Context);
  if (!Sides)
    return 1;
  const ExitOnError Check("cudasan-flang: ");
  Check(write(*Sides->Host, Host));
  Check(write(*Sides->Device, Device));
  return 0;
}

// The pass's command-line options, for the plugin and for cudasan-instrument.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Options.h"

#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace cudasan {
namespace {

cl::opt<bool> Checks(
    "cudasan-checks", cl::init(true),
    cl::desc("Do more than make device code mean what it does for nvcc"));
cl::list<std::string> Included("cudasan-kernel",
                               cl::desc("Check only the kernels that match"));
cl::list<std::string> Excluded("cudasan-kernel-exclude",
                               cl::desc("Do not check the kernels that match"));
cl::list<std::string> IgnoreLists("cudasan-ignorelist",
                                  cl::desc("File of functions not to check"));
cl::opt<bool> Relocatable("cudasan-rdc",
                          cl::desc("Device code is linked across files"));
cl::opt<bool> RunsOnCpu("cudasan-cpu",
                        cl::desc("Kernels run on the CPU device"));
cl::opt<bool> Recover("cudasan-recover", cl::desc("Go on after a bad access"));
cl::opt<bool> Subscripts("cudasan-subscripts", cl::init(true),
                         cl::desc("Check each subscript of an array"));
cl::opt<bool> Memory("cudasan-memory", cl::init(true),
                     cl::desc("Check bounds, lifetime and alignment"));
cl::opt<bool> Races("cudasan-race", cl::desc("Check for races"));
cl::opt<bool> GlobalRaces("cudasan-global-races", cl::init(true),
                          cl::desc("In global memory as well as in shared"));
cl::opt<bool> Init("cudasan-init", cl::desc("Check for uninitialised values"));
cl::opt<bool> Sync("cudasan-sync", cl::desc("Check barriers and warp masks"));
cl::opt<bool> RequireRuntime(
    "cudasan-require-runtime",
    cl::desc("Make host objects fail to link without the host runtime"));
cl::opt<std::string>
    Ptxas("cudasan-ptxas", cl::init(CUDASAN_DEFAULT_PTXAS),
          cl::desc("The ptxas that counts the plain build's registers"));
cl::list<std::string> PtxasArguments("cudasan-ptxas-arg",
                                     cl::desc("An argument for that ptxas"));

} // namespace

Expected<Options> readOptions() {
  Options Opts;
  if (Error Failure =
          KernelFilter::parse(Included, Excluded).moveInto(Opts.Kernels))
    return Failure;
  if (Error Failure = IgnoreList::load(IgnoreLists).moveInto(Opts.Ignored))
    return Failure;
  Opts.Ptxas = {Ptxas, PtxasArguments};
  if (Relocatable && !RunsOnCpu)
    Opts.Ptxas.Arguments.emplace_back("-c");
  Opts.RelocatableDeviceCode = Relocatable;
  Opts.RequireHostRuntime = RequireRuntime;
  Opts.RunsOnCpu = RunsOnCpu;
  Opts.Recover = Recover;
  Opts.ChecksSubscripts = Subscripts;
  Opts.ChecksMemory = Memory;
  Opts.ChecksRaces = Races;
  Opts.ChecksGlobalRaces = GlobalRaces;
  Opts.ChecksInit = Init;
  Opts.ChecksSync = Sync;
  return Opts;
}

bool wantsChecks() { return Checks; }
bool runsOnCpu() { return RunsOnCpu; }
bool isRelocatable() { return Relocatable; }

} // namespace cudasan

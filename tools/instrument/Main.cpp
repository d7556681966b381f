// cudasan-instrument: gives one kernel of an image its checks, from its PTX.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The host runtime starts it at a kernel's first launch, since LLVM must stay
// out of users' processes. cudasan/ABI/Launcher.h describes the answer.

#include "Answer.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/TargetSelect.h"

#include <unistd.h>

using namespace llvm;
using namespace cudasan;

namespace {

cl::OptionCategory Own("cudasan-instrument");
cl::opt<std::string> Input(cl::Positional, cl::init("-"), cl::cat(Own),
                           cl::desc("<fat binary, cubin or PTX>"));
cl::opt<std::string>
    Kernel("kernel", cl::cat(Own),
           cl::desc("The kernel's symbol. Without it, the whole module is "
                    "compiled with no checks, for the CPU device to load"));
cl::opt<unsigned> Device("device", cl::init(90), cl::cat(Own),
                         cl::desc("Its architecture"));
cl::opt<unsigned> Virtual(
    "virtual", cl::cat(Own),
    cl::desc("The XX of the compute_XX that the kernel was compiled from"));
cl::opt<unsigned> Registers("registers", cl::init(32), cl::cat(Own),
                            cl::desc("How many the original kernel has"));
cl::opt<unsigned> CudaVersion("cuda-version", cl::init(13000), cl::cat(Own),
                              cl::desc("What the driver supports"));
cl::opt<std::string> Clang("clang", cl::cat(Own),
                           cl::desc("Compiles code for the CPU device"));
cl::opt<std::string>
    CacheEntry("cache-entry", cl::cat(Own),
               cl::desc("A file in which to keep the answer too"));
cl::opt<Output> Emit(
    "emit", cl::cat(Own), cl::init(Output::Code),
    cl::desc("What the answer's code is"),
    cl::values(clEnumValN(Output::Code, "code", "What the device loads"),
               clEnumValN(Output::FoundPTX, "found", "The PTX that was found"),
               clEnumValN(Output::LiftedIR, "lifted", "The IR before any pass"),
               clEnumValN(Output::CheckedIR, "checked",
                          "The IR after all passes")));

/// Many ranks may ask at once. One does the work, and the others wait for its
/// file. The lock goes with the process that holds it, however that ends.
/// Without one, as on some network file systems, each does the work.
std::optional<std::string> awaitOthers() {
  int Lock = -1;
  if (!sys::fs::openFileForWrite(CacheEntry + ".lock", Lock,
                                 sys::fs::CD_OpenAlways))
    std::ignore = sys::fs::lockFile(Lock);
  const auto Kept = MemoryBuffer::getFile(CacheEntry);
  return Kept ? std::optional((*Kept)->getBuffer().str()) : std::nullopt;
}

/// A cache that cannot be written only costs time.
void keep(StringRef Text) {
  consumeError(writeToOutput(CacheEntry, [&](raw_ostream &Out) {
    Out << Text;
    return Error::success();
  }));
  std::ignore = sys::fs::remove(CacheEntry + ".lock");
}

} // namespace

int main(int Argc, char **Argv) {
  const InitLLVM Started(Argc, Argv);
  setBugReportMsg("");
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  cl::ParseCommandLineOptions(Argc, Argv);
  install_fatal_error_handler([](void *, const char *Why, bool) {
    outs() << refusal(Twine("LLVM cannot compile it: ") + Why);
    outs().flush();
    _exit(0);
  });

  std::optional<std::string> Text =
      CacheEntry.empty() ? std::nullopt : awaitOthers();
  if (!Text) {
    const ExitOnError Check("cudasan-instrument: error: ");
    const auto Image =
        Check(errorOrToExpected(MemoryBuffer::getFileOrSTDIN(Input)));
    Text = Check(answer(
        Image->getBuffer(),
        {Kernel, {Device, Virtual}, Registers, CudaVersion, Clang, Emit}));
    if (!CacheEntry.empty())
      keep(*Text);
  }
  outs() << *Text;
}

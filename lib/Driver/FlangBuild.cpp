// Runs the steps of a command of cudasan-flang.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A CUDA Fortran file goes through flang's front end, then cudasan-lower-cuf,
// and then Clang. Clang compiles carrier.cu with the two halves'
// bitcode linked in, and so checks, assembles and embeds them as it does C++.

#include "FlangBuild.h"

#include "ModuleFiles.h"
#include "Rewrite.h"
#include "Steps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudasan {
namespace {

template <class... Parts> Words joined(const Parts &...Each) {
  Words All;
  (append_range(All, Each), ...);
  return All;
}

class Build {
public:
  Build(const FlangCommand &Command, std::string Clang, std::string Flang,
        std::string Scratch, const Installation &Self, vfs::FileSystem &Files)
      : Command(Command), Clang(std::move(Clang)), Flang(std::move(Flang)),
        Scratch(std::move(Scratch)), Self(Self), Files(Files) {}

  Error runAll() {
    using Goal = FlangCommand::Goal;
    // As for `--version`.
    if (!Command.HasInputs)
      return runStep(joined(Words{Flang}, Command.ForLink));
    if (Command.Makes != Goal::Program && Command.Sources.empty())
      return createStringError("no input is a Fortran source file");
    if (Error E =
            toolkitFor(CommandLine(Command.Sanitize.ForClang), Self, Files)
                .moveInto(Cuda))
      return E;
    // In their order, since each may use the modules of those before it.
    Words Inputs = Command.ForLink;
    for (const FlangCommand::Source &Each : Command.Sources) {
      std::string &Output = Inputs[Each.Position];
      if (Command.Makes == Goal::Program)
        Output = Scratch + "/" + std::to_string(Each.Position) + ".o";
      else if (Command.Output.empty() && Command.Makes == Goal::Objects)
        Output = (sys::path::stem(Each.Path) + ".o").str();
      else
        Output = Command.Output.empty() ? "-" : Command.Output;
      if (Error E = compile(Each, Output))
        return E;
    }
    return Command.Makes == Goal::Program ? link(Inputs) : Error::success();
  }

private:
  Words flang() const {
    return joined(Words{Flang, "-Qunused-arguments", "-gline-tables-only"},
                  Command.ForCompile,
                  Words{"-I" + Self.fortranDir() + "/modules"});
  }

  Error compile(const FlangCommand::Source &Source, const std::string &Output) {
    if (!Source.IsCuda)
      return runStep(joined(flang(), Words{"-c", Source.Path, "-o", Output}));
    if (Command.Makes == FlangCommand::Goal::FrontEndOnly)
      return runFrontEnd(Source.Path, Output);
    const std::string Hlfir = Scratch + "/file.mlir",
                      Host = Scratch + "/host.bc",
                      Device = Scratch + "/device.bc";
    if (Error E = runFrontEnd(Source.Path, Hlfir))
      return E;
    if (Error E = runStep(
            joined(Words{Self.fortranDir() + "/cudasan-lower-cuf", Hlfir,
                         "-source=" + Source.Path,
                         "-device-library=" + Self.fortranDir() + "/device.bc",
                         "-host-output=" + Host, "-device-output=" + Device},
                   Command.ForLowering)))
      return E;

    // -Xarch cannot wrap -Xclang, but what -Wp holds reaches the same place.
    SanitizerArgs Sanitize = Command.Sanitize;
    append_values(Sanitize.ForClang, "-c", Self.fortranDir() + "/carrier.cu",
                  "-o", Output, "--no-offload-inc", "-fgpu-rdc",
                  "--offload-new-driver", "-fPIC", "-Wno-override-module",
                  "-O" + std::to_string(Command.OptimizationLevel),
                  "-Xarch_host", "-Wp,-mlink-bitcode-file," + Host,
                  "-Xarch_device", "-O3", "-Xarch_device",
                  "-Wp,-mlink-bitcode-file," + Device +
                      ",-mlink-builtin-bitcode," + Cuda.Root +
                      "/nvvm/libdevice/libdevice.10.bc");
    Expected<Words> Arguments = completeCommand(Sanitize, Self, Files);
    return Arguments ? runStep(joined(Words{Clang}, *Arguments))
                     : Arguments.takeError();
  }

  /// flang's driver can neither ask for CUDA Fortran nor stop at HLFIR, so it
  /// only translates the options for the front end.
  Error runFrontEnd(const std::string &Source, const std::string &Output) {
    const std::string Listing = Scratch + "/command.txt";
    sys::fs::remove(Listing);
    const Words Driver = joined(
        flang(), Words{"-fsyntax-only", "-D_CUDA=1", "-x", "f95", Source});
    if (Error E = runStep(joined(Driver, Words{"-###"}), Listing)) {
      consumeError(std::move(E));
      return runStep(Driver);
    }
    const auto Printed = MemoryBuffer::getFile(Listing);
    if (!Printed)
      return createFileError(Listing, Printed.getError());
    BumpPtrAllocator Allocator;
    StringSaver Saver(Allocator);
    SmallVector<const char *> Given;
    cl::TokenizeGNUCommandLine(
        (*Printed)->getBuffer().rtrim().rsplit('\n').second, Saver, Given);
    // It ends in `-x f95 SOURCE`.
    Words FrontEnd(Given.begin(), Given.end());
    if (FrontEnd.size() < 3 || FrontEnd.back() != Source)
      return createStringError("flang gave no command for '" + Source + "'");
    FrontEnd.end()[-2] = "cuda";
    if (Command.Makes != FlangCommand::Goal::FrontEndOnly) {
      replace(FrontEnd, std::string("-fsyntax-only"),
              std::string("-emit-hlfir"));
      append_values(FrontEnd, "-mmlir", "--mlir-print-debuginfo");
    }
    append_values(FrontEnd, "-o", Output);
    return runWithModules(FrontEnd);
  }

  /// Module files go through a directory of ours, to be mended.
  Error runWithModules(Words FrontEnd) {
    const std::string Written = Scratch + "/modules";
    (void)sys::fs::remove_directories(Written);
    std::string Wanted = ".";
    if (const auto Option = find(FrontEnd, "-module-dir");
        Option != FrontEnd.end()) {
      Wanted = Option[1];
      FrontEnd.erase(Option, Option + 2);
    }
    for (const std::string &Directory : {Written, Wanted})
      if (const std::error_code Failure =
              sys::fs::create_directories(Directory))
        return createFileError(Directory, Failure);
    append_values(FrontEnd, "-module-dir", Written, "-I" + Wanted);
    if (Error E = runStep(FrontEnd))
      return E;
    return deliverModuleFiles(Written, Wanted);
  }

  /// The stand-in for ld adds the runtime and links the device code.
  Error link(const Words &Inputs) {
    Words Link =
        joined(Words{Flang, "-Qunused-arguments",
                     "-B" + Self.standInToolkit(Command.Sanitize.Device) + "/"},
               Inputs,
               Words{Self.fortranDir() + "/libcudafor.a", "-Xlinker",
                     "--cuda-path=" + Cuda.Root});
    if (Command.Sanitize.Checkers.empty())
      Link.emplace_back("-Wl,--no-sanitize");
    if (!Command.Output.empty())
      append_values(Link, "-o", Command.Output);
    return runStep(Link);
  }

  const FlangCommand &Command;
  const std::string Clang, Flang, Scratch;
  const Installation &Self;
  vfs::FileSystem &Files;
  Toolkit Cuda;
};

} // namespace

Error buildWithFlang(const FlangCommand &Command, const std::string &Clang,
                     const Installation &Self, vfs::FileSystem &Files) {
  SmallString<128> Flang;
  if (const std::error_code Failure = sys::fs::real_path(Clang, Flang))
    return createFileError(Clang, Failure);
  sys::path::remove_filename(Flang);
  sys::path::append(Flang, "flang");
  if (!Files.exists(Self.fortranDir() + "/cudasan-lower-cuf"))
    return createStringError("this cudasan was built without CUDA Fortran; run "
                             "`tools/setup --fortran` in its source tree");
  if (!Files.exists(Flang))
    return createStringError("'" + Flang + "' is missing; install flang-22");
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  return Build(Command, Clang, Flang.c_str(), Scratch->path(), Self, Files)
      .runAll();
}

} // namespace cudasan

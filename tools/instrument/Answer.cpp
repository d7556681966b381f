// Takes a kernel from its image to its checked code, or says why it cannot.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Answer.h"

#include "Compile.h"
#include "Imports.h"
#include "PTX/Lift/Lift.h"
#include "Plugin/Options.h"
#include "cudasan/ABI/Launcher.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cudasan {
namespace {

std::string withCode(StringRef Code, StringRef Lines = "") {
  return formatv("{0} {1}\n{2}\n{3}", abi::answer::Checked, Code.size(), Lines,
                 Code);
}

std::string asText(const Module &M) {
  std::string Text;
  raw_string_ostream(Text) << M;
  return Text;
}

std::string withoutCode(StringRef Verdict, const Twine &Why,
                        StringRef Lines = "") {
  std::string Line = (Verdict + " " + Why).str();
  std::replace_if(Line.begin(), Line.end(), std::not_fn(isPrint), ' ');
  return (Line + "\n" + Lines + "\n").str();
}

/// A kernel that runs as it was may free the blocks of one that is checked.
bool usesHeap(ArrayRef<ptx::Unit> Linked) {
  return any_of(Linked, [](const ptx::Unit &In) {
    return any_of(In.Functions, [](const ptx::Routine &F) {
      return !F.Body && F.Name == "free";
    });
  });
}

/// In GCC's code for OpenMP, a whole warp stands for one thread: its lanes
/// repeat each load and store, and rely on staying in step.
bool hasUniformWarps(ArrayRef<ptx::Unit> Linked) {
  return any_of(Linked, [](const ptx::Unit &In) {
    return any_of(In.Variables, [](const ptx::Variable &V) {
      return V.Name == "__nvptx_uni";
    });
  });
}

/// Only lifted kernels understand each other's pointers to functions. So all
/// that have such pointers run lifted, or else none does.
Error checkOtherKernels(ArrayRef<ptx::Unit> Linked, const Options &Opts) {
  for (const ptx::Unit &In : Linked)
    for (const ptx::Routine &F : In.Functions) {
      if (!F.IsKernel || !F.Body)
        continue;
      LLVMContext Context;
      const auto Other =
          expectedToOptional(ptx::lift(Linked, {F.Name}, Context));
      if (!Other ||
          (Other->HasOwnFunctionAddresses && !Opts.Kernels.checks(F.Name)))
        return createStringError("it may share pointers to functions with " +
                                 demangle(F.Name) + ", which runs unchecked");
    }
  return Error::success();
}

Expected<std::string> answerFor(ArrayRef<ptx::Unit> Linked,
                                const Request &Asked, Options Opts) {
  const std::string Heap =
      usesHeap(Linked) ? formatv("{0}\n", abi::answer::Heap).str() : "";
  auto Refuse = [&](Error Why) {
    return withoutCode(abi::answer::Refused, toString(std::move(Why)), Heap);
  };
  const bool IsWhole = Asked.Kernel.empty();
  if (!IsWhole && !Opts.Kernels.checks(Asked.Kernel))
    return withoutCode(abi::answer::Excluded, "", Heap);

  if (hasUniformWarps(Linked))
    return Refuse(createStringError(
        "GCC built it for OpenMP, whose lanes have to stay in step"));

  LLVMContext Context;
  Expected<ptx::Lifted> Lifted =
      ptx::lift(Linked, {Asked.Kernel, Opts.ChecksInit}, Context);
  if (!Lifted)
    return Refuse(Lifted.takeError());
  if (!IsWhole && Lifted->HasOwnFunctionAddresses)
    if (Error Failure = checkOtherKernels(Linked, Opts))
      return Refuse(std::move(Failure));
  Module &M = *Lifted->Code;
  if (Asked.Wanted == Output::LiftedIR)
    return withCode(asText(M));

  Compiler Passes(M, Linked, Asked);
  if (Error Failure = Passes.optimize(IsWhole ? std::nullopt
                                              : std::optional(std::move(Opts))))
    return Refuse(std::move(Failure));
  const std::string Imports = bindImports(M);
  if (Asked.Wanted == Output::CheckedIR)
    return withCode(asText(M), Imports);
  Expected<std::string> Code =
      runsOnCpu() ? Passes.emitLibrary() : Passes.emitPTX();
  if (Code)
    return withCode(*Code, Imports);
  return runsOnCpu() ? std::move(Code) : Refuse(Code.takeError());
}

} // namespace

std::string refusal(const Twine &Why) {
  return withoutCode(abi::answer::Refused, Why);
}

Expected<std::string> answer(StringRef Image, const Request &Asked) {
  Expected<Options> Opts = readOptions();
  if (!Opts)
    return Opts.takeError();
  Expected<std::vector<std::string>> Texts =
      findPTX(Image, Asked.Architectures);
  if (!Texts)
    return refusal(toString(Texts.takeError()));
  if (Texts->empty())
    return withoutCode(abi::answer::NoPTX,
                       formatv("build it with -lineinfo, or with "
                               "-gencode=arch=compute_{0},code=compute_{0} too",
                               Asked.Architectures.Virtual
                                   ? Asked.Architectures.Virtual
                                   : Asked.Architectures.Device));
  if (Asked.Wanted == Output::FoundPTX)
    return withCode(join(*Texts, ""));
  std::vector<ptx::Unit> Linked(Texts->size());
  for (const auto &[Text, Parsed] : zip_equal(*Texts, Linked))
    if (Error Failure = ptx::Unit::parse(Text).moveInto(Parsed))
      return refusal("its PTX is not understood: " +
                     toString(std::move(Failure)));
  return answerFor(Linked, Asked, std::move(*Opts));
}

} // namespace cudasan

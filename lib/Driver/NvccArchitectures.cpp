// The GPU architectures that a command for nvcc names.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "NvccArchitectures.h"

#include "Architectures.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace cudasan::nvcc {
namespace {

/// "90a" for "sm_90a" and for "compute_90a".
StringRef modelOf(StringRef Name) { return Name.split('_').second; }

/// 90 for "90a", and 0 for text that is no model.
unsigned numberOf(StringRef Model) {
  unsigned Number = 0;
  const bool IsModel =
      !Model.consumeInteger(10, Number) && is_contained({"", "a", "f"}, Model);
  return IsModel ? Number : 0;
}

/// Clang has no family architectures such as sm_100f, but their features are
/// among those of the 'a' form.
std::string nameForClang(StringRef Model) {
  return "sm_" + (Model.consume_back("f") ? Model + "a" : Model).str();
}

/// One piece of code that the command asks for, as it was written.
struct Request {
  std::string Code;
  /// Empty if it is that of Code.
  std::string Virtual;
};

/// The names in "[sm_80,sm_90]", and in "arch=compute_80,code=sm_80".
Words namesIn(StringRef List) {
  SmallVector<StringRef> Names;
  SplitString(List, Names, ",[]\"'\\ ");
  return {Names.begin(), Names.end()};
}

Error addGeneratedCode(const Argument &GenCode, std::vector<Request> &To) {
  Words Code;
  std::string Virtual;
  bool InCode = false;
  for (const std::string &Item : namesIn(GenCode.Value)) {
    StringRef Name = Item;
    InCode = Name.consume_front("code=") || (InCode && !Name.contains('='));
    if (InCode && !Name.empty())
      Code.push_back(Name.str());
    else if (Name.consume_front("arch="))
      Virtual = Name;
  }
  if (Code.empty())
    return createStringError("'" + join(GenCode.Spelling, " ") +
                             "' lacks code=");
  for (const std::string &Name : Code)
    To.push_back({Name, Virtual});
  return Error::success();
}

Expected<std::vector<Request>> requestsIn(ArrayRef<Argument> Command) {
  std::vector<Request> Requests;
  Words Architecture, Code;
  for (const Argument &A : Command) {
    if (!A.Known)
      continue;
    if (A.Known->Does == Action::Architecture) {
      Architecture = {A.Value};
    } else if (A.Known->Does == Action::Code) {
      append_range(Code, namesIn(A.Value));
    } else if (A.Known->Does == Action::ClangArchitecture) {
      for (const std::string &Name : namesIn(A.Value))
        Requests.push_back({Name, ""});
    } else if (A.Known->Does == Action::NoClangArchitecture) {
      const auto IsRemoved = [&](const std::string &Name) {
        return A.Value == "all" || is_contained(namesIn(A.Value), Name);
      };
      erase_if(Architecture, IsRemoved);
      erase_if(Code, IsRemoved);
      erase_if(Requests, [&](const Request &R) { return IsRemoved(R.Code); });
    } else if (A.Known->Does == Action::GenerateCode) {
      if (Error E = addGeneratedCode(A, Requests))
        return E;
    }
  }
  for (const std::string &Name : Code.empty() ? Architecture : Code)
    Requests.push_back(
        {Name, Code.empty() || Architecture.empty() ? "" : Architecture[0]});
  return Requests;
}

Error checkName(StringRef Name) {
  if (is_contained({"sm", "compute", "lto"}, Name.split('_').first) &&
      numberOf(modelOf(Name)))
    return Error::success();
  return createStringError("unknown GPU architecture '" + Name + "'");
}

class Chooser {
public:
  Chooser(const ArchitectureContext &Context, Words &Warnings)
      : Context(Context), Warnings(Warnings),
        Generations(oneOfEachGeneration(Context.Cuda)),
        Oldest(modelOf(Generations.front())) {}

  Expected<Architectures> run(std::vector<Request> Requests) {
    if (Requests.empty())
      Requests.push_back({"compute_" + Oldest.str(), ""});
    for (const Request &R : Requests)
      if (Error E = add(R))
        return E;
    if (Context.IsRelocatable && all_of(Requests, [](const Request &R) {
          return StringRef(R.Code).starts_with("compute_");
        }))
      addNewerGenerations();
    return Chosen;
  }

private:
  Error add(const Request &R) {
    if (R.Code == "all" || R.Code == "all-major" || R.Code == "native") {
      for (const StringRef Name : R.Code == "native" ? native() : Generations)
        add(modelOf(Name), modelOf(Name));
      return Error::success();
    }
    const StringRef Virtual = R.Virtual.empty() ? R.Code : R.Virtual;
    for (const StringRef Name : {StringRef(R.Code), Virtual})
      if (Error E = checkName(Name))
        return E;
    if (numberOf(modelOf(Virtual)) > numberOf(modelOf(R.Code)))
      return createStringError("'" + R.Code + "' cannot run code for '" +
                               Virtual + "'");
    add(modelOf(R.Code), modelOf(Virtual));
    return Error::success();
  }

  void add(StringRef Real, StringRef Virtual) {
    // Lists often begin with GPUs that the checks cannot run on.
    const auto AtLeastOldest = [&](StringRef Model) {
      return numberOf(Model) < numberOf(Oldest) ? Oldest : Model;
    };
    std::string &Kept = Chosen[AtLeastOldest(Real).str()];
    if (numberOf(AtLeastOldest(Virtual)) >= numberOf(Kept))
      Kept = AtLeastOldest(Virtual);
  }

  Words native() {
    if (Context.Device == DeviceKind::CPU)
      return {Generations.front()};
    if (Words Found = nativeArchitectures(); !Found.empty())
      return Found;
    Warnings.push_back("found no GPU for '-arch=native'; building for " +
                       Generations.front());
    return {Generations.front()};
  }

  /// A build with no machine code relies on PTX, which Clang drops from
  /// relocatable code. So do now what the driver would at run time.
  void addNewerGenerations() {
    for (const auto &[Real, Virtual] : Architectures(Chosen))
      for (const std::string &Name : Generations)
        if (isDigit(Real.back()) && numberOf(Real) < numberOf(modelOf(Name)))
          add(modelOf(Name), Virtual);
  }

  const ArchitectureContext &Context;
  Words &Warnings;
  const Words Generations;
  const StringRef Oldest;
  Architectures Chosen;
};

/// For the compile of one real architecture.
Words deviceArgs(StringRef Real, StringRef Virtual) {
  Words Args;
  // Clang has one architecture for both steps. -Wp reaches only the first,
  // whose PTX then names the virtual one, as cudaFuncAttributes::ptxVersion
  // must: CUB compares that with __CUDA_ARCH_LIST__.
  if (nameForClang(Virtual) != nameForClang(Real))
    Args.push_back(
        "-Wp,-target-cpu," + nameForClang(Virtual) +
        ",-mllvm,-cudasan-ptxas-arg=--gpu-name=" + nameForClang(Real));
  const std::string Number = utostr(numberOf(Virtual));
  if (!isDigit(Virtual.back()))
    Args.push_back("-D__CUDA_ARCH_FAMILY_SPECIFIC__=" + Number + "0");
  if (Virtual.ends_with("a"))
    Args.push_back("-D__CUDA_ARCH_SPECIFIC__=" + Number + "0");
  if (Virtual.ends_with("f"))
    Args.push_back("-U__CUDA_ARCH_FEAT_SM" + Number + "_ALL");
  return Args;
}

} // namespace

Expected<Architectures> architectures(ArrayRef<Argument> Command,
                                      const ArchitectureContext &Context,
                                      Words &Warnings) {
  Expected<std::vector<Request>> Requests = requestsIn(Command);
  if (!Requests)
    return Requests.takeError();
  return Chooser(Context, Warnings).run(std::move(*Requests));
}

Words architectureArgs(const Architectures &Chosen) {
  Words Args, List;
  std::set<unsigned> Numbers;
  for (const auto &[Real, Virtual] : Chosen) {
    Numbers.insert(numberOf(Virtual));
    Args.push_back("--offload-arch=" + nameForClang(Real));
    for (const std::string &Arg : deviceArgs(Real, Virtual))
      append_values(Args, "-Xarch_" + nameForClang(Real), Arg);
  }
  for (const unsigned Number : Numbers)
    List.push_back(utostr(Number) + "0");
  // Clang's own list has the real architectures.
  append_values(Args, "-U__CUDA_ARCH_LIST__",
                "-D__CUDA_ARCH_LIST__=" + join(List, ","));
  return Args;
}

} // namespace cudasan::nvcc

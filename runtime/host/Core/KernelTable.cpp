// Reads what the pass has said of a module and its kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelTable.h"

#include "cudasan/ABI/Checkers.h"
#include "cudasan/ABI/Fortran.h"
#include "cudasan/ABI/Values.h"
#include "cudasan/ABI/Version.h"
#include "report/Text.h"

#include <cstring>
#include <map>

namespace cudasan {
namespace {

std::string contentsOf(Device &Gpu, void *Handle, const std::string &Name) {
  const std::optional<ByteRange> Variable = Gpu.findVariable(Handle, Name);
  std::string Bytes(Variable ? Variable->Size : 0, '\0');
  return Variable && Gpu.read(Bytes.data(), Variable->Begin, Bytes.size())
             ? Bytes
             : "";
}

/// What the pass's emitTextForHost has defined, without its length.
std::string textOf(Device &Gpu, void *Handle, const std::string &Name) {
  return contentsOf(Gpu, Handle, Name).erase(0, sizeof(uint32_t));
}

std::optional<uint32_t> flagsOfExcluded(Device &Gpu,
                                        const LoadedFunction &Loaded) {
  const std::string Word =
      textOf(Gpu, Loaded.Module, abi::ExcludedPrefix + Loaded.Name);
  uint32_t Flags = 0;
  if (Word.size() != sizeof Flags)
    return std::nullopt;
  std::memcpy(&Flags, Word.data(), sizeof Flags);
  return Flags;
}

/// 0 if the compiler has measured no recursive frames.
unsigned stackGrowthIn(Device &Gpu, void *Handle) {
  unsigned Growth = abi::MostStackGrowth;
  while (Growth && !Gpu.findVariable(Handle, abi::StackGrowthPrefix +
                                                 std::to_string(Growth)))
    --Growth;
  return Growth;
}

} // namespace

Module Module::read(Device &Gpu, void *Handle) {
  Module M;
  for (const char *Name : {abi::ConstantContextName, abi::GlobalContextName})
    if (const std::optional<ByteRange> Found = Gpu.findVariable(Handle, Name))
      M.Contexts.push_back(Found->Begin);
  auto Has = [&](const std::string &Name) {
    return Gpu.findVariable(Handle, Name).has_value();
  };
  M.HasUncheckedHeap = Has(abi::UncheckedHeapName);
  M.HasExcludedKernels = Has(abi::HasExcludedName);
  M.IsOurVersion =
      Has(std::string(abi::VersionPrefix) + CUDASAN_OBJECT_VERSION);
  if (!M.hasChecks()) {
    if (const auto Found =
            Gpu.findVariable(Handle, abi::fortran::GfortranFaultsName))
      M.GfortranFaults = Found->Begin;
    return M;
  }
  M.Descriptions =
      splitKernelTable(contentsOf(Gpu, Handle, abi::KernelTableName));
  M.Recovers = Has(abi::RecoveryName);
  M.NeedsCheckers = Has(abi::CheckersName);
  M.NeedsRaceShadow = Has(abi::RacesName);
  M.FollowsValues = Has(abi::ValuesName);
  M.HasCheckedHeap = Has(abi::HeapName);
  M.HasRecursion = Has(abi::RecursionName);
  M.IsLoadedEagerly = Gpu.loadsEagerly();
  if (M.IsLoadedEagerly)
    M.NeedsAtOnce = {stackGrowthIn(Gpu, Handle), M.HasCheckedHeap};
  return M;
}

Kernel Kernel::read(Device &Gpu, const LoadedFunction &Loaded,
                    std::shared_ptr<const Module> In) {
  Kernel K = {Loaded.Function, std::move(In), Loaded.Module};
  const auto Listed = K.In->Descriptions.find(Loaded.Name);
  const bool IsCompiledSeparately = Listed == K.In->Descriptions.end();
  if (!IsCompiledSeparately)
    K.Checks = KernelDescription::read(Listed->second, Loaded.Name);
  else if (K.In->IsOurVersion)
    K.Checks = KernelDescription::read(
        splitKernelTable(
            contentsOf(Gpu, Loaded.Module,
                       abi::KernelInfoPrefix + Loaded.Name))[Loaded.Name],
        Loaded.Name);
  if (!K.Checks) {
    if (K.In->HasExcludedKernels)
      K.FlagsIfExcluded = flagsOfExcluded(Gpu, Loaded);
    return K;
  }

  K.Needs.TracksHeap =
      K.Checks->Flags & abi::KernelInfo::UsesHeap || K.In->HasCheckedHeap;
  const auto CalleesOf = [&](const std::string &Symbol) {
    return textOf(Gpu, Loaded.Module, abi::CallsPrefix + Symbol);
  };
  if (K.Checks->Flags & abi::KernelInfo::Recurses || K.In->HasRecursion ||
      (IsCompiledSeparately && recursesAcrossFiles(Loaded.Name, CalleesOf))) {
    constexpr unsigned UsualGrowth = 8;
    const unsigned Measured = stackGrowthIn(Gpu, Loaded.Module);
    K.Needs.StackGrowth = Measured ? Measured : UsualGrowth;
  }
  return K;
}

void Kernel::findVariables(Device &Gpu, void *Module) {
  if (!Checks || !Checks->Accesses)
    return;
  for (Footprint::Variable &Each : Checks->Accesses->Variables)
    if (const std::optional<ByteRange> Found =
            Gpu.findVariable(Module, Each.Symbol)) {
      Each.Bytes = *Found;
      if (const std::optional<DriverRange> Range = Gpu.identify(Found->Begin))
        Each.Kind = Range->Kind;
    }
}

bool recursesAcrossFiles(
    const std::string &Kernel,
    const std::function<std::string(const std::string &)> &CalleesOf) {
  std::map<std::string, bool> IsOnPath;
  const auto FindsCycle = [&](auto &Self, const std::string &Symbol) -> bool {
    const auto [Entry, IsNew] = IsOnPath.try_emplace(Symbol, true);
    if (!IsNew)
      return Entry->second;
    const std::string Callees = CalleesOf(Symbol);
    for (std::string_view Rest = Callees; !Rest.empty();)
      if (Self(Self, std::string(takeUntil(Rest, '\n'))))
        return true;
    Entry->second = false;
    return false;
  };
  return FindsCycle(FindsCycle, Kernel);
}

} // namespace cudasan

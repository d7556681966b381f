// One context's kernels and modules, by the driver's handles.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_CORE_KERNELTABLE_H
#define CUDASAN_RUNTIME_HOST_CORE_KERNELTABLE_H

#include "DeviceLimits.h"
#include "KernelDescription.h"

#include <unordered_map>
#include <unordered_set>

namespace cudasan {

/// What the pass has left in a module: see the names in ABI/Core.h.
struct Module {
  /// Blocking.
  static Module read(Device &Gpu, void *Handle);

  /// The addresses of its abi::Contexts. None if no check needs one.
  std::vector<uint64_t> Contexts;
  /// The address of its abi::fortran::GfortranFaultsName, or 0.
  uint64_t GfortranFaults = 0;
  /// Whether this build of the sanitizer compiled it.
  bool IsOurVersion = false;
  bool Recovers = false, NeedsCheckers = false, NeedsRaceShadow = false,
       FollowsValues = false;
  bool HasUncheckedHeap = false, HasCheckedHeap = false, HasRecursion = false;
  bool HasExcludedKernels = false;
  /// See Device::loadsEagerly.
  bool IsLoadedEagerly = false;
  /// What any of its kernels may need, where no launch loads a kernel and so
  /// none may wait. Otherwise nothing.
  DeviceLimits::Needs NeedsAtOnce;
  /// See splitKernelTable. Empty if it was linked from several files.
  std::unordered_map<std::string, std::string> Descriptions;

  bool hasChecks() const { return IsOurVersion || !Contexts.empty(); }
};

struct Kernel {
  /// Blocking.
  static Kernel read(Device &Gpu, const LoadedFunction &Loaded,
                     std::shared_ptr<const Module> In);

  /// Finds the footprint's variables in \p Module. Blocking.
  void findVariables(Device &Gpu, void *Module);

  /// See abi::KernelInfo::Flags. None if another compiler built it, so that
  /// what it does with flags in memory is unknown.
  std::optional<uint32_t> flags() const {
    return Checks ? Checks->Flags : FlagsIfExcluded;
  }
  bool maySignal() const {
    return flags().value_or(0) & abi::KernelInfo::MaySignal;
  }
  bool mayWait() const {
    return flags().value_or(0) & abi::KernelInfo::MayWait;
  }

  void *Function;
  std::shared_ptr<const Module> In;
  /// The CUmodule that has its bounded entries.
  void *ModuleOfEntries = nullptr;
  /// None if it was not instrumented.
  std::optional<KernelDescription> Checks = std::nullopt;
  /// See abi::ExcludedPrefix.
  std::optional<uint32_t> FlagsIfExcluded = std::nullopt;
  DeviceLimits::Needs Needs = {};
  /// Mangled, and never freed.
  const std::string *Name = nullptr;
  uint32_t NameHash = 0;
  /// Under `cudasan run`: the checked copy that is launched in its place. In
  /// and Checks are then that copy's.
  void *StandIn = nullptr;
  /// Or else why it has none.
  std::optional<Answer> Unlifted = std::nullopt;

  /// Device::parameters, once a launch has needed them.
  std::optional<std::vector<ByteRange>> Parameters = std::nullopt;
  /// For each word of its arguments, whether it has pointed between
  /// allocations. See BiasedPointers.
  std::vector<bool> StrayWords = {};
  bool HasRun = false;
  /// CUDA has only just loaded it, so its entries may be loaded too.
  bool IsAtFirstUse = false;
};

struct KernelTable {
  /// By CUfunction. A host stub or a CUkernel that has led to a function is an
  /// alias of it here, so that a launch takes one lookup.
  std::unordered_map<const void *, std::shared_ptr<Kernel>> Kernels;
  /// By CUmodule.
  std::unordered_map<void *, std::shared_ptr<const Module>> Modules;
  /// Those that wait for EntryLoader to load an entry.
  std::unordered_set<std::shared_ptr<Kernel>> WantingEntries;
  /// By CUfunction, a bit for each abi::EntryKind that CUDA has loaded.
  std::unordered_map<void *, unsigned> LoadedKinds;

  /// Drops all that can be asked of the driver again.
  void forget() {
    Kernels.clear();
    Modules.clear();
    WantingEntries.clear();
  }
  std::shared_ptr<Kernel> find(const void *Handle) const {
    const auto Found = Kernels.find(Handle);
    return Found == Kernels.end() ? nullptr : Found->second;
  }
};

/// Whether calls from \p Kernel can go round in a circle through several files.
/// \p CalleesOf gives the text of abi::CallsPrefix for a symbol.
bool recursesAcrossFiles(
    const std::string &Kernel,
    const std::function<std::string(const std::string &)> &CalleesOf);

} // namespace cudasan

#endif

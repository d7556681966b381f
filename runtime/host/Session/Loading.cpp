// Learns of each kernel and module, before the kernel's first launch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LockedSession.h"

#include "report/Names.h"

namespace cudasan {

void LockedSession::stubRegistered(const void *Stub, const char *Name) {
  const Locked Held(*this);
  StubNames[Stub] = &*KernelNames.insert(Name).first;
  // A library that was unloaded unseen may have had a stub at this address.
  for (auto &[Id, C] : Process.Contexts)
    C.Code.Kernels.erase(Stub);
}

/// The tables are only a cache, and unloading is rare.
void LockedSession::codeUnloaded(const void *Handle) {
  // A signal handler has called exit.
  if (HoldsSessionLock)
    return;
  const Locked Held(*this);
  for (auto &[Id, C] : Process.Contexts)
    C.Code.forget();
  Entries.awaitIdleLoad();
  unloadStandIns(Handle);
}

std::shared_ptr<const Module>
LockedSession::readModule(ContextId Id, Device &Gpu, void *Handle) {
  {
    const Locked Held(*this);
    if (const auto In = Process.Contexts.find(Id);
        In != Process.Contexts.end()) {
      const auto &Modules = In->second.Code.Modules;
      if (const auto Known = Modules.find(Handle); Known != Modules.end())
        return Known->second;
    }
  }
  return std::make_shared<Module>(Module::read(Gpu, Handle));
}

bool LockedSession::load(const void *Handle, void *Stream,
                         FunctionFinder Find) {
  void *Found = nullptr;
  if (makingRoom([&] { return Find(Handle, Found); }))
    return false;
  ContextId Id = 0;
  std::shared_ptr<Device> Gpu;
  std::string StubName;
  {
    const Locked Held(*this);
    const Context *In = contextOf(Stream);
    // A stub stands for the current context's function, and CUDA refuses to
    // launch that in another's stream.
    if (!In || (Found != Handle && In != contextOf()))
      return false;
    Id = In->Id;
    Gpu = In->Gpu;
    if (const auto Stub = StubNames.find(Handle); Stub != StubNames.end())
      StubName = *Stub->second;
  }
  std::optional<LoadedFunction> Loaded = Gpu->loadFunction(Found);
  if (!Loaded)
    return false;
  if (Loaded->Name.empty())
    Loaded->Name = StubName;

  {
    const Locked Held(*this);
    const auto In = Process.Contexts.find(Id);
    if (In == Process.Contexts.end())
      return false;
    KernelTable &Code = In->second.Code;
    if (std::shared_ptr<Kernel> Known = Code.find(Loaded->Function)) {
      Code.Kernels[Handle] = std::move(Known);
      return true;
    }
  }
  std::shared_ptr<const Module> Owner = readModule(Id, *Gpu, Loaded->Module);
  if (Owner->hasChecks() && !Owner->IsOurVersion)
    endProcess(
        [&](Reporter &Out) {
          Out.reportLost(
              "the kernel " + demangle(Loaded->Name) +
              " was compiled by another build of cudasan, whose checks "
              "this runtime cannot serve; recompile it");
        },
        Options.ExitCode ? Options.ExitCode : 1);
  auto New = std::make_shared<Kernel>(Kernel::read(*Gpu, *Loaded, Owner));
  const std::shared_ptr<const Module> Original = Owner;
  void *OwnerHandle = Loaded->Module;
  if (launcher() && !Owner->hasChecks()) {
    Answer Given = {Answer::Refused,
                    "the driver did not load its checked copy"};
    void *Copy = findStandIn(Id, *Gpu, Handle, *Loaded, Given);
    if (void *StandIn = Copy ? Gpu->loadKernel(Copy, Loaded->Name) : nullptr) {
      Owner = readModule(Id, *Gpu, OwnerHandle = Copy);
      *New = Kernel::read(*Gpu, {Loaded->Function, Copy, Loaded->Name}, Owner);
      New->StandIn = StandIn;
    } else {
      New->Unlifted = std::move(Given);
    }
  }
  New->findVariables(*Gpu, Loaded->Module);

  const Locked Held(*this);
  const auto In = Process.Contexts.find(Id);
  if (In == Process.Contexts.end())
    return false;
  KernelTable &Code = In->second.Code;
  // A stand-in uses the variables of its original.
  if (Original->GfortranFaults &&
      Code.Modules.try_emplace(Loaded->Module, Original).second)
    In->second.attach(*Original, Process.Work);
  if (Code.Modules.try_emplace(OwnerHandle, Owner).second)
    In->second.attach(*Owner, Process.Work);
  if (New->Unlifted && New->Unlifted->UsesHeap)
    Process.Work.add(
        [Limits = In->second.Limits] { Limits->stopTrackingHeap(); });
  if ((Owner->hasChecks() || Owner->GfortranFaults) &&
      !std::exchange(HasLoadedChecks, true))
    Hooks.OnCudaStarted();
  New->Name = &*KernelNames.insert(Loaded->Name).first;
  New->NameHash = abi::hashName(New->Name->data(), New->Name->size());
  // Another thread may have been quicker.
  const auto [Entered, IsOurs] =
      Code.Kernels.try_emplace(Loaded->Function, New);
  if (IsOurs)
    Entries.kernelFound(In->second, New);
  New = Entered->second;
  Code.Kernels[Handle] = New;
  return true;
}

/// Makes room for what the kernel's checks need.
void LockedSession::prepare(Context &In, Kernel &K) {
  if (K.Needs)
    Process.Work.add(
        [Limits = In.Limits, Needs = K.Needs] { Limits->meet(Needs); });
  if (K.In->hasChecks())
    Covered.prepareTables(In);
}

void LockedSession::kernelLoaded(const void *Handle, FunctionFinder Find,
                                 bool IsExposed) {
  for (const bool IsLoaded : {false, true}) {
    if (IsLoaded)
      load(Handle, legacyStream(), Find);
    const Locked Held(*this);
    Context *In = contextOf();
    const std::shared_ptr<Kernel> K = In ? In->Code.find(Handle) : nullptr;
    if (!K)
      continue;
    prepare(*In, *K);
    Entries.loadAllIfFirstUse(*In, K);
    if (IsExposed && !Process.SeesWholeProcess) {
      Covered.count(*K);
      Process.Streams.missLaunches();
      Process.Objects.pools().publish(0, UINT64_MAX);
      Process.Objects.flush();
    }
    return;
  }
}

void LockedSession::attributeWasSet() {
  const Locked Held(*this);
  Bounds.attributeWasSet();
}

} // namespace cudasan

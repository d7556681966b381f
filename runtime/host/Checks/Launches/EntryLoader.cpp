// Loads each bounded entry when it is wanted, at a moment that cannot deadlock.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "EntryLoader.h"

namespace cudasan {
namespace {

unsigned bitOf(const BoundedEntry &Entry) {
  return 1U << static_cast<unsigned>(Entry.Kind);
}

constexpr unsigned AllKinds = ~0U;

void want(Kernel &K, unsigned Kinds) {
  for (BoundedEntry &Entry : K.Checks->Entries)
    if (Kinds & bitOf(Entry))
      Entry.want();
}

bool wantsEntry(const Kernel &K) {
  return K.Checks &&
         std::any_of(K.Checks->Entries.begin(), K.Checks->Entries.end(),
                     [](const BoundedEntry &Each) {
                       return Each.Load == BoundedEntry::Wanted;
                     });
}

} // namespace

bool EntryLoader::mayDefer(const Kernel &K) const {
  // Only the whole view can tell that the devices are idle.
  if (!Process.SeesWholeProcess || HasGates)
    return false;
  // There is little to save: CUDA has loaded the entries already, or the first
  // launch has had to fetch and load a whole module.
  if (K.In->IsLoadedEagerly || K.StandIn)
    return false;
  // Under race checks, the kernel itself may be a hundred times as slow.
  return K.Checks->Entries.front().Kind < abi::EntryKind::Apart;
}

void EntryLoader::kernelFound(Context &In, const std::shared_ptr<Kernel> &K) {
  if (!K->Checks || K->Checks->Entries.empty())
    return;
  // A kernel is found again after any unloading of code. To ask CUDA for the
  // entries that it has loaded already waits for nothing.
  const auto [Loaded, IsNew] = In.Code.LoadedKinds.try_emplace(K->Function, 0);
  K->IsAtFirstUse = IsNew;
  want(*K, mayDefer(*K) ? Loaded->second : AllKinds);
  load(In, K);
}

void EntryLoader::loadAllIfFirstUse(Context &In,
                                    const std::shared_ptr<Kernel> &K) {
  if (!std::exchange(K->IsAtFirstUse, false))
    return;
  want(*K, AllKinds);
  load(In, K);
}

bool EntryLoader::loadWanted(Context &In, const std::shared_ptr<Kernel> &K) {
  if (std::exchange(K->IsAtFirstUse, false))
    return load(In, K);
  if (wantsEntry(*K))
    In.Code.WantingEntries.insert(K);
  return loadIfIdle(In);
}

void EntryLoader::loadForGraph(Context &In, const GraphShape &Shape) {
  for (const GraphShape::Node &Node : Shape.Nodes)
    for (const KernelLaunch &Launch : Node.Launches)
      if (const auto K = In.Code.find(Launch.Kernel); K && K->Checks) {
        want(*K, AllKinds);
        if (wantsEntry(*K))
          In.Code.WantingEntries.insert(K);
      }
  loadIfIdle(In);
}

/// Returns whether \p K wanted any. The steps hold \p K, and so its entries.
bool EntryLoader::load(Context &In, const std::shared_ptr<Kernel> &K) {
  bool Loads = false;
  for (BoundedEntry &Entry : K->Checks->Entries) {
    if (Entry.Load != BoundedEntry::Wanted)
      continue;
    Entry.Load = BoundedEntry::Begun;
    In.Code.LoadedKinds[K->Function] |= bitOf(Entry);
    Process.Work.add(
        [Gpu = In.Gpu, K, &Entry] {
          return Gpu->loadKernel(K->ModuleOfEntries, Entry.Name);
        },
        [K, &Entry](void *Function) {
          Entry.Function = Function;
          if (!Function)
            Entry.Load = BoundedEntry::Failed;
        });
    Loads = true;
  }
  return Loads;
}

/// It loads what any of the context's kernels wants. In a loop, the launch that
/// wants an entry need not be the one that follows the wait.
bool EntryLoader::loadIfIdle(Context &In) {
  if (In.Code.WantingEntries.empty() || IdleLoad.valid() || HasGates ||
      Process.IsOrderHidden || !Process.Streams.isIdle())
    return false;
  const auto Done = std::make_shared<std::promise<void>>();
  IdleLoad = Done->get_future();
  for (const auto &K : std::exchange(In.Code.WantingEntries, {}))
    load(In, K);
  Process.Work.then([this, Done] {
    IdleLoad = {};
    Done->set_value();
  });
  return true;
}

void EntryLoader::awaitIdleLoad() {
  if (IdleLoad.valid())
    Process.Work.add([UnderWay = IdleLoad] { UnderWay.wait(); });
}

} // namespace cudasan

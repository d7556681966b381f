// All the state of the CPU device, of which a process has one.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CpuContext.h"

#include "host/Support/ProcessWide.h"

#include <unistd.h>

namespace cudasan::cpu {

CpuContext::CpuContext()
    : Queue(Mutex,
            [this](Scheduler::Task Work) { Cores.spawn(std::move(Work)); }),
      Known(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), Code(Known) {
  Cores.IsKnown = [this](uint64_t Address) {
    const Scheduler::Lock Held(Mutex);
    return Known.containing(reinterpret_cast<void *>(Address)) != nullptr;
  };
  pthread_key_create(&ThreadKey, [](void *State) {
    delete static_cast<ThreadState *>(State);
  });
  pthread_atfork(nullptr, nullptr,
                 [] { context().IsOrphaned = context().IsInitialised.load(); });
}

ThreadState &CpuContext::thisThread() const {
  auto *State = static_cast<ThreadState *>(pthread_getspecific(ThreadKey));
  if (!State)
    pthread_setspecific(ThreadKey, State = new ThreadState);
  return *State;
}

CUctx_st &CpuContext::start(CUctx_st &New) {
  if (!New.isAlive()) {
    IsInitialised = true;
    New.Id = ++LatestId;
    New.Variables = std::make_shared<VariableValues>();
  }
  return New;
}

OperationRef CpuContext::giveVariablesTo(const CUctx_st &User) {
  const std::shared_ptr<VariableValues> Previous =
      std::exchange(VariablesInUse, User.Variables);
  if (Previous && Previous != User.Variables)
    LatestTurn = Queue.add(
        [this, Previous, Next = User.Variables] {
          const Scheduler::Lock Held(Mutex);
          Code.exchangeValues(*Previous, *Next);
        },
        {Queue.afterEverything()});
  return LatestTurn;
}

CpuContext &context() {
  static CpuContext &Shared =
      processWide<CpuContext>(Slot::CpuContext, [] { return new CpuContext; });
  return Shared;
}

/// The context comes to hold tasks and kernels of every copy. The loader runs
/// one constructor at a time, so two copies never both create it.
__attribute__((constructor(101))) static void onLoad() {
  keepThisCopyLoaded();
  context();
}

} // namespace cudasan::cpu

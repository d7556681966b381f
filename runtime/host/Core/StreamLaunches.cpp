// Keeps the launches that may still be running.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "StreamTable.h"

#include <set>

namespace cudasan {
namespace {

template <class T> void append(std::deque<T> &Queue, T New, size_t Most) {
  if (Queue.size() == Most)
    Queue.pop_front();
  Queue.push_back(std::move(New));
}

void dropPassed(Stream &S) {
  while (!S.Running.empty() && S.Running.begin()->second &&
         S.Running.begin()->second->hasPassed())
    S.Running.erase(S.Running.begin());
}

bool equal(abi::Dim3 A, abi::Dim3 B) {
  return A.X == B.X && A.Y == B.Y && A.Z == B.Z;
}

/// 0 for another kernel. A graph's arguments and shape can change after they
/// were recorded, so a launch that differs in those is a weaker match.
int likeness(const LaunchRecord &Launch, const abi::FaultRecord &Fault) {
  const bool SameShape = equal(Launch.Grid, Fault.GridSize) &&
                         equal(Launch.Block, Fault.BlockSize);
  if (!Fault.KernelHash)
    return SameShape;
  if (Launch.KernelHash != Fault.KernelHash)
    return 0;
  return 1 + SameShape + 2 * (Launch.ArgumentHash == Fault.ArgumentHash);
}

} // namespace

uint64_t StreamTable::beginLaunch(const std::shared_ptr<Stream> &S,
                                  const LaunchRecord *Record,
                                  bool ReadsShadow) {
  if (!S->IsBusy && Busy.size() >= MostBusyStreams) {
    poll();
    // Streams come and go in a program that only waits for events.
    for (size_t I = 0; I + MostBusyStreams / 2 < Busy.size(); ++I)
      Busy[I]->Logged.clear();
    dropIdleStreams();
  }
  if (!std::exchange(S->IsBusy, true))
    Busy.push_back(S);

  const uint64_t Number = ++Latest;
  if (Record) {
    append(S->Logged, {*Record}, MostPerStream);
    S->Logged.back().Number = Number;
  }
  if (!ReadsShadow)
    return Number;
  if (FollowsLaunches) {
    dropPassed(*S);
    S->Running[Number] = nullptr;
  } else {
    PerContext &Context = Contexts[S->In];
    Context.FirstUnmarked = std::min(Context.FirstUnmarked, Number);
    Context.LastUnmarked = Number;
  }
  return Number;
}

void StreamTable::endLaunch(Stream &S, uint64_t Number, bool WasQueued,
                            std::shared_ptr<Marker> After, bool ReadsShadow) {
  const uint64_t Now = ++Latest;
  if (const auto Found = S.Running.find(Number); Found == S.Running.end()) {
    if (const auto Own = Contexts.find(S.In);
        ReadsShadow && Own != Contexts.end()) {
      // Another thread's wait may have ended before the launch was queued.
      Own->second.FirstUnmarked = std::min(Own->second.FirstUnmarked, Number);
      Own->second.LastUnmarked = Now;
    }
  } else if (After) {
    Found->second = std::move(After);
  } else {
    S.Running.erase(Found);
  }

  const auto Own = std::find_if(
      S.Logged.rbegin(), S.Logged.rend(),
      [&](const Stream::Launch &Each) { return Each.Number <= Number; });
  if (Own == S.Logged.rend() || Own->Number != Number)
    return;
  if (WasQueued)
    Own->QueuedAt = Now;
  else
    S.Logged.erase(std::prev(Own.base()));
}

void StreamTable::addToGraph(ContextId In, LaunchRecord Record) {
  Record.Number = ++Latest;
  append(Contexts[In].InGraphs, Record, MostInGraphs);
}

void StreamTable::missLaunches() {
  MissesLaunches = true;
  for (auto &[Id, Context] : Contexts)
    Context.FirstUnmarked = std::min(Context.FirstUnmarked, latest());
}

void StreamTable::retire(Stream &S, uint64_t Began) {
  while (!S.Logged.empty() && S.Logged.front().QueuedAt &&
         S.Logged.front().QueuedAt <= Began)
    S.Logged.pop_front();
}

void StreamTable::dropIdleStreams() {
  Busy.erase(std::remove_if(Busy.begin(), Busy.end(),
                            [](const std::shared_ptr<Stream> &S) {
                              S->IsBusy =
                                  !S->Logged.empty() || !S->Running.empty();
                              return !S->IsBusy;
                            }),
             Busy.end());
}

void StreamTable::poll() {
  for (const std::shared_ptr<Stream> &S : Busy)
    dropPassed(*S);
  dropIdleStreams();
}

Progress StreamTable::progress(ContextId In, const Stream *Before) const {
  Progress Now = {Latest, Latest + 1};
  if (const auto Found = Contexts.find(In); Found != Contexts.end())
    Now.FirstRunning = std::min(Now.FirstRunning, Found->second.FirstUnmarked);
  else if (MissesLaunches)
    Now.FirstRunning = 0;
  for (const std::shared_ptr<Stream> &S : Busy)
    if (S->In == In && S.get() != Before && !S->Running.empty())
      Now.FirstRunning = std::min(Now.FirstRunning, S->Running.begin()->first);
  return Now;
}

std::vector<LaunchRecord>
StreamTable::suspects(ContextId In, const abi::FaultRecord &Fault) const {
  std::vector<LaunchRecord> Best;
  int BestLikeness = 1;
  auto Consider = [&](const auto &Queue) {
    for (const LaunchRecord &Launch : Queue) {
      const int Likeness = likeness(Launch, Fault);
      if (Likeness > BestLikeness)
        Best.clear();
      if (Likeness >= BestLikeness)
        Best.push_back(Launch);
      BestLikeness = std::max(BestLikeness, Likeness);
    }
  };
  if (const auto Found = Contexts.find(In); Found != Contexts.end())
    Consider(Found->second.InGraphs);
  for (const std::shared_ptr<Stream> &S : Busy)
    if (S->In == In)
      Consider(S->Logged);

  std::sort(Best.begin(), Best.end(),
            [](const auto &A, const auto &B) { return A.Number > B.Number; });
  std::set<const HostCall *> Seen;
  std::vector<LaunchRecord> Distinct;
  for (const LaunchRecord &Launch : Best)
    if (Seen.insert(Launch.LaunchedBy).second)
      Distinct.push_back(Launch);
  return Distinct;
}

} // namespace cudasan

// Gives each stream one identity, and takes in the host's waits.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "StreamTable.h"

namespace cudasan {

uint64_t threadNumber() {
  static std::atomic<uint64_t> Threads = 0;
  thread_local const uint64_t Own = ++Threads;
  return Own;
}

template <class Map, class Predicate>
static void eraseIf(Map &From, Predicate Goes) {
  for (auto Next = From.begin(); Next != From.end();)
    Next = Goes(Next->second) ? From.erase(Next) : std::next(Next);
}

std::shared_ptr<Stream> StreamTable::find(void *Handle, StreamOwner Owner,
                                          Device &Gpu) {
  const std::tuple Key(isDefaultStream(Handle) ? Owner.Scope : 0, Handle,
                       Handle == perThreadStream() ? threadNumber() : 0);
  if (const auto Found = ByHandle.find(Key);
      Found != ByHandle.end() && Found->second->In == Owner.Context)
    return Found->second;

  // Nothing announces the end of a thread's stream. One that has nothing under
  // way is the same as a new one.
  if (ByHandle.size() > 2 * StreamsAtLastSweep + MostBusyStreams) {
    eraseIf(ByHandle, [](const std::shared_ptr<Stream> &S) {
      S->Seen.dropKnown();
      return !S->IsBusy && !S->Seen.size();
    });
    StreamsAtLastSweep = ByHandle.size();
  }
  return ByHandle[Key] = std::make_shared<Stream>(
             Stream{Owner.Context, Handle == legacyStream(),
                    isDefaultStream(Handle) || Gpu.isBlocking(Handle)});
}

uint64_t StreamTable::noteUnawaited(ContextId In,
                                    const std::shared_ptr<Timeline> &Line) {
  auto &Unawaited = Contexts[In].Unawaited;
  const uint64_t Now = ++Latest;
  // Streams come and go in a program that only waits for events.
  if (Unawaited.size() >= MostBusyStreams)
    Unawaited = {{nullptr, Now}};
  return Unawaited[Line] = Now;
}

void StreamTable::endQueueing(const Stream &S) {
  --CallsQueueing;
  if (Contexts.count(S.In))
    noteUnawaited(S.In, S.Line);
}

bool StreamTable::isIdle() const {
  return !CallsQueueing &&
         std::all_of(Contexts.begin(), Contexts.end(), [](const auto &Each) {
           return Each.second.Unawaited.empty();
         });
}

void StreamTable::streamFinished(Stream &S, uint64_t Began) {
  retire(S, Began);
  if (const auto Own = Contexts.find(S.In); Own != Contexts.end()) {
    auto &Unawaited = Own->second.Unawaited;
    if (const auto Work = Unawaited.find(S.Line);
        Work != Unawaited.end() && Work->second <= Began)
      Unawaited.erase(Work);
  }
  if (tracksOrder())
    finish(enqueue(S), Began);
}

void StreamTable::contextFinished(ContextId Id, uint64_t Began) {
  for (const std::shared_ptr<Stream> &S : Busy)
    if (S->In == Id)
      retire(*S, Began);
  dropIdleStreams();

  PerContext &Context = Contexts[Id];
  if (MissesLaunches)
    Context.FirstUnmarked = ++Latest;
  else if (Context.LastUnmarked <= Began)
    Context.FirstUnmarked = UINT64_MAX;
  if (Context.LatestWork <= Began)
    Context.LatestWork = 0;
  eraseIf(Context.Unawaited, [&](uint64_t Tick) { return Tick <= Began; });
  finish(Context.All, Began);
  if (Context.LostGatesAt <= Began)
    Context.LostGatesAt = 0;
}

void StreamTable::contextDestroyed(ContextId Id) {
  for (const std::shared_ptr<Stream> &S : Busy)
    if (S->In == Id) {
      S->Logged.clear();
      S->Running.clear();
    }
  contextFinished(Id, Latest);
  Contexts.erase(Id);
  eraseIf(ByHandle,
          [&](const std::shared_ptr<Stream> &S) { return S->In == Id; });
}

} // namespace cudasan

// Describes a race between two operations, or between one and the host.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "RaceReport.h"
#include "host/Core/Diagnosis.h"
#include "host/Support/Symbolizer.h"
#include "report/Names.h"

#include <fmt/format.h>

namespace cudasan {
namespace {

using Between = StreamRace::Between;

/// One of the two accesses, with the call that queued it.
struct Party {
  const Conflict::Side &Side;
  const QueuedWork &Queued;

  const std::string *kernel() const {
    return Side.Of ? Side.Of->Launch.Kernel : nullptr;
  }
  const Frame *source() const {
    return Side.Of ? Side.Of->sourceOf(Side.Access) : nullptr;
  }
  /// The call that made a graph's node, if that is known.
  const HostCall *node() const {
    return Side.Of ? Side.Of->Launch.LaunchedBy : nullptr;
  }
  const HostCall &call() const { return node() ? *node() : *Queued.By; }
  Stack where() const {
    return source() ? Stack{*source()} : symbolize(call());
  }
  abi::Dim3 index(abi::GuardOp Which) const {
    return Side.Of->region(Side.Access).indexOf(Which, Side.Made.Coordinates);
  }
  Report::Launch launch() const {
    return {Side.Of->Launch.Grid, Side.Of->Launch.Block,
            launchStack(*kernel(), call())};
  }
};

std::string tripleOf(abi::Dim3 Index) {
  return fmt::format("({},{},{})", Index.X, Index.Y, Index.Z);
}

std::string bareName(const std::string &Kernel) {
  return std::string(FunctionName(demangle(Kernel)).bare());
}

std::string nameOfStream(void *Handle, const std::string &Whose) {
  if (Handle == legacyStream())
    return "the default stream";
  return Handle == perThreadStream() ? Whose + " default stream"
                                     : fmt::format("stream {}", Handle);
}

std::string describeEarlier(const Party &Earlier) {
  const abi::AccessRole Role =
      Earlier.Side.Of->record(Earlier.Side.Access).Role;
  const char *Verb = Role == abi::AccessRole::Write    ? "writes"
                     : Role == abi::AccessRole::Atomic ? "atomically updates"
                                                       : "reads";
  if (!Earlier.kernel())
    return fmt::format("{} {} it, at", Earlier.call().Api, Verb);
  return fmt::format("thread {} of block {} of kernel {} {} it, at",
                     tripleOf(Earlier.index(abi::GuardOp::ThreadIndex)),
                     tripleOf(Earlier.index(abi::GuardOp::BlockIndex)),
                     bareName(*Earlier.kernel()), Verb);
}

/// Why a call that looks synchronous has not ended, if \p Earlier is one.
std::optional<std::string> whyStillRunning(const Party &Earlier) {
  const std::string &Api = Earlier.Queued.By->Api;
  const Operation &Of = *Earlier.Side.Of;
  if (Earlier.kernel() || Api.find("Async") != std::string::npos ||
      Api.find("Graph") != std::string::npos)
    return std::nullopt;
  return fmt::format("{}{} may return before its bytes are written", Api,
                     Of.Transfer.IsSet         ? " of device memory"
                     : Of.Targets[1].isKnown() ? " within device memory"
                                               : " from pageable memory");
}

/// Some versions of this kernel wait too late. Every thrust::sort with a
/// comparison of its own launches it, and the user cannot add the wait.
bool isMergeOfCub(const Operation &Launched) {
  const std::string *Name = Launched.Launch.Kernel;
  return Name && Name->find("DeviceMergeSortMergeKernel") != std::string::npos;
}

void explainOrder(const StreamRace &Race, const Party &Earlier, Report &R) {
  const auto Say = [&](std::string Missing, const std::string &Remedy) {
    R.Notes.push_back({std::move(Missing)});
    R.Notes.push_back({"to mend it, " + Remedy});
  };
  if (const std::optional<std::string> Why = whyStillRunning(Earlier))
    R.Notes.push_back({*Why});
  switch (Race.Of) {
  case Between::Streams:
    return Say(fmt::format("no event, and no wait of the host, orders {} after "
                           "that operation of {}",
                           nameOfStream(Race.Later.Stream, "this thread's"),
                           nameOfStream(Race.Earlier.Stream,
                                        Race.Later.Stream == perThreadStream()
                                            ? "another thread's"
                                            : "a thread's")),
               "record an event after that operation, and give it to "
               "cudaStreamWaitEvent before this one");
  case Between::Nodes:
    return Say("no path of edges orders these two nodes of the graph",
               "add a dependency, or have one captured stream wait for an "
               "event of the other");
  case Between::DependentLaunches:
    return Say("this kernel is launched with programmatic stream "
               "serialization, so it may overlap that one until its wait, even "
               "if that one has no trigger",
               isMergeOfCub(*Race.Bytes.Later.Of)
                   ? "build with CCCL 3.1 or later, whose merge sort waits "
                     "before it reads its partitions"
                   : "call cudaGridDependencySynchronize() before this access");
  case Between::HostAndStream:
    return Say("the host has not waited for that operation of " +
                   nameOfStream(Race.Earlier.Stream, "a thread's"),
               "call cudaStreamSynchronize before this access, or wait for an "
               "event that is recorded after that operation");
  }
}

void describeMemory(const StreamRace &Race, const ObjectMap &Objects,
                    Report &R) {
  const auto &[Earlier, Later, Exact] = Race.Bytes;
  const Target &In = Earlier.Of->Targets[Earlier.Root];
  const uint64_t Address = Exact.value_or(
      std::max(Earlier.Made.Address.Low, Later.Made.Address.Low));
  const std::string *Symbol = Earlier.Of->symbolOf(Earlier.Root);
  if (!Symbol && Later.Of)
    Symbol = Later.Of->symbolOf(Later.Root);
  R.BadAccess->Space = In.Kind == MemoryKind::Pinned ? "host" : "global";
  R.Address = Address;
  if (const PartRef Block = Objects.lookup(Address).Block;
      Block && Block->isLive()) {
    Place{Block->Begin, Block->End, Block->Noun ? Block->Noun : "block",
          Block->AllocatedBy}
        .describe(Address, R);
    if (Block->Noun && Block->FollowsLaunch >= Race.Earlier.At.Tick)
      R.Notes.push_back({"the allocator handed these bytes out again after "
                         "that operation was queued"});
  } else if (In.Owner) {
    Place{In.Owner->Begin, In.Owner->end(), "allocation", In.Owner->AllocatedBy}
        .describe(Address, R);
  } else if (Symbol && In.Innermost.Size) {
    Place{In.Bytes.Begin, In.Bytes.Begin + In.Bytes.Size,
          fmt::format("variable '{}'", demangle(*Symbol))}
        .describe(Address, R);
  } else {
    R.Notes.push_back({fmt::format("the race is at {:#x}", Address)});
  }
  if (!Exact)
    R.Notes.push_back({"one access's index comes from memory, and the other "
                       "operation accesses all of this object; the address and "
                       "the threads stand for any"});
}

Report diagnose(const StreamRace &Race, const Party &Earlier,
                const Party &Later, const ObjectMap &Objects) {
  Report R;
  R.Kind = ErrorKind::Race;
  R.WentOn = true;
  R.Where = Later.where();
  const Operation *Of = Later.Side.Of;
  const bool Writes =
      Of ? writes(Of->record(Later.Side.Access)) : Race.HostWrites;
  R.BadAccess = {Writes ? "WRITE" : "READ", "",
                 Of ? Of->sizeOf(Later.Side.Access, Later.Side.Made)
                    : Later.Side.Made.Size.Low};
  if (Later.kernel()) {
    R.BadAccess->Thread = Later.index(abi::GuardOp::ThreadIndex);
    R.BadAccess->Block = Later.index(abi::GuardOp::BlockIndex);
    R.BadAccess->Device = Of->Device;
    R.Kernel = demangle(*Later.kernel());
    R.Launches = {Later.launch()};
  } else {
    R.Api = Later.call().Api;
  }
  R.Other = {describeEarlier(Earlier), Earlier.where()};
  describeMemory(Race, Objects, R);
  explainOrder(Race, Earlier, R);
  if (Earlier.kernel())
    R.Notes.push_back({fmt::format("that kernel, {}, was launched at",
                                   bareName(*Earlier.kernel())),
                       Earlier.launch().Frames});
  if (Earlier.node() && Race.Of != Between::Nodes)
    R.Notes.push_back(
        {"its graph was launched at", symbolize(*Race.Earlier.By)});
  if (Later.node())
    R.Notes.push_back(
        {"this graph was launched at", symbolize(*Race.Later.By)});
  return R;
}

} // namespace

void RaceReporter::report(const StreamRace &Race) {
  const Party Earlier = {Race.Bytes.Earlier, Race.Earlier},
              Later = {Race.Bytes.Later, Race.Later};
  if (!Reported
           .insert({&Earlier.call(), Earlier.source(), &Later.call(),
                    Later.source()})
           .second ||
      Process.hasFailedContext())
    return;
  const Report R = diagnose(Race, Earlier, Later, Process.Objects);
  const auto LineOf = [](const Stack &Frames) {
    const Frame Own = culprit(Frames);
    return fmt::format("{}:{}", Own.File, Own.Line);
  };
  const auto [First, Second] =
      std::minmax({LineOf(R.Where), LineOf(R.Other->Frames)});
  Process.Output.reportOnce(fmt::format("streams\n{}\n{}", First, Second), R);
}

} // namespace cudasan

// Finds races between streams, between a graph's nodes, and with the host.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Each operation is judged when it is queued, against the pending work that its
// stream's clock does not come after. So timing plays no part, and the device
// does nothing for it. The pass describes what a kernel accesses: see
// cudasan/ABI/Footprint.h.

#ifndef CUDASAN_RUNTIME_HOST_CHECKS_RACES_RACECHECK_H
#define CUDASAN_RUNTIME_HOST_CHECKS_RACES_RACECHECK_H

#include "HostWatch.h"
#include "RaceReport.h"

namespace cudasan {

class RaceCheck {
public:
  RaceCheck(ProcessState &Process, HostWatch &Watch)
      : Process(Process), Watch(Watch) {}

  void turnOn() {
    IsOn = true;
    Process.Streams.stampAll();
  }
  bool isOn() const { return IsOn; }
  /// How much of the host's code tells of its accesses, and so of its polls.
  enum class HostCode : uint8_t { None, Some, All };
  void hostIsWatched(HostCode Part) { Watched = std::max(Watched, Part); }

  /// What a launch has found. It only counts if CUDA takes the launch.
  struct Findings {
    Point At;
    std::vector<StreamRace> Races;
  };
  /// \p Record is null for an unchecked kernel.
  Findings launching(const StreamRef &Stream, const Kernel &K,
                     const LaunchArguments &Arguments,
                     const KernelLaunch &Launch, const LaunchRecord *Record);
  void launched(const Findings &Found, bool WasQueued);
  /// CUDA has taken \p Done.
  void copied(const CallSite &Site, const StreamRef &Stream, const Copy &Done,
              bool IsAsync);
  /// Under "Implicit Synchronization", the programming guide of early CUDA 12
  /// has an allocation order all streams. Later editions do not. Set-up code
  /// relies on it, so it counts for the calls that look synchronous.
  void allocated() { Pending.dropWhatLooksSynchronous(); }
  /// The host may have learnt of work that has ended.
  void dropFinished();
  void warnOfUndecided() const { Finder.warnOfUndecided(); }

  // GraphRaces.cpp
  /// Notes the calls that make nodes, for reports.
  void nodeAdded(const LaunchRecord &Launch);
  void nodeAdded(const CallSite &Site, const Copy &Made);
  /// What is known of a graph's node.
  struct Node {
    std::optional<Operation> Does;
    /// It may wait for anything: see StreamTable::gate.
    bool IsGate = false;
    /// See abi::KernelInfo::MaySignal.
    bool Signals = false;
  };
  Node nodeFor(const Kernel &K, const LaunchArguments &Arguments,
               const KernelLaunch &Launch, const Context &In) const;
  /// \p Nodes has an entry for each of the graph's, and lacks only the copies.
  void instantiated(const void *Executable, const GraphShape &Graph,
                    std::vector<Node> Nodes, const Context &In);
  /// It has been destroyed, or its nodes are no longer known.
  void forgetGraph(const void *Executable) { Graphs.erase(Executable); }
  Findings launchingGraph(const HostCall *By, const void *Executable,
                          const StreamRef &Stream);

  // HostRaces.cpp
  void hostAccessed(const CallSite &Site, ByteRange Bytes,
                    abi::HostAccess Kind);
  /// See abi::HostRangeIsFreeName.
  bool isFreeForHost(ByteRange Bytes, abi::HostAccess Kind);

private:
  struct Graph {
    std::shared_ptr<const Work> Does;
    /// Among its own nodes, for its first launch to report.
    std::vector<std::pair<Conflict, StreamRace::Between>> Conflicts;
    bool Signals = false;
  };

  std::shared_ptr<const Work> intern(Operation Only);
  /// Judges \p New, which \p Stream has just been given, and makes it pending.
  std::vector<StreamRace> queue(QueuedWork New, Stream &In);
  std::optional<Conflict> conflictOf(const QueuedWork &Earlier,
                                     const QueuedWork &Later, Concurrency How);
  void followUnchecked(const StreamRef &Stream,
                       const LaunchArguments &Arguments);
  /// Whether an unchecked kernel that \p In does not come after was given a
  /// pointer into \p Memory.
  bool isGivenToUnchecked(const Target &Memory, const Stream &In) const;
  /// Whether a checked kernel may pass a flag to or from such a kernel. \p Does
  /// is null if it has no footprint.
  bool mayShareFlag(const Operation *Does, const LaunchArguments &Arguments,
                    const Stream &In) const;
  /// The latest work of \p In may set a flag.
  void signal(Stream &In);
  /// Whether host code that is not watched may poll what \p Of writes.
  bool isPolledUnseen(const Operation &Of, Device &Gpu) const;

  void findConflictsIn(Graph &Of, const GraphShape &Shape,
                       const std::vector<size_t> &NodeOfOperation);

  void hostPolled(ByteRange Bytes);
  /// Visits each pending access whose extent meets \p Bytes, and that would
  /// race with the host's there. \p Gap is narrowed to leave out all other such
  /// accesses.
  template <class Visitor>
  void forEachNear(ByteRange Bytes, bool Writes, Interval::Ends &Gap,
                   Visitor Visit) const;

  ProcessState &Process;
  HostWatch &Watch;
  bool IsOn = false;
  HostCode Watched = HostCode::None;

  PendingWork Pending;
  ConflictFinder Finder{Process};
  RaceReporter Reporter{Process};

  // A loop queues the same work again and again, and is judged once.
  /// By a hash of its key. Work that has the same slot takes its place.
  std::vector<std::pair<std::vector<uint64_t>, std::shared_ptr<const Work>>>
      Interned;
  /// Kept for its capacity.
  std::vector<uint64_t> LatestKey;
  std::map<std::tuple<std::shared_ptr<const Work>, std::shared_ptr<const Work>,
                      Concurrency>,
           std::optional<Conflict>>
      Verdicts;

  struct UncheckedLaunch {
    Point At;
    /// It, and all that it comes after.
    Clock Reached;

    bool comesBefore(const Stream &Later) const {
      return At.Tick <= Later.Seen.reached(At.On);
    }
  };
  /// For each pointer that an unchecked kernel was given lately, its launch.
  std::map<uint64_t, std::shared_ptr<const UncheckedLaunch>> GivenToUnchecked;

  std::unordered_map<const void *, Graph> Graphs;
  uint64_t GraphCount = 0;
  /// By what tells a node from others: see nodeKey.
  std::map<std::array<uint64_t, 3>, const HostCall *> NodeCalls;

  /// The searches that host code may still ask for, before more work is queued.
  unsigned HostSearchesLeft = 0;
};

} // namespace cudasan

#endif

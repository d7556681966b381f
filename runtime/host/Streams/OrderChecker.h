// Finds uses that are not ordered within the life of their memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_STREAMS_ORDERCHECKER_H
#define CUDASAN_RUNTIME_HOST_STREAMS_ORDERCHECKER_H

#include "StreamHeap.h"
#include "StreamOrder.h"

namespace cudasan {

enum class Misuse : uint8_t {
  BeforeAllocation,
  UnorderedFree,
  AfterFree,
  StaleInGraph,
};

class OrderChecker {
public:
  OrderChecker(RuntimeState &State, StreamOrder &Order)
      : State(State), Order(Order) {}

  /// Queues an operation with \p Uses. Adds to \p Before the frees that it has
  /// to follow, so that the device sees their memory dead.
  void checkUses(const StreamRef &Stream, const std::vector<Use> &Uses,
                 CellWrites &Before);
  /// Checks \p A's uses against its free, which is queued in \p Stream or, with
  /// none, made by the host. Returns whether all is well.
  bool checkFree(const Allocation &A, const HostCall *Free,
                 const StreamRef *Stream);

  /// Whether a launch with \p Uses finds the live \p A allocated, and a free
  /// that does not follow it would be reported here.
  bool willJudge(const Allocation &A, const StreamRef &Stream,
                 const std::vector<Use> &Uses);

  /// Once for each combination of stacks.
  void report(Misuse What, const Use &Bad, const Allocation &A);

  /// From here on, the program may order its streams in ways that we miss.
  void orderIsHidden() { IsOrderHidden = true; }
  /// How many uses looked unordered, and were let pass for that reason.
  uint64_t unjudged() const { return Unjudged; }

private:
  /// Whether an order that we have not seen does not exist.
  bool hasFullView();
  /// The same, for a use that is let pass otherwise.
  bool seesAllOrder();

  RuntimeState &State;
  StreamOrder &Order;
  bool IsOrderHidden = false;
  uint64_t Unjudged = 0;
  std::set<std::tuple<const HostCall *, const HostCall *, const HostCall *>>
      Reported;
};

} // namespace cudasan

#endif

// Holds copies and sets to the objects that they start in.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_RANGES_RANGECHECKER_H
#define CUDASAN_RUNTIME_HOST_RANGES_RANGECHECKER_H

#include "../Pools/Pools.h"
#include "Span.h"

namespace cudasan {

/// The program's call that asks for a copy or a set.
struct CopyCall {
  const char *Api;
  void *ReturnAddress;
  /// Never null, but none for a node of a graph.
  std::optional<void *> Stream = std::nullopt;
  bool IsAsync = false;
};

/// Its events are virtual, as those of Events are.
class RangeChecker {
public:
  RangeChecker(RuntimeState &State, Pools &Carved)
      : State(State), Carved(Carved) {}
  virtual ~RangeChecker() = default;

  virtual void variableRegistered(const void *Symbol, const char *Name,
                                  bool IsConstant);
  /// Reports a bad call, which must then not be carried out.
  virtual bool permits(const CopyCall &Call, const Copies &Asked);
  /// CUDA has refused a call that was permitted. It knows more objects.
  virtual void rejected(const CopyCall &Call, const Copies &Asked);

private:
  enum class Phase : uint8_t { Before, AfterRejection };
  struct Variable {
    std::string Name;
    bool IsConstant;
  };

  bool check(const CopyCall &Call, const Copies &Asked, Phase When);
  /// The object that \p S offends against, if any.
  std::optional<Place> judge(const CopyCall &Call, const Span &S, Phase When);
  std::optional<Place> judgeSymbol(const Span &S) const;
  std::optional<DriverRange> identify(uint64_t Address);
  std::optional<Place> judgeByDriver(const CopyCall &Call, const Span &S);
  const Allocation *offendedAllocation(const Span &S) const;
  bool isForGraph(const CopyCall &Call);

  RuntimeState &State;
  Pools &Carved;
  std::unordered_map<const void *, Variable> Variables;
  /// Spares a loop of bad calls the cost of symbolising each. The flag tells a
  /// use after free from a range error, so that one call can report both.
  std::set<std::pair<HostCall, bool>> ReportedCalls;
};

} // namespace cudasan

#endif

// Gives every address a value, and stores the runs that are not the default.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_SUPPORT_INTERVALMAP_H
#define CUDASAN_RUNTIME_HOST_SUPPORT_INTERVALMAP_H

#include <algorithm>
#include <cstdint>
#include <map>

namespace cudasan {

template <class T> class IntervalMap {
public:
  struct Run {
    uint64_t Begin, End;
    T Value;
  };

  bool empty() const { return Runs.empty(); }
  size_t size() const { return Runs.size(); }

  /// The longest run of one value that holds \p Address.
  Run runAt(uint64_t Address) const {
    const auto Next = Runs.upper_bound(Address);
    const Run *Last = Next == Runs.begin() ? nullptr : &std::prev(Next)->second;
    if (Last && Address < Last->End)
      return *Last;
    return {Last ? Last->End : 0, Next == Runs.end() ? UINT64_MAX : Next->first,
            T()};
  }
  T at(uint64_t Address) const { return runAt(Address).Value; }

  /// Visits the runs, cut to [Begin, End). \p Visit may change the map.
  template <class Visitor>
  void forEach(uint64_t Begin, uint64_t End, Visitor Visit) const {
    while (Begin < End) {
      const Run Found = runAt(Begin);
      const uint64_t Stop = std::min(End, Found.End);
      Visit(Begin, Stop, Found.Value);
      Begin = Stop;
    }
  }

  void assign(uint64_t Begin, uint64_t End, T Value) {
    if (Begin >= End)
      return;
    const Run Before = Begin ? runAt(Begin - 1) : Run{0, 0, T()};
    const Run After = runAt(End);
    Runs.erase(Runs.lower_bound(Before.Begin), Runs.upper_bound(End));
    if (Before.Value == Value)
      Begin = Before.Begin;
    if (After.Value == Value)
      End = After.End;
    store({Before.Begin, Begin, Before.Value});
    store({End, After.End, After.Value});
    store({Begin, End, std::move(Value)});
  }

private:
  void store(Run New) {
    if (New.Begin < New.End && !(New.Value == T()))
      Runs.emplace(New.Begin, std::move(New));
  }

  std::map<uint64_t, Run> Runs;
};

} // namespace cudasan

#endif

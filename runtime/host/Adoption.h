// Learns from the driver of memory that unchecked code has allocated.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_RUNTIME_HOST_ADOPTION_H
#define CUDASAN_RUNTIME_HOST_ADOPTION_H

#include "RuntimeState.h"

#include <list>

namespace cudasan {

/// Such memory may be freed unseen, so each launch asks the driver again about
/// all that has been adopted, of which there is therefore little.
class Adoption {
public:
  static constexpr size_t MostAdopted = 32;

  explicit Adoption(RuntimeState &State) : State(State) {}

  /// Before a launch: drops what has been freed.
  void verify();
  /// Adopts what \p Pointer, an argument of \p Launch, points into.
  void consider(uint64_t Pointer, Context &In, const HostCall &Launch);

private:
  const Allocation *adoptedAt(uint64_t Begin);

  RuntimeState &State;
  /// The most recently used first.
  std::list<uint64_t> Adopted;
};

} // namespace cudasan

#endif

add_library(cudasan-instrument-init STATIC
  Accesses.cpp
  Arithmetic.cpp
  Atomics.cpp
  Branches.cpp
  Calls.cpp
  CheckUses.cpp
  Deferred.cpp
  Filters.cpp
  Granules.cpp
  HostReads.cpp
  HostWrites.cpp
  InlinePTX.cpp
  ListSteps.cpp
  Poison.cpp
  Programs.cpp
  PureChoices.cpp
  Stretches.cpp
  Trail.cpp
  Warps.cpp)
target_link_libraries(cudasan-instrument-init PUBLIC cudasan-instrument-core)

# Core has what the checkers share. The files here are the pipeline, and the
# steps that belong to no checker.
add_subdirectory(Core)
add_subdirectory(Init)
add_subdirectory(Memory)
add_subdirectory(Race)
add_subdirectory(Sync)

add_library(cudasan-instrumentation STATIC
  AddressInitializers.cpp
  DirectCalls.cpp
  DroppedLaunches.cpp
  HostModule.cpp
  InlineChecks.cpp
  KernelSelection.cpp
  LibraryCalls.cpp
  ManagedVariables.cpp
  NvccDialect.cpp
  Pipeline.cpp
  PointerForms.cpp
  PolledFlags.cpp
  Reconvergence.cpp
  Recursion.cpp
  Reductions.cpp
  RegisterCap.cpp
  RuntimeCalls.cpp
  StaticVariables.cpp
  Warpgroups.cpp)
target_link_libraries(cudasan-instrumentation PUBLIC
  cudasan-instrument-init cudasan-instrument-memory
  cudasan-instrument-race cudasan-instrument-sync cudasan-object-version)

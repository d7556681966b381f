add_library(cudasan-instrument-race STATIC
  CheckRaces.cpp
  FollowHandoffs.cpp
  FollowHopper.cpp
  HopperKernels.cpp
  Ownership/IndexBits.cpp
  Ownership/IndexBounds.cpp
  Ownership/IndexForm.cpp
  Ownership/Ownership.cpp
  Ownership/Region.cpp
  Ownership/Uniforms.cpp
  Peeks.cpp
  RaceAccess.cpp
  RaceEntries.cpp
  Rivals.cpp
  SharedShadow.cpp
  Speculation.cpp
  Streams/DependentLaunch.cpp
  Streams/ExposeAddresses.cpp
  Streams/FileTransfers.cpp
  Streams/RecordFootprint.cpp
  Streams/WatchHost.cpp
  FlagIdioms.cpp)
target_link_libraries(cudasan-instrument-race PUBLIC cudasan-instrument-core)

add_library(cudasan-instrument-race STATIC
  CheckRaces.cpp
  FollowHandoffs.cpp
  Peeks.cpp
  RaceAccess.cpp
  Rivals.cpp
  Speculation.cpp
  VolatileUpdates.cpp)
target_link_libraries(cudasan-instrument-race PUBLIC cudasan-instrument-core)

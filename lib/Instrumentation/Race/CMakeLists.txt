add_library(cudasan-instrument-race STATIC
  CheckRaces.cpp
  Peeks.cpp
  RaceAccess.cpp
  Rivals.cpp Speculation.cpp)
target_link_libraries(cudasan-instrument-race PUBLIC cudasan-instrument-core)

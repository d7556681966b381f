add_library(cudasan-instrument-init STATIC
  CheckUses.cpp
  Poison.cpp
  TaintFlow.cpp)
target_link_libraries(cudasan-instrument-init PUBLIC cudasan-instrument-core)

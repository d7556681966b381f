add_library(cudasan-instrument-sync STATIC
  CheckBarriers.cpp)
target_link_libraries(cudasan-instrument-sync PUBLIC cudasan-instrument-core)

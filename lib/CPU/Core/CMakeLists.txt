add_library(cudasan-cpu-thread STATIC
  RunningThread.cpp)
target_link_libraries(cudasan-cpu-thread PUBLIC cudasan-llvm-headers)

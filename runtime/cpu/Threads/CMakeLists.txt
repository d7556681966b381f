add_library(cudasan-cpu-threads OBJECT
  ../RangeAllocator.cpp
  ../Rounding.cpp
  BarrierServices.cpp
  Block.cpp
  BlockWaits.cpp
  DeviceHeap.cpp
  FiberStack.cpp
  Grid.cpp
  PrintBuffer.cpp
  Processor.cpp
  ThreadPool.cpp
  ThreadServices.cpp
  WarpServices.cpp
  Worker.cpp)
target_include_directories(cudasan-cpu-threads PUBLIC ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(cudasan-cpu-threads PUBLIC Boost::context)

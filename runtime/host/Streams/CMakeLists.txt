target_sources(cudasan-host-core PRIVATE
  Cells.cpp
  GraphLaunch.cpp
  GraphMemory.cpp
  GraphShape.cpp
  Graphs.cpp
  OrderChecker.cpp
  StreamHeap.cpp
  StreamOrder.cpp
  Streams.cpp
  UncheckedLibraries.cpp)
target_sources(cudasan-host-wrappers PRIVATE DescribeGraph.cpp WrapGraphs.cpp WrapStreams.cpp)

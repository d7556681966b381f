# Pools and virtual memory.
target_sources(cudasan-host-core PRIVATE
  Annotations.cpp
  LaunchOrder.cpp
  Place.cpp
  PoolEvents.cpp
  PoolMap.cpp
  PoolReports.cpp
  Pools.cpp
  PoolShadow.cpp)
target_sources(cudasan-host-wrappers PRIVATE Marks.cpp Nvtx.cpp WrapMappings.cpp)

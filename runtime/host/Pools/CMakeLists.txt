# Pools and virtual memory.
target_sources(cudasan-host-core PRIVATE Place.cpp PoolMap.cpp)

target_sources(cudasan-host-core PRIVATE ArgumentUse.cpp BoundedEntries.cpp KernelDescription.cpp)

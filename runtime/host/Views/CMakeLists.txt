# Subscripts of cudasan::view.
target_sources(cudasan-host-core PRIVATE Subscript.cpp)
target_sources(cudasan-host-wrappers PRIVATE HostSubscripts.cpp)

# What kernels record of their errors.
target_sources(cudasan-host-core PRIVATE
  DiagnoseFault.cpp
  FaultChannel.cpp
  FaultText.cpp
  HeapTracking.cpp)

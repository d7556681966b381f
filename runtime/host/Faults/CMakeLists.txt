# What kernels record of their errors.
target_sources(cudasan-host-core PRIVATE
  CheckerTables.cpp
  DiagnoseFault.cpp
  DiagnoseFinding.cpp
  FaultChannel.cpp
  FaultText.cpp
  HeapTracking.cpp)

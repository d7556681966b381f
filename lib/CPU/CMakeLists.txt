add_subdirectory(PTX)

add_library(cudasan-cpu STATIC
  Arithmetic.cpp
  Convergence.cpp
  Cycles.cpp
  Descriptor.cpp
  DeviceOperations.cpp
  KernelEntry.cpp
  LinkDeviceCode.cpp
  Retarget.cpp
  RunningThread.cpp
  SharedMemory.cpp
  SpellAsPTX.cpp
  Yields.cpp)
target_link_libraries(cudasan-cpu PUBLIC cudasan-cpu-ptx cudasan-instrumentation)
# The translator emits what RunningThread.cpp defines.
target_link_libraries(cudasan-cpu-ptx PUBLIC cudasan-cpu)

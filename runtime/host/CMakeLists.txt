# GCC keeps libbacktrace in a directory of its own.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libbacktrace.a
  OUTPUT_VARIABLE backtrace_library OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(REPLACE_FILENAME backtrace_library include/backtrace.h OUTPUT_VARIABLE backtrace_header)
find_package(fmt QUIET)
if(NOT EXISTS "${backtrace_header}" OR NOT fmt_FOUND)
  message(FATAL_ERROR "The host runtime needs {fmt} and GCC's libbacktrace. "
    "On Debian: apt-get install libfmt-dev libgcc-12-dev")
endif()
# The rest of that directory is for GCC alone.
configure_file(${backtrace_header} include/backtrace.h COPYONLY)

# Everything that runs without CUDA, and so in the unit tests.
add_library(cudasan-host-core OBJECT
  Adoption.cpp
  BiasedPointers.cpp
  Context.cpp
  Diagnosis.cpp
  Heap.cpp
  HostCall.cpp
  LaunchLog.cpp
  Options.cpp
  ProcessWide.cpp
  Reporter.cpp
  ResetQuarantine.cpp
  Runtime.cpp
  RuntimeBounds.cpp
  RuntimeFaults.cpp
  RuntimeFrees.cpp
  RuntimeKernels.cpp
  RuntimeMemory.cpp
  RuntimeState.cpp
  ShadowTable.cpp
  StackLimit.cpp
  Statistics.cpp
  Symbolizer.cpp
  Uses.cpp
  Watchdog.cpp)
target_include_directories(cudasan-host-core SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_include_directories(cudasan-host-core INTERFACE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(cudasan-host-core PUBLIC cudasan-report ${backtrace_library})

# What ties that to a program, on either device.
add_library(cudasan-host-wrappers OBJECT
  Allocators.cpp
  CudaDevice.cpp
  Process.cpp
  WrapDriver.cpp
  WrapLaunch.cpp
  WrapMemory.cpp
  WrapStatus.cpp
  WrapVariables.cpp)
target_link_libraries(cudasan-host-wrappers PRIVATE cudasan-cuda-headers cudasan-versions)

add_library(cudasan-host-gpu OBJECT AddressSanitizer.cpp NvidiaDriver.cpp WrapGpu.cpp)
target_link_libraries(cudasan-host-gpu PRIVATE cudasan-cuda-headers)

add_subdirectory(Core)
add_subdirectory(Faults)
add_subdirectory(Pools)
add_subdirectory(Ranges)
add_subdirectory(Streams)
add_subdirectory(Views)

set(backtrace_library ${backtrace_library} PARENT_SCOPE)

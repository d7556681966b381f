# Each layer is a target, and may use only those above it here.

# GCC keeps libbacktrace in a directory of its own.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libbacktrace.a
  OUTPUT_VARIABLE backtrace_library OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(REPLACE_FILENAME backtrace_library include/backtrace.h OUTPUT_VARIABLE backtrace_header)
if(NOT EXISTS "${backtrace_header}")
  message(FATAL_ERROR "The host runtime needs GCC's libbacktrace. "
    "On Debian: apt-get install libgcc-12-dev")
endif()
# The rest of that directory is for GCC alone.
configure_file(${backtrace_header} include/backtrace.h COPYONLY)
set(backtrace_library ${backtrace_library} PARENT_SCOPE)

# cudasan_add_layer(NAME SOURCES file... USES target...) makes cudasan-host-NAME.
function(cudasan_add_layer Name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES")
  add_library(cudasan-host-${Name} OBJECT ${ARG_SOURCES})
  target_link_libraries(cudasan-host-${Name} PUBLIC ${ARG_USES})
  set_target_properties(cudasan-host-${Name} PROPERTIES
    UNITY_BUILD ${CUDASAN_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

cudasan_add_layer(support USES cudasan-report cudasan-versions ${backtrace_library} SOURCES
  Support/CodeImage.cpp
  Support/HostCall.cpp
  Support/Instrumenter.cpp
  Support/Launcher.cpp
  Support/Options.cpp
  Support/PythonStack.cpp
  Support/Reporter.cpp
  Support/Span.cpp
  Support/Symbolizer.cpp
  Support/UncheckedLibraries.cpp
  Support/ProcessWide.cpp)
target_include_directories(cudasan-host-support SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)

cudasan_add_layer(device USES cudasan-host-support cudasan-cuda-headers SOURCES
  Device/DriverDevice.cpp
  Device/DriverGraphs.cpp
  Device/DriverPlatform.cpp
  Device/ThreadExit.cpp)

cudasan_add_layer(core USES cudasan-host-support SOURCES
  Core/Annotations.cpp
  Core/BoundedEntries.cpp
  Core/Cells.cpp
  Core/CheckerTables.cpp
  Core/Context.cpp
  Core/DeviceLimits.cpp
  Core/Diagnosis.cpp
  Core/FaultChannel.cpp
  Core/Guard.cpp
  Core/KernelDescription.cpp
  Core/KernelTable.cpp
  Core/MemoryBudget.cpp
  Core/ObjectMap.cpp
  Core/Place.cpp
  Core/PoolMap.cpp
  Core/PoolPlaces.cpp
  Core/Pools.cpp
  Core/PoolShadow.cpp
  Core/ProcessState.cpp
  Core/Quarantine.cpp
  Core/QuarantineInStreams.cpp
  Core/ShadowTable.cpp
  Core/StandIn.cpp
  Core/Statistics.cpp
  Core/StreamLaunches.cpp
  Core/StreamOrder.cpp
  Core/StreamTable.cpp
  Core/Subscript.cpp
  Core/TensorShapeTable.cpp
  Core/Uses.cpp
  Core/ValueTable.cpp)

cudasan_add_layer(checks USES cudasan-host-core SOURCES
  Checks/Allocations/AllocationCheck.cpp
  Checks/Copies/CopyCheck.cpp
  Checks/Copies/HostObjects.cpp
  Checks/Coverage/Coverage.cpp
  Checks/Faults/DiagnoseFault.cpp
  Checks/Faults/DiagnoseFinding.cpp
  Checks/Faults/DiagnoseGfortran.cpp
  Checks/Faults/DiagnoseStuckBlock.cpp
  Checks/Faults/FaultCheck.cpp
  Checks/Faults/FaultText.cpp
  Checks/Frees/FreeCheck.cpp
  Checks/Graphs/GraphCheck.cpp
  Checks/Graphs/GraphLaunch.cpp
  Checks/Graphs/GraphMemory.cpp
  Checks/Graphs/GraphOrder.cpp
  Checks/Graphs/GraphRounds.cpp
  Checks/Launches/BiasedPointers.cpp
  Checks/Launches/BoundedGraphs.cpp
  Checks/Launches/EntryLoader.cpp
  Checks/Launches/FailedLaunches.cpp
  Checks/Launches/LaunchBounds.cpp
  Checks/Launches/Relays.cpp
  Checks/Launches/SharedShadow.cpp
  Checks/Leaks/LeakCheck.cpp
  Checks/Order/OrderCheck.cpp
  Checks/Pools/PoolCheck.cpp
  Checks/Races/Conflicts.cpp
  Checks/Races/Evaluation.cpp
  Checks/Races/GraphRaces.cpp
  Checks/Races/HostRaces.cpp
  Checks/Races/HostWatch.cpp
  Checks/Races/Interval.cpp
  Checks/Races/Lattice.cpp
  Checks/Races/Operation.cpp
  Checks/Races/Overlap.cpp
  Checks/Races/PendingWork.cpp
  Checks/Races/RaceCheck.cpp
  Checks/Races/RaceReport.cpp
  Checks/Races/Region.cpp
  Checks/Races/Sums.cpp
  Checks/TensorMaps/TensorMapCheck.cpp
  Checks/Unseen/Adoption.cpp
  Checks/Values/Downloads.cpp
  Checks/Values/ValueCheck.cpp)

cudasan_add_layer(session USES cudasan-host-checks SOURCES
  Session/Exit.cpp
  Session/Graphs.cpp
  Session/Launch.cpp
  Session/Loading.cpp
  Session/LockedSession.cpp
  Session/Memory.cpp
  Session/Queries.cpp
  Session/StandIns.cpp
  Session/Streams.cpp
  Session/Watchdog.cpp)

# From here on, the code is tied to a real process, and is not in the unit tests.

cudasan_add_layer(driver-api USES cudasan-host-session cudasan-host-device SOURCES
  Intercept/CopyHandlers.cpp
  Intercept/Driver/Table.cpp
  Intercept/Entry.cpp
  Intercept/Nvtx.cpp
  Session/Process.cpp)

cudasan_add_layer(link USES cudasan-host-driver-api SOURCES
  Intercept/Link/HostSubscripts.cpp
  Intercept/Link/Marks.cpp
  Intercept/Link/Registration.cpp
  Intercept/Link/RuntimeApi.cpp
  Intercept/Link/Table.cpp)
# Its weak references to cudart must not make the strong ones weak.
set_source_files_properties(Intercept/Link/Table.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

cudasan_add_layer(link-exit USES cudasan-host-session SOURCES Intercept/Link/Exit.cpp)

cudasan_add_layer(preload USES cudasan-host-session SOURCES
  Intercept/Preload/Compilers.cpp
  Intercept/Preload/Exits.cpp
  Intercept/Preload/Frameworks.cpp
  Intercept/Preload/OpenAcc.cpp)

cudasan_add_layer(gpu USES cudasan-host-support SOURCES
  Device/DriverLibrary.cpp
  Support/AddressSanitizer.cpp)

cudasan_add_layer(interpose USES cudasan-host-driver-api SOURCES Intercept/Driver/Interpose.cpp)

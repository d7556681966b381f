add_library(cudasan-instrumentation STATIC
  AddressInitializers.cpp
  BiasedPointers.cpp
  DeviceRuntime.cpp
  DirectCalls.cpp
  Findings.cpp
  HiddenArguments.cpp
  HostModule.cpp
  Init/CheckUses.cpp
  Init/Poison.cpp
  Init/TaintFlow.cpp
  InlineChecks.cpp
  KernelInfo.cpp
  KernelSelection.cpp
  LibraryCalls.cpp
  ManagedVariables.cpp
  Memory/AddressTracer.cpp
  Memory/Annotations.cpp
  Memory/ArgumentUses.cpp
  Memory/BindMarkers.cpp
  Memory/BoundedEntry.cpp
  Memory/CheckGroup.cpp
  Memory/Conditions.cpp
  Memory/EmitChecks.cpp
  Memory/Escapes.cpp
  Memory/FoldMarkers.cpp
  Memory/HeapCalls.cpp
  Memory/HoistInvariantLoads.cpp
  Memory/IndexCheck.cpp
  Memory/IntegerAddresses.cpp
  Memory/LookUpPlacement.cpp
  Memory/MarkAccesses.cpp
  Memory/Marker.cpp
  Memory/MarkerParking.cpp
  Memory/NullChoices.cpp
  Memory/OriginTracer.cpp
  Memory/Recovery.cpp
  Memory/ReportBlock.cpp
  Memory/Span.cpp
  Memory/VariableLists.cpp
  Memory/VersionLoops.cpp
  ModuleState.cpp
  NvccDialect.cpp
  Pipeline.cpp
  ProductFusion.cpp
  Race/CheckRaces.cpp
  Race/Peeks.cpp
  Race/RaceAccess.cpp
  Race/Rivals.cpp
  Race/StorePins.cpp
  Reconvergence.cpp
  Recursion.cpp
  RegisterCap.cpp
  Resources.cpp
  SiteTable.cpp
  SourceFrames.cpp
  StaticVariables.cpp
  Sync/CheckBarriers.cpp
  Threads.cpp)
target_link_libraries(cudasan-instrumentation PUBLIC cudasan-analysis cudasan-filter)

set(bitcode ${PROJECT_BINARY_DIR}/runtime/device/Runtime.bc)
add_dependencies(cudasan-instrumentation cudasan-device-runtime)
set_source_files_properties(DeviceRuntime.cpp PROPERTIES
  COMPILE_DEFINITIONS CUDASAN_DEVICE_BITCODE="${bitcode}"
  OBJECT_DEPENDS ${bitcode})

add_library(cudasan-instrument-memory STATIC
  AddressTracer.cpp
  Annotations.cpp
  ArgumentUses.cpp
  BiasedPointers.cpp
  BindMarkers.cpp
  CheckGroup.cpp
  CheckMotion.cpp
  Closures.cpp
  Conditions.cpp
  EmitChecks.cpp
  Escapes.cpp
  FoldMarkers.cpp
  GroupRecord.cpp
  HoistInvariantLoads.cpp
  IntegerAddresses.cpp
  Sinking.cpp
  MarkAccesses.cpp
  MarkerParking.cpp
  NullChoices.cpp
  OriginTracer.cpp
  Recovery.cpp
  Span.cpp
  VariableLists.cpp
  VersionLoops.cpp)
target_link_libraries(cudasan-instrument-memory PUBLIC cudasan-instrument-core)

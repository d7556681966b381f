add_library(cudasan-analysis STATIC
  AddressConversion.cpp
  AsyncPTX.cpp
  AtomicUpdate.cpp
  BarrierDivergence.cpp
  BarrierPhases.cpp
  BlockMapping.cpp
  CudaFunctions.cpp
  FlagAccess.cpp
  GuardBuilder.cpp
  Guards.cpp
  GuardsOfLoops.cpp
  InductiveRange.cpp
  InlinePTX.cpp
  IntrinsicAccesses.cpp
  LinearForm.cpp
  MatrixExtent.cpp
  MemoryAccess.cpp
  PointerBase.cpp
  Reachability.cpp
  Scopes.cpp
  SpinLoops.cpp
  StaticObject.cpp
  Subscripts.cpp
  Synchronization.cpp)
target_link_libraries(cudasan-analysis PUBLIC cudasan-ptx)

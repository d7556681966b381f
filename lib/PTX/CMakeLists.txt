add_library(cudasan-ptx STATIC
  Evaluator.cpp
  Expression.cpp
  Integers.cpp
  Parser.cpp
  Scanner.cpp)
target_link_libraries(cudasan-ptx PUBLIC cudasan-llvm-headers)

add_library(cudasan-lift STATIC
  Module.cpp
  Lift/AddressRoles.cpp
  Lift/Addresses.cpp
  Lift/Body.cpp
  Lift/Calls.cpp
  Lift/DeadLanes.cpp
  Lift/Depot.cpp
  Lift/Frame.cpp
  Lift/InlinePTX.cpp
  Lift/Instructions.cpp
  Lift/Lift.cpp
  Lift/SourceLines.cpp
  Lift/Symbols.cpp
  Lift/VectorRegisters.cpp)
target_link_libraries(cudasan-lift PUBLIC cudasan-ptx)

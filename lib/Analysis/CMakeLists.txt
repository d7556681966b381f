add_library(cudasan-analysis STATIC
  LinearForm.cpp
  MemoryAccess.cpp
  PTXExpression.cpp
  PTXParser.cpp
  PTXScanner.cpp
  Reachability.cpp
  StaticObject.cpp)
target_link_libraries(cudasan-analysis PUBLIC cudasan-llvm-headers)

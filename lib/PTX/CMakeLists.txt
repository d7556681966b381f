add_library(cudasan-ptx STATIC
  Evaluator.cpp
  Expression.cpp
  Parser.cpp
  Scanner.cpp)
target_link_libraries(cudasan-ptx PUBLIC cudasan-llvm-headers)

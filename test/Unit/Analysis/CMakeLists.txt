cudasan_add_unit_test(analysis-tests
  SOURCES PTXParserTest.cpp
  LIBRARIES cudasan-analysis LLVM)

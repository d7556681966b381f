cudasan_add_unit_test(ptx-tests
  SOURCES MutatedPTXTest.cpp ParserTest.cpp TranslatePTXTest.cpp
  LIBRARIES cudasan-analysis cudasan-cpu-ptx LLVM)

cudasan_add_unit_test(ptx-tests
  SOURCES MutatedPTXTest.cpp TranslatePTXTest.cpp
  LIBRARIES cudasan-cpu-ptx LLVM)

cudasan_add_unit_test(ptx-tests
  SOURCES TranslatePTXTest.cpp
  LIBRARIES cudasan-cpu-ptx LLVM)

cudasan_add_unit_test(driver-tests
  SOURCES NvccTest.cpp RewriteTest.cpp
  LIBRARIES cudasan-driver-lib)

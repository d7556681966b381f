cudasan_add_unit_test(driver-tests
  SOURCES CacheKeyTest.cpp NvccTest.cpp RewriteTest.cpp UncheckedLinkTest.cpp
  LIBRARIES cudasan-driver-lib)

cudasan_add_unit_test(driver-tests
  SOURCES CacheKeyTest.cpp LinkSurveyTest.cpp NvccTest.cpp RewriteTest.cpp
  LIBRARIES cudasan-driver-lib)

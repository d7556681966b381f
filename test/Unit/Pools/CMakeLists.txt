cudasan_add_unit_test(pools-tests
  SOURCES PoolsTest.cpp RangesTest.cpp
  LIBRARIES cudasan-host-core cudasan-report)

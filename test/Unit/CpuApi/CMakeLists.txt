cudasan_add_unit_test(cpu-api-tests
  SOURCES MemoryTest.cpp SchedulerTest.cpp ${PROJECT_SOURCE_DIR}/runtime/cpu/RangeAllocator.cpp
  LIBRARIES cudasan-cpu-core)

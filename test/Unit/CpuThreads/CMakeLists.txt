find_package(Boost CONFIG REQUIRED COMPONENTS context)
set(Cpu ${PROJECT_SOURCE_DIR}/runtime/cpu)
cudasan_add_unit_test(cpu-thread-tests
  SOURCES ThreadsTest.cpp ${Cpu}/RangeAllocator.cpp ${Cpu}/Threads/FiberStack.cpp
          ${Cpu}/Threads/PrintBuffer.cpp
  LIBRARIES Boost::context)
target_include_directories(cpu-thread-tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime)

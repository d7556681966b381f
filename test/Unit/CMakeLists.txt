# Builds the unit tests, which lit runs with the rest of the suite.
find_package(GTest CONFIG REQUIRED)
set(CMAKE_UNITY_BUILD ${CUDASAN_UNITY})

# cudasan_add_unit_test(NAME SOURCES file... [LIBRARIES target...])
function(cudasan_add_unit_test NAME)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LIBRARIES")
  add_executable(${NAME} ${ARG_SOURCES})
  target_link_libraries(${NAME} PRIVATE
    ${ARG_LIBRARIES} GTest::gmock GTest::gtest GTest::gtest_main)
  # lit takes every file in this directory for a test program.
  set_target_properties(${NAME} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/Unit/bin)
endfunction()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

file(GLOB Lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(List IN LISTS Lists)
  cmake_path(GET List PARENT_PATH Directory)
  add_subdirectory(${Directory})
endforeach()

cmake_minimum_required(VERSION 3.25)
project(cudasan VERSION 0.1.0 LANGUAGES C CXX)

option(CUDASAN_WERROR "Treat warnings as errors" OFF)
option(CUDASAN_TESTS "Build the tests" ON)
option(CUDASAN_ONLY_RUN "For the wheel: only `cudasan run`, with LLVM linked in" OFF)
option(CUDASAN_UNITY "Compile several sources at once, which makes a first build quicker" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra $<$<BOOL:${CUDASAN_WERROR}>:-Werror>)
include_directories(include lib)

include(cmake/Dependencies.cmake)
include(cmake/Flang.cmake)
include(cmake/Versions.cmake)
include(cmake/HostSanitizer.cmake)
# clang-tidy looks for it above the combined sources.
configure_file(.clang-tidy .clang-tidy COPYONLY)

# The build tree has the shape of an installed prefix, because the driver finds
# its files relative to itself.
set(CUDASAN_RESOURCE_DIR ${PROJECT_BINARY_DIR}/lib/cudasan)
file(MAKE_DIRECTORY ${CUDASAN_RESOURCE_DIR})
# The headers that users include. Those in ABI/ are not installed.
foreach(Header cudasan.h pool.h view.h)
  configure_file(include/cudasan/${Header} include/cudasan/${Header} COPYONLY)
endforeach()

add_subdirectory(lib)
add_subdirectory(runtime)
add_subdirectory(tools)
if(CUDASAN_ONLY_RUN)
  include(cmake/Wheel.cmake)
else()
  include(cmake/Install.cmake)
endif()
if(CUDASAN_TESTS)
  add_subdirectory(test)
endif()

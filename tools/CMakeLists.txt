add_executable(cudasan-driver driver/Main.cpp)
target_link_libraries(cudasan-driver PRIVATE cudasan-driver-lib)
target_link_options(cudasan-driver PRIVATE LINKER:--gc-sections)
string(REGEX MATCH "^[0-9]+" CudaMajor ${CUDASAN_CUDA_VERSION})
target_compile_definitions(cudasan-driver PRIVATE
  CUDASAN_CONFIGURED_CUDA_MAJOR=${CudaMajor}
  CUDASAN_CONFIGURED_CLANG="${CUDASAN_CLANG}"
  CUDASAN_CONFIGURED_CUDA="${CUDASAN_CUDA_ROOT}")
set_target_properties(cudasan-driver PROPERTIES
  OUTPUT_NAME cudasan-clang++
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_custom_command(TARGET cudasan-driver POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink cudasan-clang++ ${PROJECT_BINARY_DIR}/bin/clang++
  BYPRODUCTS ${PROJECT_BINARY_DIR}/bin/clang++
  VERBATIM)

set(StandInDir ${CUDASAN_RESOURCE_DIR}/cpu)
add_executable(cudasan-stand-in driver/StandIn.cpp)
set_target_properties(cudasan-stand-in PROPERTIES
  OUTPUT_NAME ptxas
  RUNTIME_OUTPUT_DIRECTORY ${StandInDir})
add_custom_command(TARGET cudasan-stand-in POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink ptxas ${StandInDir}/fatbinary
  BYPRODUCTS ${StandInDir}/fatbinary
  VERBATIM)
add_dependencies(cudasan-driver cudasan-stand-in)

configure_file(driver/mixed-command.h ${CUDASAN_RESOURCE_DIR}/mixed-command.h COPYONLY)

set(ShareDir ${PROJECT_BINARY_DIR}/share/cudasan)
configure_file(cmake/toolchain.cmake.in ${ShareDir}/toolchain.cmake @ONLY)
configure_file(cmake/cuda-rules.cmake ${ShareDir}/cuda-rules.cmake COPYONLY)

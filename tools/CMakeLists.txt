add_subdirectory(cudasan)
add_subdirectory(instrument)
if(CUDASAN_FLANG)
  add_subdirectory(fortran)
endif()

add_executable(cudasan-run run/Main.cpp)
target_link_libraries(cudasan-run PRIVATE cudasan-driver-lib)
target_link_options(cudasan-run PRIVATE LINKER:--gc-sections)
target_compile_definitions(cudasan-run PRIVATE CUDASAN_CONFIGURED_CLANG="${CUDASAN_CLANG}")
set_target_properties(cudasan-run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CUDASAN_RESOURCE_DIR})
foreach(File sitecustomize cudasan_hooks/__init__ cudasan_hooks/cupy_pool cudasan_hooks/pytest_plugin
    cudasan_hooks/runtime cudasan_hooks/torch_allocator)
  configure_file(python/${File}.py ${CUDASAN_RESOURCE_DIR}/python/${File}.py COPYONLY)
endforeach()

add_executable(cudasan-driver driver/Main.cpp)
target_link_libraries(cudasan-driver PRIVATE cudasan-driver-lib cudasan-object-version)
target_link_options(cudasan-driver PRIVATE LINKER:--gc-sections)
string(REGEX MATCH "^[0-9]+" CudaMajor ${CUDASAN_CUDA_VERSION})
target_compile_definitions(cudasan-driver PRIVATE
  CUDASAN_CONFIGURED_CUDA_MAJOR=${CudaMajor}
  CUDASAN_CONFIGURED_CLANG="${CUDASAN_CLANG}")
set_target_properties(cudasan-driver PROPERTIES
  OUTPUT_NAME cudasan-clang++
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The driver tells from its name what it stands in for.
foreach(Name clang++ cudasan-nvcc cudasan-flang cudasan-gfortran)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  file(CREATE_LINK cudasan-clang++ ${PROJECT_BINARY_DIR}/bin/${Name} SYMBOLIC)
endforeach()
include(driver/StandInToolkits.cmake)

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

add_executable(cudasan-ptxas driver/Assemble.cpp)
target_include_directories(cudasan-ptxas PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(cudasan-ptxas PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CUDASAN_RESOURCE_DIR})
add_dependencies(cudasan-driver cudasan-ptxas)

foreach(Header cache-key.h mixed-command.h nvcc-atomics.h nvcc-compatibility.h nvcc-dialect.h
    nvcc-intrinsics.h nvcc-prelude.h)
  configure_file(driver/${Header} ${CUDASAN_RESOURCE_DIR}/${Header} COPYONLY)
endforeach()

set(ShareDir ${PROJECT_BINARY_DIR}/share/cudasan)
foreach(File cuda-rules cudasan-config fortran-rules launchers options toolchain)
  configure_file(cmake/${File}.cmake ${ShareDir}/${File}.cmake COPYONLY)
endforeach()
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${ShareDir}/cudasan-config-version.cmake
  COMPATIBILITY SameMinorVersion)

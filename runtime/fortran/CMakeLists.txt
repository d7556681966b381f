set(Directory ${CUDASAN_RESOURCE_DIR}/fortran)
file(MAKE_DIRECTORY ${Directory}/modules)

add_custom_command(OUTPUT cudafor.o ${Directory}/modules/cudafor.mod
  COMMAND ${CUDASAN_FLANG} -c -O2 -fPIC -w -module-dir ${Directory}/modules
          -x f95-cpp-input -cpp ${CMAKE_CURRENT_SOURCE_DIR}/cudafor.cuf -o cudafor.o
  # flang leaves a module file alone if it has not changed.
  COMMAND ${CMAKE_COMMAND} -E touch ${Directory}/modules/cudafor.mod
  DEPENDS cudafor.cuf Constants.inc Properties.inc
  VERBATIM)

add_library(cudasan-cudafor STATIC Api.cpp Launches.cpp Memory.cpp Transfers.cpp cudafor.o)
target_include_directories(cudasan-cudafor SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(cudasan-cudafor PRIVATE cudasan-cuda-headers)
# Reports' stacks start at the caller of an entry point, which has to stay on them.
target_compile_options(cudasan-cudafor PRIVATE -fno-optimize-sibling-calls)
target_compile_definitions(cudasan-cudafor PRIVATE FLANG_LITTLE_ENDIAN=1)
set_target_properties(cudasan-cudafor PROPERTIES
  OUTPUT_NAME cudafor ARCHIVE_OUTPUT_DIRECTORY ${Directory} CXX_VISIBILITY_PRESET default)

add_custom_command(OUTPUT ${Directory}/device.bc
  COMMAND ${compile_for_device} -fno-strict-aliasing -O1
          -isystem ${LLVM_INCLUDE_DIR} -emit-llvm -c
          ${CMAKE_CURRENT_SOURCE_DIR}/Device.cpp -o ${Directory}/device.bc
  DEPENDS Device.cpp
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(cudasan-fortran-device ALL DEPENDS ${Directory}/device.bc)

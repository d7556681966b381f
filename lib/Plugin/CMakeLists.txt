add_library(cudasan-pass-options OBJECT Options.cpp)
target_link_libraries(cudasan-pass-options PRIVATE cudasan-llvm-headers)
target_compile_definitions(cudasan-pass-options PRIVATE
  CUDASAN_DEFAULT_PTXAS="${CUDASAN_CUDA_ROOT}/bin/ptxas")

# It links no LLVM library: the program that loads it supplies LLVM.
add_library(cudasan-plugin MODULE Plugin.cpp)
target_link_libraries(cudasan-plugin PRIVATE cudasan-pass-options cudasan-cpu cudasan-instrumentation)
target_compile_definitions(cudasan-plugin PRIVATE CUDASAN_VERSION="${PROJECT_VERSION}")
set_target_properties(cudasan-plugin PROPERTIES
  PREFIX "" OUTPUT_NAME CudaSanitizer
  LIBRARY_OUTPUT_DIRECTORY ${CUDASAN_RESOURCE_DIR})

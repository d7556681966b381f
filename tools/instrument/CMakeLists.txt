add_executable(cudasan-instrument Answer.cpp Compile.cpp Imports.cpp Main.cpp)
target_link_libraries(cudasan-instrument PRIVATE
  cudasan-pass-options cudasan-cpu cudasan-instrumentation cudasan-lift cudasan-image)
set_target_properties(cudasan-instrument PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CUDASAN_RESOURCE_DIR}
  UNITY_BUILD ${CUDASAN_UNITY})

if(CUDASAN_ONLY_RUN)
  # As files, because LLVM's targets for them pull in libraries that no member we use needs.
  execute_process(COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-config --link-static --libfiles
      nvptx passes frontendoffloading
    OUTPUT_VARIABLE Archives OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(Archives)
  find_library(CUDASAN_ZLIB libz.a REQUIRED)
  target_link_libraries(cudasan-instrument PRIVATE
    "$<LINK_GROUP:RESCAN,${Archives}>" ${CUDASAN_ZSTD} ${CUDASAN_ZLIB})
  target_link_options(cudasan-instrument PRIVATE LINKER:--gc-sections)
else()
  target_link_libraries(cudasan-instrument PRIVATE LLVM)
endif()

# The report tool. It links no LLVM, so that it runs wherever programs do.
add_executable(cudasan-tool
  Heading.cpp
  LogLine.cpp
  Main.cpp
  Merge.cpp
  Prefixes.cpp
  ReadFiles.cpp
  ReadJson.cpp
  ReadText.cpp
  Untangler.cpp
  WriteSarif.cpp
  WriteText.cpp)
target_link_libraries(cudasan-tool PRIVATE cudasan-report)
target_compile_definitions(cudasan-tool PRIVATE CUDASAN_VERSION="${PROJECT_VERSION}")
set_target_properties(cudasan-tool PROPERTIES
  OUTPUT_NAME cudasan
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  UNITY_BUILD ${CUDASAN_UNITY}
  UNITY_BUILD_BATCH_SIZE 0)

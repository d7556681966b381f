# How reports are suppressed, formatted and written. The report tool shares some of it.
set(sources Bug.cpp Color.cpp Log.cpp Names.cpp Origin.cpp Records.cpp Shorten.cpp
  Suppressions.cpp Text.cpp)
target_sources(cudasan-host-core PRIVATE ${sources})
target_link_libraries(cudasan-host-core PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(${sources} TARGET_DIRECTORY cudasan-host-core
  PROPERTIES UNITY_GROUP output)
set_target_properties(cudasan-host-core PROPERTIES
  UNITY_BUILD ${CUDASAN_UNITY} UNITY_BUILD_MODE GROUP)

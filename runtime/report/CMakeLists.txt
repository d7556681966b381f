# How reports are suppressed, formatted and written: for the runtime and the report tool.
find_package(fmt REQUIRED)
add_library(cudasan-report OBJECT Bug.cpp Color.cpp Fold.cpp LibraryFrames.cpp Log.cpp Names.cpp
  Origin.cpp Records.cpp Shorten.cpp Suppressions.cpp Text.cpp TextReport.cpp)
target_include_directories(cudasan-report PUBLIC ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(cudasan-report PUBLIC fmt::fmt-header-only nlohmann_json::nlohmann_json)

# How reports are suppressed, formatted and written. The report tool shares some of it.
target_sources(cudasan-host-core PRIVATE Bug.cpp Color.cpp Log.cpp Names.cpp Origin.cpp
  Records.cpp Shorten.cpp Suppressions.cpp Text.cpp)
target_link_libraries(cudasan-host-core PRIVATE nlohmann_json::nlohmann_json)

add_library(cudasan-object-version STATIC ObjectVersion.cpp)
target_link_libraries(cudasan-object-version PRIVATE cudasan-versions)

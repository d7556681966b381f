add_library(cudasan-filter STATIC IgnoreList.cpp IgnoreListFile.cpp KernelFilter.cpp SourceName.cpp)
# The plugin takes LLVM's code from the compiler that loads it.
target_link_libraries(cudasan-filter PUBLIC cudasan-llvm-headers)

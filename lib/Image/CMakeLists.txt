add_library(cudasan-image STATIC Cubin.cpp Image.cpp LineTable.cpp)
target_link_libraries(cudasan-image PUBLIC cudasan-llvm-headers ${CUDASAN_ZSTD} ${CUDASAN_LZ4})

# A site's own toolchain file.
set(CMAKE_C_FLAGS_INIT -DFROM_THE_CHAINED_FILE)

add_executable(cudasan-lower-cuf Main.cpp)
target_link_libraries(cudasan-lower-cuf PRIVATE cudasan-fortran)
target_link_options(cudasan-lower-cuf PRIVATE LINKER:--gc-sections)
set_target_properties(cudasan-lower-cuf PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CUDASAN_RESOURCE_DIR}/fortran)
configure_file(carrier.cu ${CUDASAN_RESOURCE_DIR}/fortran/carrier.cu COPYONLY)

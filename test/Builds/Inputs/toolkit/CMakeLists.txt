# A project that runs the toolkit's nvcc itself, and links with the C++ compiler.
cmake_minimum_required(VERSION 3.18)
project(toolkit LANGUAGES CXX)
find_package(CUDAToolkit REQUIRED)

set(Source ${PROJECT_SOURCE_DIR}/../../../../docs/examples/fill.cu)
add_custom_command(OUTPUT fill.o COMMAND ${CUDAToolkit_BIN_DIR}/nvcc -c ${Source} -o fill.o)
add_executable(fill fill.o)
set_target_properties(fill PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(fill PRIVATE CUDA::cudart_static)

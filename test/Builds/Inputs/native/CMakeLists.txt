# A project that insists on the machine's own GPU, and has an option for GCC alone.
cmake_minimum_required(VERSION 3.24)
project(native LANGUAGES CXX)
set(CMAKE_CUDA_ARCHITECTURES native)
enable_language(CUDA)
add_library(kernels STATIC ../../../CMake/Inputs/kernel.cu)
target_compile_options(kernels PRIVATE -fno-gnu-unique)

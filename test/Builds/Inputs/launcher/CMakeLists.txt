# As in Kokkos, kernels are C++ sources that a launcher hands to the nvcc in NVCC.
cmake_minimum_required(VERSION 3.18)
project(launcher LANGUAGES CXX)
find_package(CUDAToolkit REQUIRED)
add_subdirectory(kernels)
add_executable(app ../../../CMake/Inputs/main.cpp)
target_link_libraries(app PRIVATE kernels)

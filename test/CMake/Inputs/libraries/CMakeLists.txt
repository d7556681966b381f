# Kernels in a shared library that Fortran links, and in one that C loads.
cmake_minimum_required(VERSION 3.18)
project(libraries LANGUAGES C Fortran CUDA)
find_package(CUDAToolkit REQUIRED)

# As written for nvcc.
string(APPEND CMAKE_CUDA_FLAGS " --expt-relaxed-constexpr -Xcompiler=-Wall")
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)

add_library(linked SHARED ../kernel.cu)
target_link_libraries(linked PUBLIC CUDA::cudart)
add_executable(fortran main.f90)
target_link_libraries(fortran PRIVATE linked)

add_library(loaded MODULE ../kernel.cu)
add_executable(loader loader.c)
target_link_libraries(loader PRIVATE ${CMAKE_DL_LIBS})

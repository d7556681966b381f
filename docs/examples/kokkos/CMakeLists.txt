cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX)

set(KOKKOS_SOURCE "" CACHE PATH "A checkout of Kokkos")
add_subdirectory(${KOKKOS_SOURCE} kokkos)

add_executable(shift shift.cpp)
target_link_libraries(shift PRIVATE Kokkos::kokkos)

cmake_minimum_required(VERSION 3.25)
project(solver Fortran)

add_library(state STATIC state.cuf step.F90)
target_compile_options(state PRIVATE -cuda)
target_compile_definitions(state PRIVATE GAIN=3)
add_executable(solver main.cuf)
target_link_libraries(solver PRIVATE state)

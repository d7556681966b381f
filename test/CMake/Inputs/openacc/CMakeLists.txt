cmake_minimum_required(VERSION 3.25)
project(offload Fortran)

add_executable(offload ${DOCS}/examples/fortran/offload.f90)
target_compile_options(offload PRIVATE -fopenacc)
target_link_options(offload PRIVATE -fopenacc)

# Amends CMake's rules for CUDA, once it has identified the compiler.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

# The driver links device code as part of the host link. CMake's separate step
# cannot read the objects that Clang 22 makes.
set(CMAKE_CUDA_COMPILER_HAS_DEVICE_LINK_PHASE FALSE)

# Where nobody chose an architecture, CMake has just cached the one that it
# probed with. Separable code for that one runs on no other GPU, so leave the
# choice to the driver. The help text tells CMake's entry from a user's.
get_property(_cudasan_help CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY HELPSTRING)
if(CMAKE_CUDA_COMPILER_PRODUCED_OUTPUT AND "$ENV{CUDAARCHS}" STREQUAL ""
    AND "$CACHE{CMAKE_CUDA_ARCHITECTURES}" STREQUAL "75"
    AND _cudasan_help STREQUAL "CUDA architectures")
  set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE OFF)
endif()

# To learn what "native" is, CMake probes with "all", which may hold some that
# the toolkit has dropped. The toolchain file gives that probe one that works.
if(_cudasan_probing AND NOT CMAKE_CUDA_ABI_COMPILED AND CMAKE_CUDA_ARCHITECTURES STREQUAL "all")
  set(CMAKE_CUDA_ARCHITECTURES OFF)
endif()

# CMake 4 adds this flag, then cannot read the link that tells it the system's
# library directories. The driver adds it to the links that need it.
string(REPLACE "--offload-link" "" CMAKE_CUDA_LINK_EXECUTABLE
  "${CMAKE_CUDA_LINK_EXECUTABLE}")

# Builds an unedited CMake project with -fsanitize=cuda-memory.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

set(CUDASAN_CHAINED_TOOLCHAIN_FILE "" CACHE FILEPATH "Another toolchain file, to be read first")
if(CUDASAN_CHAINED_TOOLCHAIN_FILE)
  include("${CUDASAN_CHAINED_TOOLCHAIN_FILE}")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/options.cmake")
get_property(_cudasan_probing GLOBAL PROPERTY IN_TRY_COMPILE)

if(NOT CUDAToolkit_ROOT)
  set(CUDAToolkit_ROOT "$ENV{CUDAToolkit_ROOT}")
endif()
# An nvcc that was named still chooses the toolkit.
if(NOT CUDAToolkit_ROOT AND CMAKE_CUDA_COMPILER MATCHES "^(.+)/bin/nvcc$")
  set(CUDAToolkit_ROOT "${CMAKE_MATCH_1}")
endif()
_cudasan_find_toolkit(CUDAToolkit_ROOT "${CUDAToolkit_ROOT}")
set(CUDAToolkit_ROOT "${CUDAToolkit_ROOT}" CACHE PATH "The CUDA toolkit")

# CMake takes it for Clang. It accepts the project's options for nvcc as well.
set(CMAKE_CUDA_COMPILER "${_cudasan_prefix}/bin/cudasan-nvcc")
if(CUDASAN_FORTRAN)
  set(CMAKE_Fortran_COMPILER "${_cudasan_prefix}/bin/cudasan-${CUDASAN_FORTRAN}")
endif()
if(CUDASAN_FORTRAN STREQUAL "flang")
  set(CMAKE_USER_MAKE_RULES_OVERRIDE_Fortran "${CMAKE_CURRENT_LIST_DIR}/fortran-rules.cmake")
endif()
set(CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA "${CMAKE_CURRENT_LIST_DIR}/cuda-rules.cmake")
# What "native" stands for, unless CMake finds a GPU. Neither build needs one.
# CMake 4's probe exits with 0 where there is none, and CMake then takes its
# complaint for an architecture.
function(_cudasan_correct_native Variable Access Value)
  if(Access STREQUAL "MODIFIED_ACCESS" AND Value MATCHES "^No CUDA")
    set(${Variable} 75 PARENT_SCOPE)
  endif()
endfunction()
if(CUDASAN_DEVICE STREQUAL "cpu" OR CUDASAN_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES_NATIVE 75-real)
  variable_watch(CMAKE_CUDA_ARCHITECTURES_NATIVE _cudasan_correct_native)
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES
  CUDASAN_CHAINED_TOOLCHAIN_FILE CUDASAN_FORTRAN CUDASAN_DEVICE CUDAToolkit_ROOT
  CMAKE_CUDA_ABI_COMPILED)

# Directory options, because many projects overwrite CMAKE_<LANG>_FLAGS.
set(_cudasan_compiling "")
set(_cudasan_linking "")
if(_cudasan_probing AND NOT CMAKE_CUDA_ABI_COMPILED)
  # CMake learns the system's library directories from its first link, and can
  # read only a plain one.
  set(_cudasan_flags -fno-sanitize=cuda --no-device-link)
else()
  _cudasan_flags(_cudasan_flags)
endif()
if(NOT _cudasan_probing)
  _cudasan_host_options(_cudasan_compiling)
  _cudasan_link_options(_cudasan_host_link "${CUDAToolkit_ROOT}")
  _cudasan_append_if(_cudasan_linking "$<LINK_LANGUAGE:C,CXX,Fortran>" ${_cudasan_host_link})
  if(CUDASAN_FORTRAN)
    set(_cudasan_fortran ${_cudasan_flags} "--cuda-path=${CUDAToolkit_ROOT}")
    _cudasan_append_if(_cudasan_compiling "$<COMPILE_LANGUAGE:Fortran>" ${_cudasan_fortran})
    _cudasan_append_if(_cudasan_linking "$<LINK_LANGUAGE:Fortran>" ${_cudasan_fortran})
  endif()
  include("${CMAKE_CURRENT_LIST_DIR}/launchers.cmake")
endif()
# CMake gives nvcc the first, and projects rely on it for GCC's options.
list(APPEND _cudasan_flags -forward-unknown-to-host-compiler "--cuda-path=${CUDAToolkit_ROOT}")
_cudasan_append_if(_cudasan_compiling "$<COMPILE_LANGUAGE:CUDA>" ${_cudasan_flags})
_cudasan_append_if(_cudasan_linking "$<LINK_LANGUAGE:CUDA>" ${_cudasan_flags})
add_compile_options(${_cudasan_compiling})
add_link_options(${_cudasan_linking})

# With Clang for CUDA, CMake 4 would skip that link, and find_library would then
# miss the system's libraries. cuda-rules.cmake makes the link safe to try.
if(NOT CMAKE_TRY_COMPILE_TARGET_TYPE)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE EXECUTABLE)
endif()

set(CMAKE_CUDA_COMPILER_ID_TEST_FLAGS_FIRST
  "--cuda-path=\"${CUDAToolkit_ROOT}\" --cuda-gpu-arch=sm_75 -fno-sanitize=cuda")

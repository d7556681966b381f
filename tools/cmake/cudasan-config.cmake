# find_package(cudasan): defines cudasan_enable(TARGET...) and cudasan::headers.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

include("${CMAKE_CURRENT_LIST_DIR}/options.cmake")

if(NOT TARGET cudasan::headers)
  add_library(cudasan::headers INTERFACE IMPORTED)
  set_target_properties(cudasan::headers PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_cudasan_prefix}/include")
endif()

# Compiles the targets' CUDA sources with cudasan-nvcc in place of the project's
# compiler, and adds the runtime to every link that they take part in.
function(cudasan_enable)
  get_property(Prefix GLOBAL PROPERTY CUDASAN_PREFIX)
  _cudasan_find_toolkit(Toolkit "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}")
  _cudasan_flags(Flags)
  _cudasan_host_options(Compiling)
  _cudasan_append_if(Compiling "$<COMPILE_LANGUAGE:CUDA>" ${Flags} "--cuda-path=${Toolkit}")
  _cudasan_link_options(Linking "${Toolkit}")

  foreach(Target IN LISTS ARGV)
    if(NOT TARGET ${Target})
      message(FATAL_ERROR "cudasan_enable: there is no target '${Target}'.")
    endif()
    # The toolchain file has done it for every target.
    if(CMAKE_CUDA_COMPILER MATCHES "/cudasan-nvcc$")
      continue()
    endif()
    set_property(TARGET ${Target} PROPERTY CUDA_COMPILER_LAUNCHER
      "${Prefix}/bin/cudasan-nvcc" --in-place-of)
    target_compile_options(${Target} PRIVATE ${Compiling})
    target_link_options(${Target} PUBLIC "$<HOST_LINK:${Linking}>")
  endforeach()
endfunction()

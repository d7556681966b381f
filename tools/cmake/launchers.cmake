# Leads compiler launchers and wrappers that run nvcc to cudasan's.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Kokkos and others compile kernels as C++, through a script that runs `nvcc` or
# $CUDA_ROOT/bin/nvcc. CMake keeps no environment for the build, so the commands
# of such targets get one in front of the script. A script that still finds
# NVIDIA's nvcc is caught by cudasan's ld.

# Sets Out to the words, quoted for a shell whose command is in a build file.
function(_cudasan_quote Out)
  set(Words "")
  foreach(Word IN LISTS ARGN)
    if(NOT Word MATCHES "^[-+=/.,:_a-zA-Z0-9]+$")
      string(REPLACE "'" "'\\''" Word "${Word}")
      set(Word "'${Word}'")
    endif()
    list(APPEND Words "${Word}")
  endforeach()
  list(JOIN Words " " Words)
  set(${Out} "${Words}" PARENT_SCOPE)
endfunction()

function(_cudasan_redirect_directory Directory Environment)
  get_property(Targets DIRECTORY "${Directory}" PROPERTY BUILDSYSTEM_TARGETS)
  get_directory_property(Compiler DIRECTORY "${Directory}" DEFINITION CMAKE_CXX_COMPILER)
  get_filename_component(Compiler "${Compiler}" NAME)
  string(MD5 Settings "${Environment}")
  foreach(Target IN LISTS Targets)
    get_property(Type TARGET ${Target} PROPERTY TYPE)
    if(Type MATCHES "^(INTERFACE_LIBRARY|UTILITY)$")
      continue()
    endif()
    # A target inherits the rules' launchers from its directory and the project.
    get_property(ForRule TARGET ${Target} PROPERTY RULE_LAUNCH_COMPILE)
    get_property(ForC TARGET ${Target} PROPERTY C_COMPILER_LAUNCHER)
    get_property(ForCxx TARGET ${Target} PROPERTY CXX_COMPILER_LAUNCHER)
    if("${ForRule}${ForC}${ForCxx}" MATCHES "^(([^ ;]*/)?s?ccache)*$" AND NOT Compiler MATCHES "nvcc")
      continue()
    endif()
    foreach(Rule RULE_LAUNCH_COMPILE RULE_LAUNCH_LINK)
      get_property(Launcher TARGET ${Target} PROPERTY ${Rule})
      set_property(TARGET ${Target} PROPERTY ${Rule} "${Environment} ${Launcher}")
    endforeach()
    # Make rebuilds when flags change, but not when a launcher does.
    set_property(TARGET ${Target} APPEND PROPERTY COMPILE_DEFINITIONS
      __CUDASAN_SETTINGS_${Settings}__)
  endforeach()

  get_property(Children DIRECTORY "${Directory}" PROPERTY SUBDIRECTORIES)
  foreach(Child IN LISTS Children)
    _cudasan_redirect_directory("${Child}" "${Environment}")
  endforeach()
endfunction()

# Runs when the project has been read, and so has set all its launchers.
function(_cudasan_redirect_launchers)
  get_property(Prefix GLOBAL PROPERTY CUDASAN_PREFIX)
  set(StandIns "${Prefix}/lib/cudasan/for-${CUDASAN_DEVICE}")
  _cudasan_flags(Flags)
  _cudasan_quote(Flags ${Flags} "--cuda-path=$CACHE{CUDAToolkit_ROOT}")
  _cudasan_quote(Environment "${CMAKE_COMMAND}" -E env
    --modify "PATH=path_list_prepend:${StandIns}/nvcc-only"
    "CUDA_HOME=${StandIns}" "CUDA_PATH=${StandIns}" "CUDA_ROOT=${StandIns}"
    "CUDASAN_LAUNCHER_FLAGS=${Flags}")
  # Make and Ninja both expand a single $, as at the end of a kernel filter.
  string(REPLACE "$" "$$" Environment "${Environment}")
  _cudasan_redirect_directory("${CMAKE_SOURCE_DIR}" "${Environment}")
endfunction()

# CMake reads a toolchain file more than once.
get_property(_cudasan_redirects GLOBAL PROPERTY CUDASAN_REDIRECTS_LAUNCHERS)
if(NOT _cudasan_redirects)
  set_property(GLOBAL PROPERTY CUDASAN_REDIRECTS_LAUNCHERS TRUE)
  # For the project's own probes, and its find_program(nvcc).
  set(ENV{PATH} "${_cudasan_prefix}/lib/cudasan/for-${CUDASAN_DEVICE}/nvcc-only:$ENV{PATH}")
  set(ENV{CUDASAN_LAUNCHER_FLAGS} "\"--cuda-path=${CUDAToolkit_ROOT}\"")
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _cudasan_redirect_launchers)
endif()

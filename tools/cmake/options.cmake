# The cache variables of the toolchain file and the package, and their flags.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

set(CUDASAN_CHECKERS cuda-memory CACHE STRING "What to check; empty for a plain build")
set(CUDASAN_DEVICE gpu CACHE STRING "Where kernels run: gpu or cpu")
set(CUDASAN_KERNELS "" CACHE STRING "Check only the kernels that match one of these filters")
set(CUDASAN_EXCLUDED_KERNELS "" CACHE STRING "Leave the kernels that match one of these unchecked")
set(CUDASAN_IGNORELISTS "" CACHE FILEPATH "Files that list functions and sources to leave unchecked")
set(CUDASAN_RECOVER OFF CACHE BOOL "Go on after a bad access")
set(CUDASAN_SUBSCRIPTS ON CACHE BOOL "Check each subscript of an array")
set(CUDASAN_FORTRAN "" CACHE STRING "To check kernels in Fortran: flang or gfortran")
set(CUDASAN_ARCHITECTURES "" CACHE STRING "Build for these in place of the project's choice, as in 80;90")

get_filename_component(_cudasan_prefix "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
set_property(GLOBAL PROPERTY CUDASAN_PREFIX "${_cudasan_prefix}")

# Sets Out to the flags of cudasan-nvcc that the variables ask for.
function(_cudasan_flags Out)
  if(NOT CUDASAN_DEVICE MATCHES "^(gpu|cpu)$")
    message(FATAL_ERROR
      "Invalid value '${CUDASAN_DEVICE}' of CUDASAN_DEVICE; expected gpu or cpu.")
  endif()
  if(NOT CUDASAN_FORTRAN MATCHES "^(flang|gfortran)?$")
    message(FATAL_ERROR
      "Invalid value '${CUDASAN_FORTRAN}' of CUDASAN_FORTRAN; expected flang or gfortran.")
  endif()
  set(Flags -fno-sanitize=cuda -fsanitize-cuda-device=${CUDASAN_DEVICE})
  foreach(Checker IN LISTS CUDASAN_CHECKERS)
    if(NOT Checker MATCHES "^cuda[^,]*$")
      message(FATAL_ERROR
        "Invalid value '${Checker}' in CUDASAN_CHECKERS; expected cuda or one of its parts. "
        "Host sanitizers go in each language's CMAKE_<LANG>_FLAGS.")
    endif()
    list(APPEND Flags -fsanitize=${Checker})
    if(CUDASAN_RECOVER)
      list(APPEND Flags -fsanitize-recover=${Checker})
    endif()
  endforeach()
  foreach(Filter IN LISTS CUDASAN_KERNELS)
    list(APPEND Flags "-fsanitize-cuda-kernel=${Filter}")
  endforeach()
  foreach(Filter IN LISTS CUDASAN_EXCLUDED_KERNELS)
    list(APPEND Flags "-fsanitize-cuda-kernel-exclude=${Filter}")
  endforeach()
  foreach(File IN LISTS CUDASAN_IGNORELISTS)
    get_filename_component(File "${File}" ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
    list(APPEND Flags "-fsanitize-ignorelist=${File}")
  endforeach()
  if(NOT CUDASAN_SUBSCRIPTS)
    list(APPEND Flags -fno-sanitize-cuda-subscripts)
  endif()
  if(CUDASAN_ARCHITECTURES)
    set(Names ${CUDASAN_ARCHITECTURES})
    list(TRANSFORM Names PREPEND sm_ REGEX "^[0-9]")
    list(JOIN Names , Names)
    list(APPEND Flags --no-offload-arch=all --offload-arch=${Names})
  endif()
  set(${Out} "${Flags}" PARENT_SCOPE)
endfunction()

# Sets Out to the toolkit in Root, or to the driver's if Root is empty. The
# driver checks the flags meanwhile, so that a mistake stops the configuration.
function(_cudasan_find_toolkit Out Root)
  _cudasan_flags(Flags)
  if(Root)
    list(APPEND Flags "--cuda-path=${Root}")
  endif()
  get_property(Prefix GLOBAL PROPERTY CUDASAN_PREFIX)
  execute_process(COMMAND "${Prefix}/bin/cudasan-nvcc" ${Flags} --print-cuda-path
    OUTPUT_VARIABLE Root OUTPUT_STRIP_TRAILING_WHITESPACE
    ERROR_VARIABLE Problem RESULT_VARIABLE Status)
  if(NOT Status EQUAL 0)
    message(FATAL_ERROR "${Problem}")
  endif()
  set(${Out} "${Root}" PARENT_SCOPE)
endfunction()

# Appends each further argument to the list Out, to apply where Condition holds.
function(_cudasan_append_if Out Condition)
  foreach(Option IN LISTS ARGN)
    string(REPLACE ">" "$<ANGLE-R>" Option "${Option}")
    list(APPEND ${Out} "$<${Condition}:${Option}>")
  endforeach()
  set(${Out} "${${Out}}" PARENT_SCOPE)
endfunction()

# Sets Out to the compile options of the languages that keep their compilers:
# host stacks need their lines, and C++ may use <cudasan/cudasan.h>.
function(_cudasan_host_options Out)
  get_property(Prefix GLOBAL PROPERTY CUDASAN_PREFIX)
  set(Options "")
  # Naming the system's own directory would break #include_next.
  if(NOT Prefix STREQUAL "/usr")
    _cudasan_append_if(Options "$<COMPILE_LANGUAGE:CXX>" "-isystem${Prefix}/include")
  endif()
  if(CUDASAN_CHECKERS)
    _cudasan_append_if(Options "$<COMPILE_LANGUAGE:C,CXX,Fortran>" -g)
    _cudasan_append_if(Options
      "$<OR:$<COMPILE_LANG_AND_ID:C,GNU,Clang>,$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>>"
      -fno-optimize-sibling-calls)
    _cudasan_append_if(Options "$<COMPILE_LANGUAGE:CXX>" -D__CUDASAN__=1)
    if(NOT CUDASAN_SUBSCRIPTS)
      _cudasan_append_if(Options "$<COMPILE_LANGUAGE:CXX>" -D__CUDASAN_NO_SUBSCRIPTS__=1)
    endif()
  endif()
  set(${Out} "${Options}" PARENT_SCOPE)
endfunction()

# Sets Out to the options with which any compiler links through cudasan's ld.
function(_cudasan_link_options Out Toolkit)
  get_property(Prefix GLOBAL PROPERTY CUDASAN_PREFIX)
  set(Options "-B${Prefix}/lib/cudasan/for-${CUDASAN_DEVICE}/" "LINKER:--cuda-path=${Toolkit}")
  if(NOT CUDASAN_CHECKERS)
    list(APPEND Options -Wl,--no-sanitize)
  endif()
  set(${Out} "${Options}" PARENT_SCOPE)
endfunction()

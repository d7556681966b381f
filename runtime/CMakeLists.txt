# Beside Clang, CMake's choice is lld, which cannot dissolve section groups.
find_program(CUDASAN_GNU_LD ld.bfd REQUIRED)

include_directories(.)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# Symbols that are unique across libraries could not be made local.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)

# clang-tidy looks for it above the combined sources.
configure_file(.clang-tidy .clang-tidy COPYONLY)

add_library(cudasan-cuda-headers INTERFACE)
target_include_directories(cudasan-cuda-headers SYSTEM INTERFACE ${CUDASAN_CUDA_ROOT}/include)

# For the parts that run in kernels, which use no library and no CUDA toolkit.
set(compile_for_device
  ${CUDASAN_CLANG} --target=nvptx64-nvidia-cuda -march=sm_70 --cuda-feature=+ptx63 -nogpulib
  -std=c++17 -ffreestanding -nostdlibinc -fno-exceptions -Wno-unknown-cuda-version
  -Wall -Wextra $<$<BOOL:${CUDASAN_WERROR}>:-Werror>)

add_subdirectory(device)
add_subdirectory(report)
add_subdirectory(host)
add_subdirectory(cpu)
add_subdirectory(gfortran)
if(CUDASAN_FLANG)
  add_subdirectory(fortran)
endif()

set(host_layers cudasan-report cudasan-host-support cudasan-host-device cudasan-host-core
  cudasan-host-checks cudasan-host-session cudasan-host-driver-api)
set(list_symbols ${CMAKE_CURRENT_SOURCE_DIR}/host/ListSymbols.cmake)

# Makes runtime<Suffix>.o and wrap<Suffix>.rsp from the host runtime and a
# device's PARTS. Only the entry points are global, so that the object's copies
# of {fmt}, libbacktrace and C++ templates never meet the program's.
function(cudasan_add_runtime Suffix)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "PARTS;ARCHIVES")
  set(parts ${host_layers} cudasan-host-link cudasan-host-link-exit ${ARG_PARTS})
  list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  set(runtime ${CUDASAN_RESOURCE_DIR}/runtime${Suffix}.o)
  set(wrap_list ${CUDASAN_RESOURCE_DIR}/wrap${Suffix}.rsp)
  add_custom_command(
    OUTPUT ${runtime} ${wrap_list}
    COMMAND ${CUDASAN_GNU_LD} -r --force-group-allocation ${objects} ${backtrace_library}
            ${ARG_ARCHIVES} -o ${runtime}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=__wrap_*
            --keep-global-symbol=__cuda* --keep-global-symbol=cu*
            --keep-global-symbol=__truncsfbf2 ${runtime}
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJECT=${runtime} -DTYPE=T -DPREFIX=__wrap_
            -DOPTION=--wrap= -DOUTPUT=${wrap_list} -P ${list_symbols}
    DEPENDS ${objects} ${parts} ${list_symbols}
    COMMAND_EXPAND_LISTS VERBATIM)
  set(runtime_files ${runtime_files} ${runtime} ${wrap_list} PARENT_SCOPE)
endfunction()

cudasan_add_runtime("" PARTS cudasan-host-gpu)
set(cpu_parts cudasan-cpu-api cudasan-cpu-core cudasan-cpu-threads)
cudasan_add_runtime(-cpu PARTS ${cpu_parts} ARCHIVES ${boost_context_library})

# An executable for the GPU also gets these two, and then sees its libraries' calls.
set(interposer ${CUDASAN_RESOURCE_DIR}/interpose)
add_custom_command(
  OUTPUT ${interposer}.o ${interposer}.rsp
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:cudasan-host-interpose> ${interposer}.o
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJECT=${interposer}.o -DTYPE=W -DPREFIX=
          -DOPTION=--export-dynamic-symbol= -DOUTPUT=${interposer}.rsp -P ${list_symbols}
  DEPENDS $<TARGET_OBJECTS:cudasan-host-interpose> cudasan-host-interpose ${list_symbols}
  VERBATIM)

# The same view for a process whose executable was not linked with the sanitizer.
add_library(cudasan-preload MODULE)
target_link_libraries(cudasan-preload PRIVATE
  ${host_layers} cudasan-host-gpu cudasan-host-interpose cudasan-host-preload)

# The CPU device takes the place of libcuda and of a shared cudart, so each wrapper has to
# get its function's own name.
set(parts ${host_layers} cudasan-host-link ${cpu_parts} cudasan-host-preload)
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
set(objcopy ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy)
set(expose ${CMAKE_CURRENT_SOURCE_DIR}/host/ExposeWrappers.cmake)
add_custom_command(OUTPUT exposed.o
  COMMAND ${CUDASAN_GNU_LD} -r ${objects} -o exposed.o
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJECT=exposed.o -DOUTPUT=exposed.txt -P ${expose}
  COMMAND ${objcopy} --redefine-syms=exposed.txt exposed.o
  COMMAND ${objcopy} --wildcard --set-symbol-visibility=cu*=default
    --set-symbol-visibility=__cuda*=default exposed.o
  DEPENDS ${objects} ${parts} ${expose}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(cudasan-preload-cpu MODULE exposed.o)
target_link_libraries(cudasan-preload-cpu PRIVATE ${backtrace_library} ${boost_context_library})
target_link_options(cudasan-preload-cpu PRIVATE LINKER:-soname,libcuda.so.1 LINKER:-Bsymbolic)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/host/Intercept/Preload/Exports.map)
foreach(Library cudasan-preload cudasan-preload-cpu)
  target_link_options(${Library} PRIVATE LINKER:--version-script=${exports} LINKER:-z,defs)
  set_target_properties(${Library} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CUDASAN_RESOURCE_DIR} LINK_DEPENDS ${exports} LINKER_LANGUAGE CXX)
endforeach()

add_custom_target(cudasan-runtime ALL DEPENDS ${runtime_files} ${interposer}.o ${interposer}.rsp)
add_custom_target(cudasan-runtime-cpu DEPENDS ${CUDASAN_RESOURCE_DIR}/runtime-cpu.o)
add_dependencies(cudasan-runtime cudasan-preload cudasan-preload-cpu cudasan-runtime-cpu)

# Beside Clang, CMake's choice is lld, which cannot dissolve section groups.
find_program(CUDASAN_GNU_LD ld.bfd REQUIRED)

include_directories(.)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# Symbols that are unique across libraries could not be made local.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)

add_library(cudasan-cuda-headers INTERFACE)
target_include_directories(cudasan-cuda-headers SYSTEM INTERFACE ${CUDASAN_CUDA_ROOT}/include)

add_subdirectory(device)
add_subdirectory(report)
add_subdirectory(host)
add_subdirectory(cpu)

# Makes runtime<Suffix>.o and wrap<Suffix>.rsp from the host runtime and a
# device's PARTS. Only the entry points are global, so that the object's copies
# of {fmt}, libbacktrace and C++ templates never meet the program's.
function(cudasan_add_runtime Suffix)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "PARTS;ARCHIVES")
  set(parts cudasan-report cudasan-host-core cudasan-host-wrappers ${ARG_PARTS})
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
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJECT=${runtime} -DOUTPUT=${wrap_list}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/host/ListWrappers.cmake
    DEPENDS ${objects} ${parts} host/ListWrappers.cmake
    COMMAND_EXPAND_LISTS VERBATIM)
  set(runtime_files ${runtime_files} ${runtime} ${wrap_list} PARENT_SCOPE)
endfunction()

cudasan_add_runtime("" PARTS cudasan-host-gpu)
cudasan_add_runtime(-cpu PARTS cudasan-cpu-api cudasan-cpu-core cudasan-cpu-threads
  ARCHIVES ${boost_context_library})

# The driver links this pair into executables for the GPU. Both are empty so far.
set(interposer ${CUDASAN_RESOURCE_DIR}/interpose)
add_custom_command(
  OUTPUT ${interposer}.o ${interposer}.rsp
  COMMAND ${CMAKE_C_COMPILER} -c -x c /dev/null -o ${interposer}.o
  COMMAND ${CMAKE_COMMAND} -E touch ${interposer}.rsp
  VERBATIM)
add_custom_target(cudasan-runtime ALL DEPENDS ${runtime_files} ${interposer}.o ${interposer}.rsp)

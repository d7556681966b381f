set(Directory ${CUDASAN_RESOURCE_DIR}/gfortran)
file(MAKE_DIRECTORY ${Directory})

# An archive, since GCC would embed a plain object twice.
add_custom_command(OUTPUT ${Directory}/libcudasan-bounds.a
  COMMAND ${compile_for_device} -fno-builtin -Os
          -I${PROJECT_SOURCE_DIR}/include -S ${CMAKE_CURRENT_SOURCE_DIR}/BoundsError.cpp -o bounds.ptx
  COMMAND ${CMAKE_COMMAND} -E cat ${CMAKE_CURRENT_SOURCE_DIR}/Symbols.ptx bounds.ptx > bounds.o
  COMMAND ${CMAKE_AR} rcS ${Directory}/libcudasan-bounds.a bounds.o
  DEPENDS BoundsError.cpp Symbols.ptx ${PROJECT_SOURCE_DIR}/include/cudasan/ABI/Core.h
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(cudasan-gfortran-host OBJECT Fallback.cpp)
add_custom_command(OUTPUT ${Directory}/fallback.o
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:cudasan-gfortran-host> ${Directory}/fallback.o
  DEPENDS $<TARGET_OBJECTS:cudasan-gfortran-host> cudasan-gfortran-host
  VERBATIM)
add_custom_target(cudasan-gfortran-runtime ALL
  DEPENDS ${Directory}/libcudasan-bounds.a ${Directory}/fallback.o)

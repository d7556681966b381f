# The plugin embeds this bitcode, so that it works with no file beside it.
# Vector combining would split each load of a shadow entry in two.
set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/Runtime.bc)
add_custom_command(
  OUTPUT ${bitcode}
  COMMAND ${compile_for_device} -fno-strict-aliasing -O2
          -fno-vectorize -fno-slp-vectorize -mllvm -disable-vector-combine
          -I${PROJECT_SOURCE_DIR}/include -emit-llvm -c -MD -MF ${bitcode}.d
          ${CMAKE_CURRENT_SOURCE_DIR}/Runtime.cpp -o ${bitcode}
  DEPENDS Runtime.cpp
  DEPFILE ${bitcode}.d
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(cudasan-device-runtime DEPENDS ${bitcode})

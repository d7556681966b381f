# The plugin embeds this bitcode, so that it works with no file beside it.
# Vector combining would split each load of a shadow entry in two.
set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/Runtime.bc)
add_custom_command(
  OUTPUT ${bitcode}
  COMMAND ${CUDASAN_CLANG} --target=nvptx64-nvidia-cuda -march=sm_70 --cuda-feature=+ptx63 -nogpulib
          -std=c++17 -ffreestanding -nostdlibinc -fno-exceptions -fno-strict-aliasing -O2
          -fno-vectorize -fno-slp-vectorize -mllvm -disable-vector-combine
          -Wno-unknown-cuda-version
          -Wall -Wextra $<$<BOOL:${CUDASAN_WERROR}>:-Werror>
          -I${PROJECT_SOURCE_DIR}/include -emit-llvm -c
          ${CMAKE_CURRENT_SOURCE_DIR}/Runtime.cpp -o ${bitcode}
  DEPENDS Runtime.cpp Barriers.h Calls.h Cells.h Conflicts.h FaultKind.h Faults.h Groups.h
          Hardware.h Heap.h Keys.h LaneWaits.h Ordering.h Poison.h Races.h Record.h Resolve.h Shadow.h
          Thread.h Variables.h
          ${PROJECT_SOURCE_DIR}/include/cudasan/ABI/Checkers.h
          ${PROJECT_SOURCE_DIR}/include/cudasan/ABI/Core.h
          ${PROJECT_SOURCE_DIR}/include/cudasan/ABI/Groups.h
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(cudasan-device-runtime DEPENDS ${bitcode})

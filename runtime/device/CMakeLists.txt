# The plugin embeds this bitcode, so that it works with no file beside it.
# Vector combining would split each load of a shadow entry in two.
set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/Runtime.bc)
add_custom_command(
  OUTPUT ${bitcode}
  COMMAND ${compile_for_device} -fno-strict-aliasing -O2
          -fno-vectorize -fno-slp-vectorize -mllvm -disable-vector-combine
          -I${PROJECT_SOURCE_DIR}/include -emit-llvm -c
          ${CMAKE_CURRENT_SOURCE_DIR}/Runtime.cpp -o ${bitcode}
  DEPENDS Runtime.cpp Barriers.h Calls.h Cells.h Conflicts.h Encounters.h
          FaultKind.h Faults.h Groups.h
          Handoffs/Channels.h Handoffs/Clocks.h Handoffs/Hooks.h Handoffs/Knowledge.h
          Handoffs/Releases.h Handoffs/Search.h Handoffs/Steps.h Handoffs/Summaries.h
          Hopper/ClusterBarrier.h Hopper/Clusters.h Hopper/Copies.h Hopper/Exits.h Hopper/Groups.h Hopper/Lines.h
          Hopper/Ordinary.h Hopper/Products.h Hopper/Proxies.h Hopper/Records.h Hopper/State.h
          TensorMaps.h
          Hardware.h Heap.h Keys.h LaneWaits.h Ordering.h Poison.h RaceCells.h Races.h Record.h Resolve.h Shadow.h
          Thread.h Variables.h Values/Arithmetic.h Values/Interpreter.h Values/Memory.h Values/Notes.h
          Values/QuickTests.h Values/Screening.h Values/Stretch.h Values/Tokens.h Values/Warps.h Values/Words.h
          ${PROJECT_SOURCE_DIR}/include/cudasan/ABI/Checkers.h
          ${PROJECT_SOURCE_DIR}/include/cudasan/ABI/Core.h
          ${PROJECT_SOURCE_DIR}/include/cudasan/ABI/Groups.h
          ${PROJECT_SOURCE_DIR}/include/cudasan/ABI/Handoffs.h
          ${PROJECT_SOURCE_DIR}/include/cudasan/ABI/Hopper.h
          ${PROJECT_SOURCE_DIR}/include/cudasan/ABI/Steps.h
          ${PROJECT_SOURCE_DIR}/include/cudasan/ABI/TensorMaps.h
          ${PROJECT_SOURCE_DIR}/include/cudasan/ABI/Values.h
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(cudasan-device-runtime DEPENDS ${bitcode})

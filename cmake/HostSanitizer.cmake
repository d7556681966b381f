# Instruments the runtime itself, for tools/test-sanitized.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

set(CUDASAN_HOST_SANITIZER "" CACHE STRING
  "For testing: build the runtime with -fsanitize=thread or -fsanitize=address")

if(CUDASAN_HOST_SANITIZER)
  # A target opts out with the property CUDASAN_UNSANITIZED.
  set(IsInstrumented $<NOT:$<BOOL:$<TARGET_PROPERTY:CUDASAN_UNSANITIZED>>>)
  # Optimised and instrumented, the build would take longer than its tests.
  add_compile_options(-O0 -gdwarf-4 -gline-tables-only
    $<${IsInstrumented}:-fsanitize=${CUDASAN_HOST_SANITIZER}>)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${CUDASAN_HOST_SANITIZER})
  set(CMAKE_UNITY_BUILD ${CUDASAN_UNITY})
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

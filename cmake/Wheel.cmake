# What the wheel delivers. pip puts it in a Python environment's own bin/ and lib/, which so
# has the shape of a prefix.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

install(TARGETS cudasan-tool DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(TARGETS cudasan-run cudasan-instrument cudasan-preload
  DESTINATION ${SKBUILD_DATA_DIR}/lib/cudasan)
install(DIRECTORY ${CUDASAN_RESOURCE_DIR}/python DESTINATION ${SKBUILD_DATA_DIR}/lib/cudasan
  PATTERN __pycache__ EXCLUDE)

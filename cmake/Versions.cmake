# Defines the target cudasan-versions. Link it to include the headers that
# WriteVersions.cmake generates: cudasan/ABI/Version.h and RuntimeVersion.h.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

set(VersionsDir ${PROJECT_BINARY_DIR}/versions)
# It runs in every build, since a list of dependencies would miss a new file.
add_custom_target(cudasan-write-versions
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${VersionsDir}
          -P ${CMAKE_CURRENT_LIST_DIR}/WriteVersions.cmake
  BYPRODUCTS ${VersionsDir}/cudasan/ABI/Version.h ${VersionsDir}/RuntimeVersion.h
  COMMENT "Hashing the sources for their versions"
  VERBATIM)
add_library(cudasan-versions INTERFACE)
target_include_directories(cudasan-versions INTERFACE ${VersionsDir})
add_dependencies(cudasan-versions cudasan-write-versions)

# What `cmake --install` and CPack deliver.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

# The build tree has the shape of a prefix, and its links are relative.
install(DIRECTORY ${PROJECT_BINARY_DIR}/bin/ DESTINATION bin
  USE_SOURCE_PERMISSIONS FILES_MATCHING PATTERN "cudasan*")
foreach(Parent include lib share)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${Parent}/cudasan DESTINATION ${Parent}
    USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
endforeach()
install(FILES README.md LICENSE DESTINATION share/doc/cudasan)
install(DIRECTORY docs DESTINATION share/doc/cudasan)

# In a prefix that the system shares, that name belongs to the real Clang.
install(CODE "
  if(NOT CMAKE_INSTALL_PREFIX MATCHES \"/usr(/local)?/?$\")
    file(INSTALL \"${PROJECT_BINARY_DIR}/bin/clang++\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/bin\")
  endif()")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Memory sanitizer for CUDA")
set(CPACK_PACKAGE_DESCRIPTION "\
Finds out-of-bounds accesses, use after free and other memory errors in CUDA
kernels, at close to native speed. It needs a CUDA 12.x or 13.x toolkit.")
set(CPACK_PACKAGE_CONTACT cudasan CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_FILE_NAME cudasan-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, clang-tools-22, llvm-22")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libclang-rt-22-dev)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libomp-22-dev, flang-22")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

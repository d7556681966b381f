# Makes for-gpu and for-cpu: CUDA toolkits whose nvcc and ld are the driver.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Only lib/cudasan/toolkit leads out of the prefix. So an install can be moved,
# and replacing that one link gives it another toolkit.

function(cudasan_link Path Target)
  cmake_path(GET Path PARENT_PATH Directory)
  file(MAKE_DIRECTORY ${Directory})
  file(CREATE_LINK ${Target} ${Path} SYMBOLIC)
endfunction()

function(cudasan_add_stand_in_toolkit Root)
  foreach(Name nvcc ld ld.bfd ld.gold ld.lld ld.mold)
    cudasan_link(${Root}/${Name} ../../../bin/cudasan-clang++)
    cudasan_link(${Root}/bin/${Name} ../${Name})
  endforeach()
  # For the toolchain file's PATH, where an ld would join in CMake's every probe.
  cudasan_link(${Root}/nvcc-only/nvcc ../nvcc)

  # The lists are fixed, since another toolkit may have parts that this one lacks.
  cudasan_link(${Root}/toolkit ../toolkit)
  foreach(Part extras include lib nvvm targets version.json)
    cudasan_link(${Root}/${Part} toolkit/${Part})
  endforeach()
  # Meson reads the version from it, and its search enters no linked directory.
  cudasan_link(${Root}/cuda_runtime_api.h include/cuda_runtime_api.h)
  if(EXISTS ${CUDASAN_CUDA_ROOT}/lib64)
    cudasan_link(${Root}/lib64 toolkit/lib64)
  else()
    cudasan_link(${Root}/lib64 toolkit/lib)
  endif()
  foreach(Tool __nvcc_device_query bin2c crt cu++filt cuobjdump fatbinary nvdisasm
      nvlink nvprune ptxas)
    cudasan_link(${Root}/bin/${Tool} ../toolkit/bin/${Tool})
  endforeach()
endfunction()

cudasan_link(${CUDASAN_RESOURCE_DIR}/toolkit ${CUDASAN_CUDA_ROOT})
cudasan_add_stand_in_toolkit(${CUDASAN_RESOURCE_DIR}/for-gpu)
cudasan_add_stand_in_toolkit(${CUDASAN_RESOURCE_DIR}/for-cpu)

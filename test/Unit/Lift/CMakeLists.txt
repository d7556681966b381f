# A sample of each kind of image, from the toolkit's own tools.
set(sample ${CMAKE_CURRENT_SOURCE_DIR}/Sample.ptx)
set(tools ${CUDASAN_CUDA_ROOT}/bin)
add_custom_command(OUTPUT sample.cubin sample.fatbin
  COMMAND ${tools}/ptxas -arch=sm_90 -lineinfo ${sample} -o sample.cubin
  COMMAND ${tools}/fatbinary --create=sample.fatbin --compress-all
    --image3=kind=ptx,sm=90,file=${sample}
  DEPENDS ${sample} VERBATIM)

cudasan_add_unit_test(lift-tests
  SOURCES MutatedModulesTest.cpp sample.cubin sample.fatbin
  LIBRARIES cudasan-image cudasan-lift LLVM)
target_compile_definitions(lift-tests PRIVATE
  SAMPLE_PTX="${sample}" SAMPLE_IMAGES="${CMAKE_CURRENT_BINARY_DIR}")

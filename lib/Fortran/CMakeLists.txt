add_library(cudasan-fortran STATIC
  DeviceCode.cpp HostAccesses.cpp HostOperations.cpp KernelLoops.cpp LibraryCalls.cpp
  Privates.cpp Reductions.cpp SharedData.cpp Subscripts.cpp Support.cpp Symbols.cpp Pipelines.cpp
  FinishDevice.cpp FinishHost.cpp ModuleArrays.cpp Prints.cpp)
# The first twelve are written for MLIR's `Value` and `Type`, and the rest for LLVM's.
set_target_properties(cudasan-fortran PROPERTIES UNITY_BUILD_BATCH_SIZE 12)
# MLIR's templates take minutes to optimise, and the work is in flang's libraries.
target_compile_options(cudasan-fortran PRIVATE -O0)
target_compile_definitions(cudasan-fortran PRIVATE FLANG_LITTLE_ENDIAN=1)

# Named as files, because flang's CMake package insists on every tool of MLIR's and Clang's.
set(Archives flangPasses FIRCodeGen FIRTransforms FlangOpenMPTransforms HLFIRTransforms
  FIROpenACCSupport FIROpenMPSupport FIROpenACCAnalysis FIRAnalysis FIRBuilder FIRSupport
  FIRCodeGenDialect HLFIRDialect MIFDialect CUFDialect FIRDialect CUFAttrs FIRDialectSupport
  FortranEvaluate FortranParser FortranSupport FortranDecimal)
list(TRANSFORM Archives REPLACE ".+" "${LLVM_LIBRARY_DIR}/lib\\0.a")
target_link_libraries(cudasan-fortran PUBLIC cudasan-llvm-headers
  "$<LINK_GROUP:RESCAN,${Archives}>" ${LLVM_LIBRARY_DIR}/libMLIR.so LLVM)

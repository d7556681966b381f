add_library(cudasan-driver-lib STATIC
  Architectures.cpp CacheKey.cpp CommandLine.cpp CompileArgs.cpp FlangBuild.cpp
  FlangCommand.cpp Gfortran.cpp HostOptions.cpp
  Installation.cpp LinkArgs.cpp LinkInputs.cpp LinkSurvey.cpp Linker.cpp ModuleFiles.cpp
  Nvcc.cpp
  NvccArchitectures.cpp NvccArithmetic.cpp NvccIdentity.cpp NvccInputs.cpp
  NvccOptions.cpp NvccTable.cpp Rewrite.cpp SanitizerArgs.cpp Steps.cpp Toolkit.cpp)
target_compile_definitions(cudasan-driver-lib PRIVATE CUDASAN_VERSION="${PROJECT_VERSION}")

# Static archives let the driver start at once, and say so when LLVM is gone.
# They are named as files because LLVM's targets for them pull in compression
# libraries that no member we use needs.
set(Archives clangOptions clangBasic LLVMOption LLVMSupport LLVMDemangle)
list(TRANSFORM Archives REPLACE ".+" "${LLVM_LIBRARY_DIR}/lib\\0.a")
target_link_libraries(cudasan-driver-lib PUBLIC cudasan-filter ${Archives})

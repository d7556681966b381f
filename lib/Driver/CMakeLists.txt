add_library(cudasan-driver-lib STATIC
  Architectures.cpp CommandLine.cpp CompileArgs.cpp Installation.cpp
  LinkArgs.cpp Rewrite.cpp SanitizerArgs.cpp Toolkit.cpp)

# Static archives let the driver start at once, and say so when LLVM is gone.
# They are named as files because LLVM's targets for them pull in compression
# libraries that no member we use needs.
set(Archives clangOptions clangBasic LLVMOption LLVMSupport LLVMDemangle)
list(TRANSFORM Archives REPLACE ".+" "${LLVM_LIBRARY_DIR}/lib\\0.a")
target_link_libraries(cudasan-driver-lib PUBLIC cudasan-filter ${Archives})

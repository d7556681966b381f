# Reading LLVM's headers takes longer than compiling a file of ours.
set(CMAKE_UNITY_BUILD ${CUDASAN_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)

add_subdirectory(Analysis)
add_subdirectory(CPU)
add_subdirectory(Driver)
add_subdirectory(Filter)
add_subdirectory(Instrumentation)
add_subdirectory(Plugin)
add_subdirectory(PTX)
add_subdirectory(Version)

// Tests which frames count as a library's, and which as cudart's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "report/LibraryFrames.h"

#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

bool isLibraryFile(const char *File, const char *Here = "/app/build/") {
  return isLibraryFrame({"f", File, "", 1}, Here);
}

Frame inModule(const char *Function, const std::string &Module = "./app") {
  return {Function, "(" + Module + "+0x10)", ""};
}

TEST(LibraryFrames, AreInInstalledHeadersAndKnownLibraries) {
  for (const char *File :
       {"/usr/include/boost/any.hpp", "/gcc/include/c++/12/vector",
        "/env/site-packages/warp/native/array.h",
        "/app/build/_deps/fmt-src/format.h", "/app/third_party/mgpu/scan.cuh",
        "/home/a/kokkos/core/src/impl/Kokkos_Core.cpp",
        "/home/a/cutlass/include/cute/tensor.hpp",
        "/home/a/pytorch/c10/cuda/CUDACachingAllocator.cpp"})
    EXPECT_TRUE(isLibraryFile(File)) << File;
}

TEST(LibraryFrames, AreNotInTheUsersFilesThatLookAlike) {
  for (const char *File :
       {"/app/include/app/grid.h", "/app/lib/grid.h", "/usr/src/app/grid.h",
        "/app/src/kokkos/pair_kokkos.h", "/home/a/Kokkos_course/main.cpp",
        "/home/a/cutlass/examples/gemm.cu", "/app/third_party/solver.cu"})
    EXPECT_FALSE(isLibraryFile(File)) << File;
  EXPECT_FALSE(isLibraryFile("/external/app/grid.h", "/external/app/build/"));
}

TEST(LibraryFrames, GoByModuleOrNamespaceWithoutSource) {
  for (const Frame &F : {inModule("??", "/opt/x/libcublasLt.so.13"),
                         inModule("start_thread", "/lib/x86_64/libc.so.6"),
                         inModule("f", "/env/site-packages/a/core.so"),
                         inModule("_PyEval_EvalFrameDefault", "python3"),
                         inModule("void Kokkos::fence<int>()")})
    EXPECT_TRUE(isLibraryFrame(F, "/app/")) << F.Function;
  for (const Frame &F : {inModule("??"), inModule("f", "/app/libcurves.so"),
                         inModule("main", "/usr/lib/app/run"),
                         inModule("std::vector<int> load<int>()"),
                         Frame{"at::native::mine()", "/app/op.cu", "", 3}})
    EXPECT_FALSE(isLibraryFrame(F, "/app/")) << F.Function;
}

TEST(LibraryFrames, AreAllThoseOfASystemLibrary) {
  EXPECT_TRUE(isSystemLibrary("/lib/x86_64-linux-gnu/libc.so.6"));
  EXPECT_FALSE(isSystemLibrary("/usr/local/lib/libapp.so"));
}

std::string firstOutsideCuda(Stack Frames) {
  Frames.push_back({"main", "app.cu", "", 7});
  dropCudaFrames(Frames);
  return Frames.at(0).Function;
}

TEST(CudartFrames, AreDroppedWithThePublicFunction) {
  EXPECT_EQ(firstOutsideCuda({inModule("libcudart_static_0a1b"),
                              inModule("??"),
                              inModule("__cudart512"),
                              inModule("cudaMalloc"),
                              {"cudaMalloc<int>", "/x/cuda_runtime.h", "", 9}}),
            "main");
  EXPECT_EQ(
      firstOutsideCuda({inModule("??", "/x/libcudart.so.13"),
                        inModule("??", "/lib/libc.so.6"),
                        inModule("__cudaLaunchKernel", "/x/libcudart.so.13"),
                        inModule("__device_stub__fill(int*)")}),
      "main");
  EXPECT_EQ(firstOutsideCuda({inModule("??"), inModule("cudaFree")}), "main");
}

TEST(CudartFrames, EndWhereTheCallerStarts) {
  EXPECT_EQ(firstOutsideCuda({inModule("cudaMalloc"), inModule("cudaSetUp")}),
            "cudaSetUp");
  EXPECT_EQ(firstOutsideCuda({inModule("cudaSetUp(int)")}), "cudaSetUp(int)");
  EXPECT_EQ(firstOutsideCuda({{"cudaSetUp", "app.c", "", 3}}), "cudaSetUp");
  EXPECT_EQ(firstOutsideCuda({inModule("__cudart1", "libcublas.so"),
                              inModule("cublasCreate_v2", "libcublas.so")}),
            "cublasCreate_v2");
  // Nothing shows that the frames of a stripped program are cudart's.
  EXPECT_EQ(firstOutsideCuda({inModule("??"), inModule("??")}), "??");
}

} // namespace
} // namespace cudasan

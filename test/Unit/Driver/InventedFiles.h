// An installation and three toolkits, on a file system in memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TEST_UNIT_DRIVER_INVENTEDFILES_H
#define CUDASAN_TEST_UNIT_DRIVER_INVENTEDFILES_H

#include "Driver/Installation.h"

#include "llvm/ADT/StringExtras.h"

#include <gmock/gmock.h>

class InventedFiles : public testing::Test {
protected:
  InventedFiles() {
    EXPECT_FALSE(Files.setCurrentWorkingDirectory("/"));
    for (const std::string File :
         {"CudaSanitizer.so", "cudasan-ptxas", "runtime.o", "wrap.rsp",
          "runtime-cpu.o", "wrap-cpu.rsp", "interpose.o", "interpose.rsp",
          "cpu/ptxas", "cpu/fatbinary"})
      add("/prefix/lib/cudasan/" + File, "");
    addToolkit("/cuda11", "11080");
    addToolkit("/cuda12", "12040");
    addToolkit("/cuda13", "13000");
  }

  void add(const std::string &Path, const std::string &Text) {
    Files.addFile(Path, 0, llvm::MemoryBuffer::getMemBufferCopy(Text));
  }

  void addToolkit(const std::string &Root, const std::string &Version) {
    add(Root + "/include/cuda.h", "#define CUDA_VERSION " + Version + "\n");
    add(Root + "/bin/ptxas", "");
    add(Root + "/nvvm/libdevice/libdevice.10.bc", "");
  }

  static cudasan::Words wordsOf(const std::string &Command) {
    cudasan::Words Arguments;
    for (const llvm::StringRef Word : llvm::split(Command, ' '))
      Arguments.push_back(Word.str());
    return Arguments;
  }

  cudasan::Installation Self{
      "/prefix", {"/cuda11", "/cuda13"}, 13, "0123456789abcdef"};
  llvm::vfs::InMemoryFileSystem Files;
};

#endif

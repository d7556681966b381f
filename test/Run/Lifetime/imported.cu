// Memory of another process is checked like any other.
//
// REQUIRES: gpu
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: env CUDASAN_OPTIONS=detect_leaks=1 %run --silent %t
// RUN: %run --exit=1 %t imported 2>&1 | FileCheck %s --check-prefix=IMPORTED

#include "../Inputs/Cases.h"

#include <sys/wait.h>
#include <unistd.h>

__global__ void fillAt(int *Out, size_t Index) { Out[Index] = 7; }

/// A process that was forked before CUDA began, and exports one block.
static struct Exporter {
  Exporter() {
    EXPECT(!pipe(Requests) && !pipe(Handles));
    Process = fork();
    if (Process) {
      close(Handles[1]);
      return;
    }
    close(Requests[1]);
  }
  void serve() {
    char Request;
    if (read(Requests[0], &Request, 1) == 1) {
      cudaIpcMemHandle_t Handle;
      EXPECT_OK(cudaIpcGetMemHandle(&Handle, sequence(100)));
      waitForKernels();
      EXPECT(write(Handles[1], &Handle, sizeof Handle) == sizeof Handle);
      EXPECT(read(Requests[0], &Request, 1) == 0);
    }
    _exit(0);
  }
  ~Exporter() {
    close(Requests[1]);
    waitpid(Process, nullptr, 0);
  }
  int Requests[2], Handles[2];
  pid_t Process;
} Other;

static void importedCase(bool Bug) {
  cudaIpcMemHandle_t Handle;
  EXPECT(write(Other.Requests[1], "", 1) == 1);
  EXPECT(read(Other.Handles[0], &Handle, sizeof Handle) == sizeof Handle);
  void *Block;
  EXPECT_OK(
      cudaIpcOpenMemHandle(&Block, Handle, cudaIpcMemLazyEnablePeerAccess));
  EXPECT(result(static_cast<int *>(Block) + 99) == 99);
  // The importer cannot tell the exporter's padding from its data.
  // IMPORTED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4
  // IMPORTED: allocated by cudaIpcOpenMemHandle at:
  fillAt<<<1, 1>>>(static_cast<int *>(Block), Bug ? 1 << 19 : 99);
  waitForKernels();
  EXPECT_OK(cudaIpcCloseMemHandle(Block));
}

int main(int Argc, char **Argv) {
  if (!Other.Process)
    Other.serve();
  return runCases(Argc, Argv, {{"imported", importedCase}});
}

// A pinned buffer that is read from a file, or written to one, races with the
// copies that are queued on it.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized -fsanitize=cuda-race %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t fread 2>&1 | FileCheck %s --check-prefixes=IN,FREAD
// RUN: %run --exit=1 %t read 2>&1 | FileCheck %s --check-prefix=IN
// RUN: %run --exit=1 %t istream 2>&1 | FileCheck %s --check-prefix=IN
// RUN: %run --exit=1 %t fwrite 2>&1 | FileCheck %s --check-prefix=OUT
// RUN: %run --exit=1 %t write 2>&1 | FileCheck %s --check-prefix=OUT
// RUN: %run --exit=1 %t ostream 2>&1 | FileCheck %s --check-prefix=OUT
// RUN: %run --exit=1 %t short 2>&1 | FileCheck %s --check-prefix=SHORT

#include "Inputs/Buffers.h"

#include <fcntl.h>
#include <fstream>
#include <sys/socket.h>
#include <unistd.h>

constexpr int N = 64, Bytes = N * sizeof(int);

// IN: race WRITE of size 256 in host memory
static void byFread(char *To) {
  // FREAD: #0 byFread{{.*}}files.cu:[[@LINE+1]]
  EXPECT(fread(To, sizeof(int), N, fopen("/dev/zero", "r")) == N);
}
static void byRead(char *To) {
  EXPECT(read(open("/dev/zero", O_RDONLY), To, Bytes) == Bytes);
}
static void byIstream(char *To) {
  EXPECT(!std::ifstream("/dev/zero").read(To, Bytes).fail());
}
// IN: while cudaMemcpyAsync reads it

// OUT: race READ of size 256 in host memory
// OUT: while cudaMemcpyAsync writes it
static void byFwrite(char *From) {
  EXPECT(fwrite(From, sizeof(int), N, fopen("/dev/null", "w")) == N);
}
static void byWrite(char *From) {
  EXPECT(write(open("/dev/null", O_WRONLY), From, Bytes) == Bytes);
}
static void byOstream(char *From) {
  EXPECT(!std::ofstream("/dev/null").write(From, Bytes).fail());
}

template <void (*Fill)(char *)> static void inCase(bool Bug) {
  char *Staging = pinned<char>(Bytes);
  cudaMemcpyAsync(zeros(N), Staging, Bytes, cudaMemcpyDefault);
  // To write out a copy's source is no race.
  byFwrite(Staging);
  if (!Bug)
    waitForKernels();
  Fill(Staging);
}

template <void (*Save)(char *)> static void outCase(bool Bug) {
  char *Results = pinned<char>(Bytes);
  cudaMemcpyAsync(Results, zeros(N), Bytes, cudaMemcpyDefault);
  if (!Bug)
    waitForKernels();
  Save(Results);
}

// Only the bytes that arrive count, and none of a call that fails.
// SHORT: race WRITE of size 129 in host memory
static void shortCase(bool Bug) {
  char *Staging = pinned<char>(Bytes), Some[Bytes] = {};
  int Ends[2];
  EXPECT(!pipe(Ends) && write(Ends[1], Some, Bytes / 2 + Bug) > 0);
  cudaMemcpyAsync(zeros(N), Staging + Bytes / 2, Bytes / 2, cudaMemcpyDefault);
  EXPECT(read(-1, Staging, Bytes) == -1);
  EXPECT(std::ifstream("/dev/null").read(Staging, Bytes).eof());
  EXPECT(read(Ends[0], Staging, Bytes) == Bytes / 2 + Bug);
}

static void truncatedCase(bool) {
  char *Staging = pinned<char>(Bytes), Some[Bytes] = {};
  int Ends[2];
  EXPECT(!socketpair(AF_UNIX, SOCK_DGRAM, 0, Ends) &&
         send(Ends[1], Some, Bytes, 0) == Bytes);
  cudaMemcpyAsync(zeros(N), Staging + Bytes / 2, Bytes / 2, cudaMemcpyDefault);
  EXPECT(recv(Ends[0], Staging, Bytes / 2, MSG_TRUNC) == Bytes);
}

// The pipe tells the reader that another thread has waited for the copy.
static void pipeCase(bool) {
  char *Staging = pinned<char>(Bytes);
  int Ends[2];
  EXPECT(!pipe(Ends));
  cudaMemcpyAsync(zeros(N), Staging, Bytes, cudaMemcpyDefault);
  std::thread Waiter([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    waitForKernels();
    EXPECT(write(Ends[1], "x", 1) == 1);
  });
  EXPECT(read(Ends[0], Staging, 1) == 1);
  Waiter.join();
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"fread", inCase<byFread>},
                   {"read", inCase<byRead>},
                   {"istream", inCase<byIstream>},
                   {"fwrite", outCase<byFwrite>},
                   {"write", outCase<byWrite>},
                   {"ostream", outCase<byOstream>},
                   {"short", shortCase},
                   {"truncated", truncatedCase},
                   {"pipe", pipeCase}});
}

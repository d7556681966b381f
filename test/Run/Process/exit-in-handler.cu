// _exit in a signal handler ends the process, whatever the signal interrupted,
// and does not wait for kernels. Elsewhere it waits, to report their errors.
// Sixteen starts of CUDA would queue behind other processes, so run alone.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// DEFINE: %{patient} = env CUDASAN_OPTIONS=exit_wait_seconds=600
// RUN: %{patient} %run --alone --silent %t busy
// RUN: %{patient} %run --silent %t running
// RUN: %{patient} %run --exit=1 %t outside 2>&1 | FileCheck %s
// RUN: %{patient} %run --exit=1 %t reported 2>&1 | FileCheck %s

// CHECK: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4

#include "../Inputs/Cases.h"

#include <csignal>
#include <cstdint>
#include <string_view>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

__global__ void store(int *Out) { *Out = 1; }

__device__ static uint64_t nanoseconds() {
  uint64_t Now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(Now));
  return Now;
}

/// A process that waits for this kernel gets a report.
__global__ void overflowAfter(int Milliseconds, volatile int *HasBegun,
                              int *Out) {
  *HasBegun = 1;
  __threadfence_system();
  const uint64_t End = nanoseconds() + Milliseconds * uint64_t{1000000};
  for (int I = 0; I < 1 << 30 && nanoseconds() < End; ++I)
    __nanosleep(1);
  Out[4] = 1;
}

static void startOverflowAfter(int Milliseconds) {
  int *HasBegun;
  EXPECT_OK(cudaMallocHost(&HasBegun, sizeof(int)));
  *HasBegun = 0;
  overflowAfter<<<1, 1>>>(Milliseconds, HasBegun, sequence(4));
  EXPECT_OK(cudaGetLastError());
  while (!*static_cast<volatile int *>(HasBegun))
    usleep(1000);
}

static void setAlarm(int Microseconds) {
  const itimerval Timer = {{}, {0, Microseconds}};
  setitimer(ITIMER_REAL, &Timer, nullptr);
}

/// The signal may find the runtime's lock held, or CUDA's, or malloc's.
static void workUntilAlarm(int Microseconds) {
  for (bool IsFirst = true;; IsFirst = false) {
    int *Block = sequence(4);
    store<<<1, 1>>>(Block);
    EXPECT_OK(cudaFree(Block));
    if (IsFirst)
      setAlarm(Microseconds);
  }
}

static void waitUntilAlarm(int Microseconds) {
  startOverflowAfter(10000);
  setAlarm(Microseconds);
  cudaDeviceSynchronize();
}

/// Each child starts CUDA for itself, and is interrupted at another moment.
static void repeat(int Times, void (*Child)(int Microseconds)) {
  for (int I = 0; I < Times; ++I) {
    const pid_t Id = fork();
    if (!Id) {
      Child(1000 + 137 * I);
      _exit(3);
    }
    int Status = -1;
    EXPECT(waitpid(Id, &Status, 0) == Id && Status == 0);
  }
}

int main(int, char **Argv) {
  const std::string_view Case = Argv[1];
  signal(SIGALRM, [](int) { _exit(0); });
  if (Case == "busy")
    repeat(16, workUntilAlarm);
  if (Case == "running")
    repeat(3, waitUntilAlarm);
  if (Case == "outside") {
    startOverflowAfter(500);
    _exit(0);
  }
  // The handler's status does not hide an earlier report.
  if (Case == "reported") {
    startOverflowAfter(0);
    cudaDeviceSynchronize();
    raise(SIGALRM);
    abort();
  }
}

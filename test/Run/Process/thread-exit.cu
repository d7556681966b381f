// A thread that has used stream-ordered memory in its per-thread stream waits for
// that stream as it exits. The driver would otherwise deadlock there.
//
// RUN: %clangxx_sanitized -O2 %s -o %t
// RUN: %run --silent %t

#include "../Inputs/Streams.h"

#include <optional>

__global__ void nap() {
  for (const long long Start = clock64(); clock64() - Start < 100000000;)
    ;
}

template <class Body> static void inThread(Body Work) {
  load(nap);
  static cudaEvent_t Last;
  EXPECT_OK(cudaEventCreate(&Last));
  std::thread([&] {
    Work([] {
      nap<<<1, 1, 0, cudaStreamPerThread>>>();
      EXPECT_OK(cudaEventRecord(Last, cudaStreamPerThread));
    });
  }).join();
  EXPECT_OK(cudaEventQuery(Last));
}

using Step = void (*)();

static void allocationCase(bool) {
  int *Block;
  inThread([&](Step Nap) {
    Nap();
    Block = allocateIn(cudaStreamPerThread, 4);
  });
  EXPECT_OK(cudaFree(Block));
}

// This destructor runs after the runtime's first wait.
static void destructorCase(bool) {
  struct Buffer {
    ~Buffer() {
      Nap();
      EXPECT_OK(cudaFreeAsync(Block, cudaStreamPerThread));
    }
    Step Nap = nullptr;
    int *Block = nullptr;
  };
  inThread([](Step Nap) {
    static thread_local Buffer Own;
    Own.Nap = Nap;
    Own.Block = allocateIn(cudaStreamPerThread, 4);
  });
}

// Nothing else makes an exit wait.
static void gatedCase(bool) {
  std::optional<Gate> Held;
  std::thread([&] { Held.emplace(cudaStreamPerThread); }).join();
  if (Held)
    Held->open();
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"allocation", allocationCase},
                   {"destructor", destructorCase},
                   {"gated", gatedCase}});
}

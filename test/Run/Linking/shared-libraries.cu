// A program and its libraries, linked or opened later, share one runtime.
//
// RUN: rm -rf %t && mkdir %t
// RUN: %clangxx_sanitized -O2 -fPIC -shared %s -o %t/libowner.so -DOWNER
// RUN: %clangxx_sanitized -O2 -fPIC -shared %s -o %t/liblinked.so -DFILL=fillLinked
// RUN: %clangxx_sanitized -O2 -fPIC -shared %s -o %t/libopened.so -DFILL=fillOpened
// RUN: %clangxx_sanitized -O2 %s -o %t/main -L%t -lowner -llinked -ldl '-Wl,-rpath,$ORIGIN'
// RUN: %run --silent %t/main
// RUN: %run --exit=1 %t/main linked 2>&1 | FileCheck %s --check-prefixes=LINKED,CHECK
// RUN: %run --exit=1 %t/main opened 2>&1 | FileCheck %s --check-prefixes=OPENED,CHECK

#include "../Inputs/Cases.h"

#include <dlfcn.h>

extern "C" int *acquire(int Count);
extern "C" void release(int *Block);
extern "C" void fillLinked(int *Out, int Count);

// LINKED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
// OPENED: ERROR: CudaSanitizer: use-after-free WRITE of size 4 in global memory
// CHECK: the 16-byte allocation
// OPENED: freed by cudaFree at:
// OPENED-NEXT: #0 release
// CHECK: allocated by cudaMalloc at:
// CHECK-NEXT: #0 acquire
// CHECK: launched at:
// LINKED-NEXT: #0 fillLinked
// OPENED-NEXT: #0 fillOpened
// CHECK-NOT: ERROR

#if defined(OWNER)
int *acquire(int Count) {
  int *Block;
  EXPECT_OK(cudaMalloc(&Block, Count * sizeof(int)));
  return Block;
}

void release(int *Block) { EXPECT_OK(cudaFree(Block)); }
#elif defined(FILL)
static __global__ void fill(int *Out) { Out[threadIdx.x] = -1; }

extern "C" void FILL(int *Out, int Count) { fill<<<1, Count>>>(Out); }
#else
static void linkedCase(bool Bug) {
  int *Block = acquire(4);
  fillLinked(Block, Bug ? 5 : 4);
  EXPECT(result(Block + 3) == -1);
  EXPECT_OK(cudaFree(Block));
}

static void openedCase(bool Bug) {
  // The second round loads the library again, after it was closed.
  for (int Round = 0; Round < 2; ++Round) {
    int *Block = acquire(4);
    void *Library = dlopen("libopened.so", RTLD_NOW | RTLD_LOCAL);
    EXPECT(Library != nullptr);
    auto *Fill =
        reinterpret_cast<decltype(fillLinked) *>(dlsym(Library, "fillOpened"));
    if (Bug && Round == 1)
      release(Block);
    Fill(Block, 4);
    EXPECT(result(Block + 3) == -1);
    EXPECT(dlclose(Library) == 0);
    release(Block);
  }
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"linked", linkedCase}, {"opened", openedCase}});
}
#endif

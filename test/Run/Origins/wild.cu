// A pointer to memory that the device cannot reach gets its source line.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t unmapped 2>&1 | FileCheck %s --check-prefix=UNMAPPED
// RUN: %run --exit=1 %t choice 2>&1 | FileCheck %s --check-prefix=CHOICE
// RUN: %run --exit=1 %t member 2>&1 | FileCheck %s --check-prefix=MEMBER

#include "../Inputs/Cases.h"

__global__ void copy(int *Out, const int *In) {
  // UNMAPPED: ERROR: CudaSanitizer: wild-pointer READ of size 4 in global memory
  // UNMAPPED: #0 copy({{.*}}) {{.*}}.cu:[[@LINE+3]]:
  // UNMAPPED: 0x123456780{{...}} is not in memory that the device can reach
  // UNMAPPED: kernel copy<<<(64,1,1), (256,1,1)>>> launched at:
  *Out = In[threadIdx.x / 256];
}

static void unmappedCase(bool Bug) {
  int *Data = sequence(2);
  copy<<<64, 256>>>(Data,
                    Bug ? reinterpret_cast<int *>(0x123456780000) : Data + 1);
  EXPECT(result(Data) == 1);
}

__global__ void choose(int *Out, int *Given, bool Forgets) {
  if (Forgets)
    Given = nullptr;
  // CHOICE: wild-pointer READ of size 4
  // CHOICE: 0x4 is 4 bytes after a null pointer
  *Out = Given[1];
}

static void choiceCase(bool Bug) {
  int *Data = sequence(2);
  choose<<<1, 1>>>(Data, Data, Bug);
  EXPECT(result(Data) == 1);
}

struct Node {
  int Value;
  __device__ int value() const { return Value; }
};

__global__ void call(int *Out, const Node *Given, bool Forgets) {
  // MEMBER: wild-pointer READ of size 4
  *Out = (Forgets ? nullptr : Given)->value();
}

static void memberCase(bool Bug) {
  int *Data = sequence(2);
  call<<<1, 1>>>(Data, reinterpret_cast<Node *>(Data + 1), Bug);
  EXPECT(result(Data) == 1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"unmapped", unmappedCase},
                   {"choice", choiceCase},
                   {"member", memberCase}});
}

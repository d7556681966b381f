// memcpy, memset and struct copies are checked over their whole length.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t source 2>&1 | FileCheck %s --check-prefix=SOURCE
// RUN: %run --exit=1 %t target 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: %run --exit=1 %t fill 2>&1 | FileCheck %s --check-prefix=FILL
// RUN: %run --exit=1 %t whole 2>&1 | FileCheck %s --check-prefix=WHOLE
// RUN: %run --exit=1 %t shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: %run --exit=1 %t local 2>&1 | FileCheck %s --check-prefix=LOCAL
// RUN: %run --exit=1 %t empty 2>&1 | FileCheck %s --check-prefix=EMPTY

#include "../Inputs/Cases.h"

__global__ void copy(char *To, const char *From, size_t Size) {
  // SOURCE: ERROR: CudaSanitizer: out-of-bounds READ of size 21 in global memory
  // SOURCE: SUMMARY: CudaSanitizer: out-of-bounds {{.*}}.cu:[[@LINE+3]]:
  // TARGET: ERROR: CudaSanitizer: out-of-bounds WRITE of size 21 in global memory
  // TARGET: is 0 bytes inside the 20-byte allocation that argument 'To' points into
  memcpy(To, From, Size);
}

static void sourceCase(bool Bug) {
  char *To = sequence<char>(32);
  copy<<<1, 1>>>(To + 1, sequence<char>(20), Bug ? 21 : 20);
  EXPECT(result(To + 20) == 19);
}

static void targetCase(bool Bug) {
  char *To = sequence<char>(20);
  copy<<<1, 1>>>(To, sequence<char>(32) + 1, Bug ? 21 : 20);
  EXPECT(result(To + 19) == 20);
}

__global__ void fill(char *To, int At, size_t Size) {
  // FILL: ERROR: CudaSanitizer: out-of-bounds WRITE of size 17 in global memory
  // FILL: is 4 bytes inside the 20-byte allocation
  // FILL: SUMMARY: CudaSanitizer: out-of-bounds {{.*}}.cu:[[@LINE+1]]:
  memset(To + At, 'x', Size);
}

static void fillCase(bool Bug) {
  char *To = sequence<char>(20);
  fill<<<1, 1>>>(To, 4, Bug ? 17 : 16);
  EXPECT(result(To + 19) == 'x');
}

struct Record {
  int Fields[6];
};

__global__ void assign(Record *Records, int I) {
  // WHOLE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 24 in global memory
  // WHOLE: #0 assign({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Records[I] = Records[0];
}

static void wholeCase(bool Bug) {
  int *Fields = sequence(12);
  // WHOLE: is 0 bytes after the 48-byte allocation
  assign<<<1, 1>>>(reinterpret_cast<Record *>(Fields), Bug ? 2 : 1);
  EXPECT(result(Fields + 11) == 5);
}

__global__ void stage(int *Data, size_t Size) {
  __shared__ int Stage[8];
  // SHARED: ERROR: CudaSanitizer: out-of-bounds WRITE of size 36 in shared memory
  // SHARED: the access is 0 bytes inside the 32-byte shared variable 'Stage'
  memcpy(Stage, Data, Size);
  Data[0] = Stage[7];
}

static void sharedCase(bool Bug) {
  int *Data = sequence(16);
  stage<<<1, 1>>>(Data, Bug ? 36 : 32);
  EXPECT(result(Data) == 7);
}

__global__ void clear(int *Out, size_t Size) {
  int Scratch[4];
  // LOCAL: ERROR: CudaSanitizer: out-of-bounds WRITE of size 17 in local memory
  // LOCAL: the access is 0 bytes inside the 16-byte local variable 'Scratch'
  memset(Scratch, 0xff, Size);
  *Out = Scratch[3];
}

static void localCase(bool Bug) {
  int *Out = sequence(1);
  clear<<<1, 1>>>(Out, Bug ? 17 : 16);
  EXPECT(result(Out) == -1);
}

// A copy of no bytes touches nothing, wherever it points.
static void emptyCase(bool Bug) {
  char *To = sequence<char>(20);
  copy<<<1, 1>>>(nullptr, nullptr, 0);
  fill<<<1, 1>>>(To, 24, 0);
  // EMPTY: ERROR: CudaSanitizer: out-of-bounds WRITE of size 1 in global memory
  // EMPTY: is 0 bytes after the 20-byte allocation
  fill<<<1, 1>>>(To, 20, Bug ? 1 : 0);
  EXPECT(result(To + 19) == 19);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"source", sourceCase},
                   {"target", targetCase},
                   {"fill", fillCase},
                   {"whole", wholeCase},
                   {"shared", sharedCase},
                   {"local", localCase},
                   {"empty", emptyCase}});
}

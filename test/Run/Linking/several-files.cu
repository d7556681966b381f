// Each file's kernels are checked, and a report takes its names from the right
// file. A file built without the flag still links and runs.
//
// RUN: %clangxx_sanitized -O2 -c %s -o %t.main.o
// RUN: %clangxx_sanitized -O0 -c %s -o %t.other.o -DOTHER
// RUN: %if gpu %{ %clangxx_plain %} %else %{ %clangxx_cpu -fno-sanitize=cuda-memory %} \
// RUN:   -O2 -c %s -o %t.plain.o -DPLAIN
// RUN: %clangxx_sanitized %t.main.o %t.other.o %t.plain.o -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t here 2>&1 | FileCheck %s --check-prefix=HERE
// RUN: %run --exit=1 %t there 2>&1 | FileCheck %s --check-prefix=THERE

#include "../Inputs/Cases.h"

void fillInOtherFile(int *Out, int Count);
int *makeInPlainFile(int Count);

// Each file has a kernel of its own with this one name.
#if defined(OTHER)
static __global__ void fill(int *Theirs) {
  // THERE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // THERE: #0 fill(int*) {{.*}}.cu:[[@LINE+1]]:
  Theirs[threadIdx.x] = 2;
}

// THERE: the 16-byte allocation that argument 'Theirs' points into
void fillInOtherFile(int *Out, int Count) { fill<<<1, Count>>>(Out); }
#elif defined(PLAIN)
static __global__ void fill(int *Out) { Out[threadIdx.x] = 3; }

int *makeInPlainFile(int Count) {
  int *Out;
  EXPECT_OK(cudaMalloc(&Out, Count * sizeof(int)));
  fill<<<1, Count>>>(Out);
  return Out;
}
#else
static __global__ void fill(int *Ours) {
  // HERE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // HERE: #0 fill(int*) {{.*}}.cu:[[@LINE+1]]:
  Ours[threadIdx.x] = 1;
}

static void hereCase(bool Bug) {
  int *Out = makeInPlainFile(4);
  EXPECT(result(Out + 3) == 3);
  // HERE: the 16-byte allocation that argument 'Ours' points into
  fill<<<1, Bug ? 5 : 4>>>(Out);
  EXPECT(result(Out + 3) == 1);
}

static void thereCase(bool Bug) {
  int *Out = sequence(4);
  fillInOtherFile(Out, Bug ? 5 : 4);
  EXPECT(result(Out + 3) == 2);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv, {{"here", hereCase}, {"there", thereCase}});
}
#endif

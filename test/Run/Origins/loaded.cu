// Pointers that a kernel finds in memory or in a struct get their bounds too.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t
// RUN: %run --exit=1 %t table 2>&1 | FileCheck %s --check-prefix=TABLE
// RUN: %run --exit=1 %t view 2>&1 | FileCheck %s --check-prefix=VIEW
// RUN: %run --exit=1 %t list 2>&1 | FileCheck %s --check-prefix=LIST
// RUN: %run --exit=1 %t interior 2>&1 | FileCheck %s --check-prefix=INTERIOR
// RUN: %run --exit=1 %t null 2>&1 | FileCheck %s --check-prefix=NULL

#include "../Inputs/Cases.h"

__global__ void storeInRow(int *const *Rows, int Row, int Column) {
  int *Cells = Rows[Row];
  // TABLE: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // TABLE: #0 storeInRow({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Cells[Column] = -1;
}

static void tableCase(bool Bug) {
  int *Rows[] = {sequence(3), sequence(300)};
  // TABLE: is 788 bytes after the 12-byte allocation
  storeInRow<<<1, 1>>>(upload(Rows, 2), Bug ? 0 : 1, 200);
  EXPECT(result(Rows[1] + 200) == -1);
}

struct View {
  int Count;
  int *Data;
};

__global__ void storeLast(View Span) {
  // VIEW: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // VIEW: #0 storeLast({{.*}}) {{.*}}.cu:[[@LINE+1]]:
  Span.Data[Span.Count - 1] = -1;
}

static void viewCase(bool Bug) {
  View Span = {Bug ? 6 : 5, sequence(5)};
  // VIEW: is 0 bytes after the 20-byte allocation
  storeLast<<<1, 1>>>(Span);
  EXPECT(result(Span.Data + 4) == -1);
}

struct Node {
  Node *Next;
  int Value;
};

__global__ void sumList(const Node *Head, int *Out) {
  for (; Head; Head = Head->Next)
    // LIST: ERROR: CudaSanitizer: use-after-free READ of size 4 in global memory
    // LIST: #0 sumList({{.*}}) {{.*}}.cu:[[@LINE+1]]:
    *Out += Head->Value;
}

static void listCase(bool Bug) {
  int *Out = sequence(1);
  Node Tail = {nullptr, 3};
  Node Head = {upload(&Tail, 1), 4};
  Node *List = upload(&Head, 1);
  // LIST: is 8 bytes inside the 16-byte allocation
  if (Bug)
    EXPECT_OK(cudaFree(Head.Next));
  sumList<<<1, 1>>>(List, Out);
  EXPECT(result(Out) == 7);
}

static void interiorCase(bool Bug) {
  int *Rows[] = {sequence(10) + 6};
  // INTERIOR: ERROR: CudaSanitizer: out-of-bounds WRITE of size 4 in global memory
  // INTERIOR: is 0 bytes after the 40-byte allocation
  storeInRow<<<1, 1>>>(upload(Rows, 1), 0, Bug ? 4 : 3);
  EXPECT(result(Rows[0] + 3) == -1);
}

static void nullCase(bool Bug) {
  int *Rows[] = {nullptr, sequence(4)};
  // NULL: ERROR: CudaSanitizer: wild-pointer WRITE of size 4
  // NULL: #0 storeInRow(
  storeInRow<<<1, 1>>>(upload(Rows, 2), Bug ? 0 : 1, 2);
  EXPECT(result(Rows[1] + 2) == -1);
}

int main(int Argc, char **Argv) {
  return runCases(Argc, Argv,
                  {{"table", tableCase},
                   {"view", viewCase},
                   {"list", listCase},
                   {"interior", interiorCase},
                   {"null", nullCase}});
}

// As on a GPU, an access needs at most 16 bytes of alignment, whatever its type
// claims.
//
// RUN: %clangxx_sanitized -fno-sanitize=cuda-memory -fsanitize=cuda-init -O2 %s -o %t
// RUN: %run --silent %t

#include "../Inputs/Cases.h"

using Eight = int __attribute__((ext_vector_type(8)));

__global__ void twice(Eight *Values) { *Values += *Values; }

int main() {
  int *Values = sequence(12);
  twice<<<1, 1>>>(reinterpret_cast<Eight *>(Values + 4));
  EXPECT(result(Values + 11) == 22);
}

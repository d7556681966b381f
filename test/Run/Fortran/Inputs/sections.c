// For one of these chunks, B[0] on the device is where A's section starts.

enum { Chunk = 128, Count = 16 * Chunk };

static void copyChunk(const int *A, int *B, int First) {
#pragma acc parallel loop gang num_gangs(1) num_workers(2)                     \
    copyin(A[First : Chunk]) copyout(B[First : Chunk])
  for (int Half = First; Half < First + Chunk; Half += Chunk / 2) {
#pragma acc loop worker vector
    for (int I = Half; I < Half + Chunk / 2; ++I)
      B[I] = A[I];
  }
}

int main(void) {
  static int A[Count], B[Count];
  for (int I = 0; I < Count; ++I)
    A[I] = I;
  for (int First = 0; First < Count; First += Chunk)
    copyChunk(A, B, First);
  return B[Count - 1] != Count - 1;
}

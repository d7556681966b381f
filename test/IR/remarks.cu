// Each access without a check gets a remark at its line, and no other does.
//
// RUN: %device_sanitized -O0 -fgpu-rdc -Rpass-missed=cudasan -Xclang -verify %s -o /dev/null
// RUN: %device_sanitized -O2 -fgpu-rdc -Rpass-missed=cudasan -Xclang -verify %s -o /dev/null
// RUN: %device_sanitized -O2 %s -o /dev/null 2>&1 | count 0

extern "C" __device__ int printf(const char *, ...);
__device__ void elsewhere(int *);
__device__ void elsewhere(int);
using SharedInt = __attribute__((address_space(3))) int;

__global__ void inlinePTX(int *Out) {
  // expected-remark@+1 {{it is made by inline PTX}}
  asm volatile("{ .reg .u64 a; ld.u64 a, [%0]; st.u32 [a], 1; }" ::"l"(Out));
  asm volatile("st.u32 [%0], 1;" ::"l"(Out));
  asm volatile("membar.gl;");
}

template <class T> using Four = T __attribute__((ext_vector_type(4)));

__global__ void intrinsic(int *Out, const int *In) {
  // expected-remark@+1 {{it is made by a target intrinsic}}
  __builtin_masked_store(Four<bool>(*In), Four<int>(1), Out);
  __hmma_m16n16k16_ld_a(Out, In, 16, 0);
}

__global__ void calls(int *Out, const char *Text) {
  elsewhere(Out); // expected-remark {{defined outside this file}}
  elsewhere(*Out);
  printf("%s", Text);   // expected-remark {{defined outside this file}}
  printf("%-8s", Text); // expected-remark {{defined outside this file}}
  printf("%d", *Out);
}

__global__ void unknownObject(unsigned long Address) {
  *(SharedInt *)Address = 1; // expected-remark {{its object is unknown}}
  *(int *)Address = 1;
}

__global__ void escapes(void **Table, int Size) {
  __shared__ int Tile[4];
  Table[0] = Tile;
  Table[1] = __builtin_alloca(Size); // expected-remark {{bounds do not follow}}
}

__attribute__((weak)) __device__ void replaceable(int *To) { *To = 1; }
__attribute__((noinline)) __device__ int *second(int *Of) { return Of + 1; }

__global__ void otherEscapes(int **Table, int Which) {
  __shared__ int Left[4], Right[4];
  *Table = Which ? Left : Right;
  replaceable(Left); // expected-remark {{bounds do not follow}}
  second(Right)[Which] = 1;
}

// A kernel only tests what it loads and stores, and neighbouring tests share one
// branch to the runtime.
//
// RUN: %device_sanitized -fno-sanitize=cuda-memory -fsanitize=cuda-init -O2 -emit-llvm %s -o - | FileCheck %s

// CHECK-LABEL: define {{.*}}@sumOfFour(
// CHECK-COUNT-4: load float
// CHECK: call i32 @__cudasan_follow_values
// CHECK-NOT: @__cudasan_follow_values
// CHECK: store float
// CHECK: call i32 @__cudasan_follow_values
// CHECK-NOT: @__cudasan_follow_values
// CHECK: ret void
extern "C" __global__ void sumOfFour(float *Out, const float *In) {
  *Out = In[0] + In[2] + In[4] + In[6];
}

// A stored byte often equals the fill's. The kernel then reads its word back,
// and calls the runtime only if that word matters.
// CHECK-LABEL: define {{.*}}@storeByte(
// CHECK: store i8 %Value
// CHECK-NOT: @__cudasan_follow_values
// CHECK: br i1
// CHECK: load volatile i32
// CHECK: load volatile i64
// CHECK-NOT: @__cudasan_follow_values
// CHECK: br i1
// CHECK: call i32 @__cudasan_follow_values
extern "C" __global__ void storeByte(char *Out, char Value) { *Out = Value; }

// A stored word's line is looked up only off the main path.
// CHECK-LABEL: define {{.*}}@storeWord(
// CHECK: store i32 %Value
// CHECK-NOT: load
// CHECK: br i1
// CHECK: load i64
// CHECK-NOT: @__cudasan_follow_values
// CHECK: br i1
// CHECK: call i32 @__cudasan_follow_values
extern "C" __global__ void storeWord(int *Out, int Value) { *Out = Value; }

// An index has to be judged before the access that it may send astray.
// CHECK-LABEL: define {{.*}}@gather(
// CHECK: load i32, ptr %Index
// CHECK: call i32 @__cudasan_follow_values
// CHECK: load float
extern "C" __global__ void gather(float *Out, const float *In, int *Index) {
  *Out = In[*Index];
}

// The lanes that a shuffle names take the branch together, even if a GPU has let
// them drift apart.
// CHECK-LABEL: define {{.*}}@exchange(
// CHECK-NOT: @llvm.nvvm.activemask
// CHECK: @llvm.nvvm.vote.any.sync(i32 -1,
// CHECK: call i32 @__cudasan_follow_values
// CHECK: @llvm.nvvm.shfl.sync.bfly
extern "C" __global__ void exchange(int *Values) {
  Values[1] = __nvvm_shfl_sync_bfly_i32(~0U, Values[0], 1, 31);
}

// Here others meet them from a shuffle that needs no vote, and would never come
// to theirs. So only the lanes that are together vote.
// CHECK-LABEL: define {{.*}}@exchangeApart(
// CHECK: [[HERE:%.*]] = call i32 @llvm.nvvm.activemask
// CHECK: @llvm.nvvm.vote.any.sync(i32 [[HERE]],
extern "C" __global__ void exchangeApart(int *Values) {
  if (threadIdx.x % 2)
    Values[1] = __nvvm_shfl_sync_bfly_i32(~0U, Values[0], 1, 31);
  else
    Values[2] = __nvvm_shfl_sync_idx_i32(~0U, 7, 1, 31);
}

// A value that comes from no memory needs no vote.
// CHECK-LABEL: define {{.*}}@exchangeArgument(
// CHECK-NOT: @llvm.nvvm.vote
// CHECK: ret void
extern "C" __global__ void exchangeArgument(int *Out, int Value) {
  *Out = __nvvm_shfl_sync_bfly_i32(~0U, Value, 1, 31);
}

// No branch comes between a matrix's load and its products.
// CHECK-LABEL: define {{.*}}@multiply(
// CHECK: ldmatrix
// CHECK-NOT: br i1
// CHECK: mma.sync
// CHECK-NOT: br i1
// CHECK: mma.sync
// CHECK: call i1 @llvm.nvvm.vote.any.sync(i32 -1,
extern "C" __global__ void multiply(float *Out, unsigned Tile) {
  unsigned A, B, C;
  float W = 0, X = 0, Y = 0, Z = 0;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, _}, [%3];"
               : "=r"(A), "=r"(B), "=r"(C)
               : "r"(Tile));
#pragma unroll
  for (int I = 0; I < 2; ++I)
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+f"(W), "+f"(X), "+f"(Y), "+f"(Z)
                 : "r"(A), "r"(B), "r"(C));
  *Out = W + X + Y + Z;
}

// Atomics do not wait for the tests of earlier ones.
// CHECK-LABEL: define {{.*}}@countTwice(
// CHECK: atomicrmw
// CHECK-NOT: @__cudasan_follow_values
// CHECK: atomicrmw
// CHECK: call i32 @__cudasan_follow_values
static __device__ int __iAtomicAdd(int *To, int Amount) {
  return __nvvm_atom_add_gen_i(To, Amount);
}
extern "C" __global__ void countTwice(int *Bins, int First, int Second) {
  __iAtomicAdd(Bins + First, 1);
  __iAtomicAdd(Bins + Second, 1);
}

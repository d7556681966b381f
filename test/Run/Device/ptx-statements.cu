// Inline PTX with its own registers and branches, and that reaches memory.
//
// BUILDS: -O0, -O2
// RUN: %clangxx_sanitized %build_flags %s -o %t
// RUN: %run --silent %t

#include "Inputs/EachThread.h"
#include "Inputs/Forms.h"

#include <cfloat>

__device__ __forceinline__ int triangle(int Last) {
  int Sum = 0;
  asm("{ .reg .pred done;\n"
      "again: setp.le.s32 done, %1, 0; @done bra out;\n"
      "add.s32 %0, %0, %1; sub.s32 %1, %1, 1; bra.uni again;\n"
      "out: }"
      : "+r"(Sum), "+r"(Last));
  return Sum;
}

__global__ void operands() {
  SAME(10 + 55, triangle(hidden(4)) + triangle(hidden(10)));

  int Word;
  asm("{ .reg .b32 t<2>; mov.b32 t1, %1;"
      "  { .reg .b32 t1; mov.b32 t1, 5; mov.b32 t0, t1; }"
      "  mad.lo.s32 %0, t0, 10, t1; }"
      : "=r"(Word)
      : "r"(hidden(3)));
  SAME(53, Word);

  long long Long;
  asm("add.s64 %0, %1, %2;" : "=l"(Long) : "l"(hidden(1LL)), "n"(-3));
  SAME(-2LL, Long);

  double Kept = hidden(1.5);
  asm volatile("// only a comment" : "+d"(Kept)::"memory");
  SAME(1.5, Kept);

  // The carry, and a register declared outside braces, outlast a statement.
  unsigned Low = hidden(~0U), High = hidden(7U);
  asm volatile("add.cc.u32 %0, %0, 1;" : "+r"(Low));
  asm volatile("addc.u32 %0, %0, 0;" : "+r"(High));
  asm volatile(".reg .pred wrapped;");
  asm volatile("setp.eq.u32 wrapped, %0, 0;" ::"r"(Low));
  asm volatile("@wrapped add.u32 %0, %0, 100;" : "+r"(High));
  SAME(108, High);
}

__device__ __align__(16) int Words[8] = {-2, 11, 12, 13};

__global__ void accesses() {
  __shared__ __align__(16) int Tile[4];
  unsigned Address = __cvta_generic_to_shared(Tile);
  int4 Four;
  asm volatile("ld.global.nc.L1::no_allocate.v4.s32 {%0,%1,%2,%3}, [%4];"
               : "=r"(Four.x), "=r"(Four.y), "=r"(Four.z), "=r"(Four.w)
               : "l"(__cvta_generic_to_global(Words)));
  asm volatile("st.shared.v2.b32 [%0+8], {%1,%2};" ::"r"(Address), "r"(Four.w),
               "r"(Four.y)
               : "memory");
  SAME(13, Tile[2]);
  SAME(11, Tile[3]);

  int Word;
  asm volatile("ld.relaxed.gpu.s8 %0, [%1];" : "=r"(Word) : "l"(Words));
  SAME(-2, Word);
  asm volatile("ld.acquire.sys.u8 %0, [%1];" : "=r"(Word) : "l"(Words));
  SAME(0xfe, Word);
  asm volatile("ld.u32 %0, [%1+-4];" : "=r"(Word) : "l"(Words + 3));
  SAME(12, Word);
  asm volatile("ld.u32 %0, %1;" : "=r"(Word) : "m"(Words[1]));
  SAME(11, Word);

  int *Generic, Local[2];
  asm("{ .reg .u64 t; cvt.u64.u32 t, %1; cvta.shared.u64 %0, t; }"
      : "=l"(Generic)
      : "r"(Address + 4));
  SAME(Tile + 1, Generic);
  auto Spaces = [](const void *Pointer) {
    return __isGlobal(Pointer) + 2 * __isShared(Pointer) +
           4 * __isLocal(Pointer);
  };
  SAME(1, Spaces(hidden(+Words)));
  SAME(2, Spaces(hidden(Generic)));
  SAME(4, Spaces(hidden(+Local)));
}

__device__ __align__(16) uint64_t Cell[2];

/// Checks what the instruction leaves in memory. It must return the old value.
#define LEAVES(New, Text, Old, ...)                                            \
  Cell[0] = bitsOf(Old);                                                       \
  asm volatile("" ::: "memory");                                               \
  GIVES(Old, Text, +Cell, __VA_ARGS__);                                        \
  asm volatile("" ::: "memory");                                               \
  SAME(New, Cell[0])

__global__ void atomics() {
  LEAVES(-5, "atom.min.s32 d,[A],b", 3, -5);
  LEAVES(3, "atom.relaxed.cta.min.u32 d,[A],b", 3, -5);
  LEAVES(0, "atom.inc.u32 d,[A],b", 3, 3);
  LEAVES(9, "atom.dec.u32 d,[A],b", 0, 9);
  LEAVES(8, "atom.acq_rel.gpu.cas.b64 D,[A],B,C", 3, 3, 8);
  LEAVES(3, "atom.cas.b16 hd,[A],hb,hc", 3, 4, 8);
  LEAVES(3.5, "atom.add.f64 D,[A],B", 1.5, 2.);
  LEAVES(0.f, "cvta.to.global.u64 A,A; atom.global.add.f32 d,[A],b", -FLT_MIN,
         FLT_MIN * 1.5f);
  LEAVES(0x42004000, "atom.add.noftz.f16x2 d,[A],b", 0x40003c00, 0x3c003c00);
  LEAVES(6, "red.release.sys.xor.b32 [A],b", 0, 6);
#if __CUDA_ARCH__ >= 900
  LEAVES(4,
         ".reg .b128 x,y; mov.b128 x,{B,0}; mov.b128 y,{C,C};"
         "atom.cas.b128 x,[A],x,y; mov.b128 {D,_},x",
         3, 3, 4);
  SAME(4, Cell[1]);
#endif
}

__global__ void copies() {
#if __CUDA_ARCH__ >= 800
  __shared__ __align__(16) int Tile[8];
  __shared__ uint64_t Barrier;
  unsigned Target = __cvta_generic_to_shared(Tile);
  unsigned Object = __cvta_generic_to_shared(&Barrier);
  size_t Source = __cvta_generic_to_global(Words);
  for (int &Each : Tile)
    Each = 99;
  asm volatile("{ .reg .pred skip; setp.ne.u32 skip, %2, 0;"
               "cp.async.cg.shared.global [%0], [%1], 16, %2;"
               "cp.async.ca.shared.global [%0+16], [%1], 4, skip;"
               "cp.async.ca.shared.global [%0+20], [%1+4], 4;"
               "cp.async.wait_all; }" ::"r"(Target),
               "l"(Source), "r"(hidden(8))
               : "memory");
  constexpr int Wanted[] = {-2, 11, 0, 0, 0, 11, 99};
  for (int Index = 0; Index < 7; ++Index)
    SAME(Wanted[Index], Tile[Index]);

  asm volatile("mbarrier.init.shared.b64 [%0], 2;" ::"r"(Object) : "memory");
  GIVES(
      2,
      "mbarrier.arrive.shared.b64 B,[a]; mbarrier.test_wait.shared.b64 p,[a],B;"
      "mbarrier.arrive_drop.shared.b64 _,[a];"
      "mbarrier.test_wait.shared.b64 q,[a],B",
      Object);
#endif
#if __CUDA_ARCH__ >= 900
  // One arrival is left to each phase.
  asm volatile("{ .reg .pred done; fence.proxy.async;"
               "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 16;"
               "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
               "bytes [%1], [%2], 16, [%0];"
               "wait: mbarrier.try_wait.parity.shared.b64 done, [%0], 1;"
               "@!done bra wait; }" ::"r"(Object),
               "r"(Target), "l"(Source)
               : "memory");
  SAME(13, Tile[3]);
#endif
}

#define ON_RANK(Text)                                                          \
  [] __device__(int Rank) { return applyForm(PTX_FORM(Text), Rank); }

static void registers() {
  const Shape Odd = {{2, 3}, {8, 3, 2}, 48};
  expectEach(Odd, ON_RANK("mov.u32 d,%%laneid"),
             [](int Rank) { return Rank % 48 % 32; });
  expectEach(Odd, ON_RANK("mov.u32 d,%%lanemask_le"),
             [](int Rank) { return (2LL << Rank % 48 % 32) - 1; });
  expectEach(Odd,
             ON_RANK("mov.u32 a,%%tid.y; mov.u32 b,%%ctaid.y;"
                     "mov.u32 c,%%dynamic_smem_size; mad.lo.u32 a,b,10,a;"
                     "mad.lo.u32 d,c,100,a"),
             [](int Rank) { return 4800 + Rank / 96 * 10 + Rank / 8 % 3; });
}

static void meetings() {
  const Shape TwoWarps = {1, 64};
  expectEach(TwoWarps, ON_RANK("shfl.sync.up.b32 d|p,a,2,0,-1; shl.b32 d,d,1"),
             [](int Rank) { return Rank % 32 < 2 ? Rank * 2 : Rank * 2 - 3; });
  expectEach(TwoWarps,
             ON_RANK("setp.lt.u32 r,a,40; vote.sync.uni.pred p,!r,-1"),
             [](int Rank) { return Rank < 32; });
  expectEach(TwoWarps,
             ON_RANK("setp.lt.u32 r,a,40; bar.red.popc.u32 d,1,64,!r"),
             [](int) { return 24; });
}

int main() {
  registers();
  meetings();
  return checkAnswers({operands, accesses, atomics, copies});
}

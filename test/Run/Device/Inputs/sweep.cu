// Runs each form of device arithmetic over edge cases and random inputs, and
// prints what harness/compare.py compares between two devices. With a form's
// name as the argument, it prints that form's inputs and results instead.
// It needs sm_90 or later.

#include "SweepForms.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

constexpr int Samples = 8192, PrintedSamples = 32;

struct Sample {
  uint64_t A, B, C;
};

struct Runner {
  template <class F>
  __device__ __noinline__ void operator()(Match How, const char *, Kind In,
                                          Kind, F Form) {
    const Sample &From = Inputs[inputSet(How, In) * Samples];
    *Results = Form(From.A, From.B, From.C);
    Results += Samples;
  }
  static constexpr int inputSet(Match How, Kind In) { return How * Kinds + In; }

  const Sample *Inputs;
  uint64_t *Results;
};

__global__ void runForms(const Sample *Inputs, uint64_t *Results) {
  int Index = blockIdx.x * blockDim.x + threadIdx.x;
  Runner Run{Inputs + Index, Results + Index};
  visitForms(Run);
}

namespace {

struct Form {
  Match How;
  std::string Name;
  Kind In, Out;
};

struct Lister {
  template <class F>
  void operator()(Match How, const char *Name, Kind In, Kind Out, F) {
    add(How, Name, In, Out);
  }
  // Hundreds of inlined copies would take minutes to compile.
  __noinline__ void add(Match How, const char *Text, Kind In, Kind Out) {
    std::string Name = Text;
    std::replace(Name.begin(), Name.end(), ' ', '_');
    Forms.push_back({How, Name, In, Out});
  }
  std::vector<Form> Forms;
};

struct Layout {
  explicit Layout(Kind Of)
      : Bits(Of == F64   ? 64
             : Of == F32 ? 32
                         : 16),
        FractionBits(Of == F64   ? 52
                     : Of == F32 ? 23
                     : Of == F16 ? 10
                                 : 7),
        Bias((1 << (Bits - FractionBits - 2)) - 1) {}

  uint64_t sign() const { return 1ULL << (Bits - 1); }
  uint64_t infinity() const { return uint64_t(2 * Bias + 1) << FractionBits; }
  bool isNaN(uint64_t Value) const {
    return (Value & (sign() - 1)) > infinity();
  }

  int Bits, FractionBits, Bias;
};

// NOLINTNEXTLINE(bugprone-random-generator-seed): both devices need the same.
std::mt19937_64 Random(1);

/// Often near a power of two, or a tie of some narrower type.
uint64_t randomBits() {
  const uint64_t Any = Random(), Power = 1ULL << Random() % 64;
  const uint64_t Boundary = 1ULL << ((8 << Any % 4) - 1);
  const uint64_t Choices[] = {Any,
                              Random(),
                              Any & (Power - 1),
                              Any & -Power,
                              -(Any % Power),
                              Power + Any % 3 - 1,
                              Any % 3 - 1,
                              Boundary - Random() % 2};
  return Choices[Random() % std::size(Choices)];
}

uint64_t randomFloat(Match How, Layout As) {
  const uint64_t Fraction = (1ULL << As.FractionBits) - 1;
  if (How == Approximate)
    return uint64_t(As.Bias - 3 + Random() % 5) << As.FractionBits |
           (Random() & Fraction);
  const uint64_t Any = Random(), Top = 2 * As.Bias + 1;
  const uint64_t Exponents[] = {Any % Top, Any % 2, Top - Any % 2,
                                As.Bias + Any % 5 - 2,
                                (As.Bias + Any % 96 - 28) % Top};
  return (Random() & As.sign()) |
         Exponents[Random() % std::size(Exponents)] << As.FractionBits |
         (randomBits() & Fraction);
}

uint64_t randomInput(Match How, Kind Of, int Position) {
  if (Of == Int || Of == Count)
    return Of == Int || Position == 0 ? randomBits() : Random() % 70;
  const Layout As(Of);
  uint64_t Value = randomFloat(How, As);
  return As.Bits == 16 ? Value | randomFloat(How, As) << 16 : Value;
}

/// Devices differ in which NaN they give.
uint64_t withOneNaN(uint64_t Value, Kind Of) {
  if (Of == Int)
    return Value;
  const Layout As(Of);
  for (int Lane = 0; Lane < 64; Lane += As.Bits)
    if (As.isNaN(Value >> Lane))
      Value |= (As.sign() | (As.sign() - 1)) << Lane;
  return Value;
}

/// Under .ftz, a GPU also flushes what would round up to the least normal float.
uint64_t withoutLeastNormal(uint64_t Value, const Form &Of) {
  const bool Flushes =
      Of.Out == F32 && Of.Name.find(".ftz") != std::string::npos;
  return Flushes && (Value & 0x7fffffff) == 0x800000 ? Value ^ 0x800000 : Value;
}

/// Of the lowest lane.
double toNumber(uint64_t Value, Kind Of) {
  return Of == F64   ? fromBits<double>(Value)
         : Of == F32 ? fromBits<float>(Value)
         : Of == F16 ? float(fromBits<__half>(Value))
                     : float(fromBits<__nv_bfloat16>(Value));
}

void printSummary(const Form &Of, const uint64_t *Results) {
  printf("%s %s", Of.How == Exact ? "exact" : "approx", Of.Name.c_str());
  if (Of.How == Exact) {
    uint64_t Hash = 0;
    for (int Index = 0; Index < Samples; ++Index)
      Hash = (Hash ^ Hash >> 29 ^
              withOneNaN(withoutLeastNormal(Results[Index], Of), Of.Out)) *
             0x9e3779b97f4a7c15;
    printf(" %016lx", Hash);
  } else {
    for (int Index = 0; Index < PrintedSamples; ++Index)
      printf(" %a", toNumber(Results[Index], Of.Out));
  }
  puts("");
}

} // namespace

int main(int Argc, char **Argv) {
  std::vector<Sample> Inputs;
  for (Match How : {Exact, Approximate})
    for (int Of = 0; Of < Kinds; ++Of)
      for (int Index = 0; Index < Samples; ++Index)
        Inputs.push_back({randomInput(How, Kind(Of), 0),
                          randomInput(How, Kind(Of), 1),
                          randomInput(How, Kind(Of), 2)});
  Lister List;
  visitForms(List);

  Sample *Uploaded = upload(Inputs.data(), Inputs.size());
  uint64_t *Results;
  EXPECT_OK(cudaMallocManaged(&Results,
                              List.Forms.size() * Samples * sizeof *Results));
  runForms<<<Samples / 64, 64>>>(Uploaded, Results);
  waitForKernels();

  const uint64_t *Next = Results;
  for (const Form &Each : List.Forms) {
    const Sample *From = &Inputs[Runner::inputSet(Each.How, Each.In) * Samples];
    if (Argc == 1)
      printSummary(Each, Next);
    else if (std::count(Argv + 1, Argv + Argc, Each.Name))
      for (int Index = 0; Index < Samples; ++Index)
        printf("%s %lx %lx %lx: %lx\n", Each.Name.c_str(), From[Index].A,
               From[Index].B, From[Index].C, withOneNaN(Next[Index], Each.Out));
    Next += Samples;
  }
  EXPECT_OK(cudaFree(Uploaded));
  EXPECT_OK(cudaFree(Results));
}

// What cudasan-nvcc and the stand-in for ld make of a command line.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Driver/Nvcc.h"
#include "Driver/Linker.h"

#include "InventedFiles.h"

using namespace cudasan;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

namespace {

class Nvcc : public InventedFiles {
protected:
  /// The warnings and the new command, or the error.
  std::string translate(const std::string &Command) {
    llvm::Expected<nvcc::Translation> Result =
        nvcc::translate(wordsOf(Command), Self, Files);
    if (!Result)
      return "error: " + toString(Result.takeError());
    std::string Text;
    for (const std::string &Warning : Result->Warnings)
      Text += "warning: " + Warning + "\n";
    return Text + Result->Profile + Result->Answer + Result->Program + " " +
           llvm::join(Result->Arguments, " ") + " ";
  }

  std::string link(const std::string &Command,
                   DeviceKind Device = DeviceKind::GPU) {
    return llvm::join(cantFail(rewriteLink(wordsOf(Command), Device,
                                           {"ld", "wrapper"}, Self, Files)),
                      " ");
  }
};

TEST_F(Nvcc, TranslatesCommonOptions) {
  for (const auto &[Given, Wanted] : {
           std::pair("-O1", " -Xarch_device -O3 "),
           {"-G", " -Xarch_device -O0 -Xarch_device -g "},
           {"-arch sm_80", " --offload-arch=sm_80 "},
           {"-arch=sm_52", " --offload-arch=sm_75 "},
           {"-gencode arch=compute_80,code=[sm_80,compute_90]",
            " --offload-arch=sm_80 --offload-arch=sm_90 "},
           {"-rdc=true", " -fgpu-rdc "},
           {"--use_fast_math", " -fgpu-approx-transcendentals "},
           {"--default-stream per-thread",
            "-Xclang=-fgpu-default-stream=per-thread"},
           {"-Xcompiler -fPIC,-mavx2", " -fPIC -Xarch_host -mavx2 "},
           {"-DA,B=2 -DPAIR=1,2", " -DA -DB=2 -DPAIR=1,2 "},
           {"-maxrregcount 64", " -Xcuda-ptxas --maxrregcount=64 "},
           {"-odir out", " -o out/a.o "},
       })
    EXPECT_THAT(translate(std::string("-c a.cu ") + Given),
                AllOf(HasSubstr(Wanted), Not(HasSubstr("warning: "))));
}

constexpr char Flushes[] = "-fgpu-flush-denormals-to-zero";
constexpr char PreciseSqrt[] = "__CUDA_PREC_SQRT=1";

TEST_F(Nvcc, ArithmeticIsPreciseByDefault) {
  EXPECT_THAT(translate("-c a.cu"),
              AllOf(HasSubstr(PreciseSqrt), Not(HasSubstr("-nvptx-prec-")),
                    Not(HasSubstr(Flushes)), Not(HasSubstr("fmad"))));
}

TEST_F(Nvcc, FastMathChangesOnlyTheDefaultsOfTheOtherFlags) {
  EXPECT_THAT(translate("-c a.cu --use_fast_math"),
              AllOf(HasSubstr(Flushes), HasSubstr("-nvptx-prec-divf32=0"),
                    HasSubstr("-nvptx-prec-sqrtf32=0"),
                    Not(HasSubstr(PreciseSqrt))));
  const std::string Precise = " --ftz=false -prec-div=true --prec-sqrt true";
  for (const std::string &Flags :
       {Precise + " --use_fast_math", " -use_fast_math" + Precise})
    EXPECT_THAT(translate("-c a.cu" + Flags),
                AllOf(HasSubstr("-fgpu-approx-transcendentals"),
                      HasSubstr(PreciseSqrt), Not(HasSubstr(Flushes)),
                      Not(HasSubstr("-nvptx-prec-"))));
}

TEST_F(Nvcc, EachArithmeticFlagWorksAloneAndItsLastValueWins) {
  EXPECT_THAT(translate("-c a.cu -ftz=false -ftz=true"), HasSubstr(Flushes));
  EXPECT_THAT(translate("-c a.cu -ftz=true -ftz=false"),
              Not(HasSubstr(Flushes)));
  EXPECT_THAT(translate("-c a.cu -prec-div=false"),
              HasSubstr("-nvptx-prec-divf32=1"));
  EXPECT_THAT(translate("-c a.cu -prec-sqrt=false"),
              HasSubstr("-nvptx-prec-sqrtf32=0"));
  EXPECT_THAT(
      translate("-c a.cu -fmad=false"),
      HasSubstr("-Xarch_device -ffp-contract=off -Xcuda-ptxas --fmad=false"));
  EXPECT_THAT(translate("-c a.cu -ftz=1"), HasSubstr("expected true or false"));
}

TEST_F(Nvcc, CompilesForTheVirtualArchitectureAndAssemblesForTheReal) {
  for (const std::string Flags :
       {"-arch=compute_75 -code=sm_90", "-code sm_90 -arch compute_75",
        "-gencode=arch=compute_75,code=sm_90"})
    EXPECT_THAT(
        translate("-c a.cu " + Flags),
        AllOf(HasSubstr(
                  " --offload-arch=sm_90 -Xarch_sm_90 -Wp,-target-cpu,sm_75,"),
              HasSubstr(" -D__CUDA_ARCH_LIST__=750 "),
              Not(HasSubstr("--offload-arch=sm_75"))));
  EXPECT_THAT(translate("-c a.cu -arch=sm_90"), Not(HasSubstr("-target-cpu")));
  EXPECT_EQ(translate("-c a.cu -arch=compute_90 -code=sm_80"),
            "error: 'sm_80' cannot run code for 'compute_90'");
  EXPECT_THAT(translate("-c a.cu -gencode arch=compute_80"),
              HasSubstr("lacks code="));
}

TEST_F(Nvcc, ListsTheVirtualArchitecturesInAscendingOrder) {
  EXPECT_THAT(translate("-c a.cu -gencode arch=compute_100,code=sm_100 "
                        "-gencode arch=compute_80,code=[sm_80,sm_86]"),
              HasSubstr(" -D__CUDA_ARCH_LIST__=800,1000 "));
}

TEST_F(Nvcc, DefinesTheMacrosOfSpecificArchitectures) {
  EXPECT_THAT(translate("-c a.cu -arch=sm_90"), Not(HasSubstr("SPECIFIC")));
  EXPECT_THAT(
      translate("-c a.cu -arch=sm_100a"),
      AllOf(HasSubstr("-Xarch_sm_100a -D__CUDA_ARCH_SPECIFIC__=1000 "),
            HasSubstr("-Xarch_sm_100a -D__CUDA_ARCH_FAMILY_SPECIFIC__=1000 ")));
  EXPECT_THAT(translate("-c a.cu -arch=sm_100f"),
              AllOf(HasSubstr("-D__CUDA_ARCH_FAMILY_SPECIFIC__=1000 "),
                    Not(HasSubstr("-D__CUDA_ARCH_SPECIFIC__"))));
}

TEST_F(Nvcc, DefinesTheMacrosOfItsModeAndToolkit) {
  for (const std::string Flags : {"-dc", "-c -rdc=true"})
    EXPECT_THAT(translate("a.cu " + Flags), HasSubstr(" -D__CUDACC_RDC__ "));
  EXPECT_THAT(translate("-c a.cu -rdc=true -rdc=false"),
              Not(HasSubstr("__CUDACC_RDC__")));
  EXPECT_THAT(translate("-c a.cu -G"), HasSubstr(" -D__CUDACC_DEBUG__ "));
  EXPECT_THAT(translate("-c a.cu"),
              AllOf(HasSubstr(" -D__CUDACC_VER_MAJOR__=13 "),
                    HasSubstr("ATOMIC_BUILTINS"),
                    Not(HasSubstr("-D__NVCC__"))));
  EXPECT_THAT(translate("-c a.cu --cuda-path=/cuda12"),
              AllOf(HasSubstr(" -D__CUDACC_VER_MINOR__=4 "),
                    Not(HasSubstr("ATOMIC_BUILTINS"))));
  EXPECT_THAT(translate("-c a.cpp"), Not(HasSubstr("__CUDACC_")));
}

TEST_F(Nvcc, KeepsTheHostsOptionsFromKernels) {
  for (const std::string Way :
       {"-Xcompiler ", "-forward-unknown-to-host-compiler "}) {
    for (const std::string Option :
         {"-ffast-math", "-march=native", "-fwrapv", "-ffp-contract=off"})
      EXPECT_THAT(translate(("-c a.cu " + Way).append(Option)),
                  HasSubstr(" -Xarch_host " + Option + " "));
    EXPECT_THAT(translate("-c a.cu " + Way + "-fshort-enums"),
                AllOf(HasSubstr(" -fshort-enums "),
                      Not(HasSubstr("-Xarch_host -fshort-enums"))));
    EXPECT_THAT(
        translate("-c a.cu " + Way + "-fno-gnu-unique"),
        AllOf(StartsWith("warning: "), Not(HasSubstr(" -fno-gnu-unique "))));
  }
  EXPECT_THAT(translate("-c a.cu -fno-gnu-unique"),
              StartsWith("error: unknown option"));
}

TEST_F(Nvcc, TheOutputDirectoryIsThatOfADependencyRulesTarget) {
  EXPECT_THAT(translate("-M src/a.cu -odir out"),
              AllOf(HasSubstr(" -MT out/a.o "), Not(HasSubstr(" -o "))));
  EXPECT_THAT(translate("-MM a.cu -odir out -o a.d"),
              AllOf(HasSubstr(" -MT out/a.o "), HasSubstr(" -o a.d ")));
  EXPECT_THAT(translate("-M a.cu -odir out -MT b.obj"),
              HasSubstr(" -MT out/b.obj "));
}

TEST_F(Nvcc, NamesALanguageWhereItChanges) {
  EXPECT_THAT(translate("a.o b.c c.c d.cu e.a"),
              HasSubstr(" a.o -x c b.c c.c -x none d.cu e.a "));
}

TEST_F(Nvcc, TakesTheStandInsForTheToolkitThatTheyLinkTo) {
  addToolkit("/prefix/lib/cudasan/for-gpu/toolkit", "13000");
  add("/prefix/lib/cudasan/for-gpu/toolkit/bin/nvcc", "");
  const std::string Named = " --cuda-path=/prefix/lib/cudasan/for-gpu";
  EXPECT_THAT(translate("-ptx a.cu" + Named),
              HasSubstr("/for-gpu/toolkit/bin/nvcc -ptx"));
  for (const std::string Flag : {"-v", "-dryrun"}) {
    EXPECT_THAT(translate(Flag + Named),
                HasSubstr("#$ TOP=/prefix/lib/cudasan/for-gpu\n"));
    EXPECT_THAT(translate(Flag), HasSubstr("#$ TOP=/cuda13\n"));
  }
  EXPECT_THAT(translate("a.cu"), Not(HasSubstr("#$")));
}

TEST_F(Nvcc, LeavesMesonsTrialRunToNvcc) {
  add("/cuda13/bin/nvcc", "");
  EXPECT_EQ(translate("--run \"/b/a.exe\""),
            "/cuda13/bin/nvcc --run \"/b/a.exe\" ");
}

TEST_F(Nvcc, ChecksUnlessToldNotTo) {
  EXPECT_THAT(translate("a.cu"), HasSubstr("runtime.o"));
  EXPECT_THAT(translate("a.cu -fno-sanitize=cuda-memory"),
              Not(HasSubstr("runtime.o")));
}

TEST_F(Nvcc, NamesWhatItCannotHonour) {
  EXPECT_THAT(translate("a.cu --keep"),
              StartsWith("warning: ignoring '--keep'"));
  EXPECT_THAT(
      translate("a.cu -Xcompiler -fno-such-thing"),
      StartsWith(
          "warning: ignoring the host compiler's option '-fno-such-thing'"));
  EXPECT_THAT(translate("a.cu --run"),
              StartsWith("error: '--run' is not supported"));
  EXPECT_THAT(translate("a.cu --use-fast-math"),
              HasSubstr("did you mean '--use_fast_math'?"));
  EXPECT_THAT(translate("a.cu -rdc=yes"), HasSubstr("expected true or false"));
  EXPECT_THAT(translate("a.cu -arch=ampere"), HasSubstr("'ampere'"));
  EXPECT_THAT(translate("a.cu -arch=sm_8.6"), HasSubstr("'sm_8.6'"));
  EXPECT_THAT(translate("a.cu -arch"), HasSubstr("'-arch' is missing"));
}

TEST_F(Nvcc, SaysThatKernelsLeftToNvccAreNotChecked) {
  add("/cuda13/bin/nvcc", "");
  EXPECT_THAT(translate("-ptx a.cu -fsanitize-cuda-kernel=k"),
              AllOf(HasSubstr("its kernels are not checked"),
                    HasSubstr("/cuda13/bin/nvcc -ptx a.cu "),
                    Not(HasSubstr("-fsanitize"))));
}

TEST_F(Nvcc, ReadsOptionsFiles) {
  add("/options", " -DONE\r\n\r\n-arch=sm_80 \r\n");
  EXPECT_THAT(translate("-c a.cu --options-file /options"),
              AllOf(HasSubstr(" -DONE "), HasSubstr("arch=sm_80 ")));
  add("/loop", "-optf /loop");
  EXPECT_THAT(translate("a.cu -optf /loop"), HasSubstr("names itself"));
}

TEST_F(Nvcc, OnlyExecutablesForTheGPUGetTheInterposer) {
  EXPECT_THAT(translate("a.cu"), HasSubstr("/interpose.o"));
  EXPECT_THAT(translate("-shared a.cu"),
              AllOf(HasSubstr("/runtime.o"), Not(HasSubstr("interpose"))));
  EXPECT_THAT(link("-o app a.o"),
              testing::ContainsRegex(
                  "/runtime.o .*/interpose.o @[^ ]*/interpose.rsp -o app"));
  for (const char *Command :
       {"-shared -o a.so a.o", "-r -o b.o a.o", "-o app a.o --no-sanitize"})
    EXPECT_THAT(link(Command), Not(HasSubstr("interpose"))) << Command;
  EXPECT_THAT(link("-o app a.o", DeviceKind::CPU), Not(HasSubstr("interpose")));
}

TEST_F(Nvcc, TheLinkerAddsTheRuntimeToProgramsOnly) {
  EXPECT_THAT(link("-o app a.o -lc crtn.o"),
              AllOf(StartsWith("wrapper "), HasSubstr("runtime.o"),
                    HasSubstr("-lcudart_static"),
                    testing::EndsWith(" -lc crtn.o")));
  EXPECT_THAT(link("-o app a.o -lcudart -lc", DeviceKind::CPU),
              AllOf(HasSubstr("runtime-cpu.o"), Not(HasSubstr("cudart"))));
  EXPECT_EQ(link("-r -o b.o a.o"), "ld -r -o b.o a.o");
}

} // namespace

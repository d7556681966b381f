// What the driver makes of a command line, on an invented file system.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Driver/Rewrite.h"

#include "InventedFiles.h"

using namespace cudasan;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

namespace {

class Rewrite : public InventedFiles {
protected:
  /// The new command, or the error.
  std::string rewrite(const std::string &Command) {

    llvm::Expected<Words> Result =
        rewriteArguments(wordsOf(Command), Self, Files);
    return Result ? llvm::join(*Result, " ")
                  : "error: " + toString(Result.takeError());
  }

  std::string sanitize(const std::string &Command) {
    return rewrite("-fsanitize=cuda-memory " + Command);
  }

  std::string forCPU(const std::string &Command) {
    return sanitize("-fsanitize-cuda-device=cpu " + Command);
  }
};

TEST_F(Rewrite, LeavesOtherCommandsAlone) {
  add("/plain.rsp", "-O2");
  for (const char *Command :
       {"a.cu @plain.rsp -fno-sanitize=all -fsanitize-ignorelist=absent",
        "a.cu -o -fsanitize=cuda-memory", "-cc1 -triple x", "a.cu -o"})
    EXPECT_EQ(rewrite(Command), Command);
}

TEST_F(Rewrite, LastFlagWins) {
  EXPECT_EQ(sanitize("a.cu -fno-sanitize=cuda-memory"), "a.cu");
  EXPECT_EQ(sanitize("a.cu -fno-sanitize=cuda"), "a.cu");
  EXPECT_EQ(sanitize("a.cu -fno-sanitize=all"), "a.cu -fno-sanitize=all");
  EXPECT_THAT(rewrite("a.cu -fno-sanitize=all -fsanitize=cuda-memory"),
              HasSubstr("-fpass-plugin"));
}

TEST_F(Rewrite, HostSanitizersGoOnToClang) {
  EXPECT_THAT(rewrite("a.cu -fsanitize=address,cuda-memory,undefined"),
              HasSubstr(" -fsanitize=address,undefined "));
  EXPECT_THAT(rewrite("a.cu -Xarch_host -fsanitize=address,cuda-memory"),
              HasSubstr(" -Xarch_host -fsanitize=address "));
  EXPECT_THAT(rewrite("a.cu -Xarch_device -fsanitize=cuda-memory -O2"),
              HasSubstr(" a.cu -O2 "));
}

TEST_F(Rewrite, IgnoreListGoesToClangOnlyForAHostSanitizer) {
  const std::string Flag = "-fsanitize-ignorelist=/dev/null";
  EXPECT_THAT(sanitize("a.cu " + Flag), Not(HasSubstr(Flag)));
  EXPECT_THAT(sanitize("a.cu -fsanitize=address " + Flag), HasSubstr(Flag));
  EXPECT_THAT(sanitize("a.cu " + Flag + " -fno-sanitize-ignorelist"),
              Not(HasSubstr("/dev/null")));
}

TEST_F(Rewrite, LooksInsideResponseFiles) {
  add("/outer.rsp", "@inner.rsp\r\n'my file.cu'");
  add("/inner.rsp", "-fsanitize=cuda-memory");
  EXPECT_THAT(rewrite("@outer.rsp"), HasSubstr("-fpass-plugin"));
}

TEST_F(Rewrite, TheLastFlagDecidesRecoveryAndSubscripts) {
  EXPECT_THAT(sanitize("a.cu -fsanitize-recover=cuda-memory"),
              HasSubstr("-cudasan-recover"));
  EXPECT_THAT(
      sanitize("a.cu -fsanitize-recover=cuda -fno-sanitize-recover=all"),
      Not(HasSubstr("-cudasan-recover")));
  EXPECT_THAT(sanitize("a.cu -fno-sanitize-cuda-subscripts"),
              HasSubstr("-cudasan-subscripts=false"));
  EXPECT_THAT(
      sanitize("a.cu -fno-sanitize-cuda-subscripts -fsanitize-cuda-subscripts"),
      Not(HasSubstr("subscripts")));
}

TEST_F(Rewrite, EachCheckerIsChosenByItself) {
  EXPECT_THAT(sanitize("a.cu"), Not(HasSubstr("-cudasan-race")));
  EXPECT_THAT(rewrite("a.cu -fsanitize=cuda -fno-sanitize=cuda-init"),
              AllOf(HasSubstr("-cudasan-race"), HasSubstr("-cudasan-sync"),
                    Not(HasSubstr("-cudasan-init")),
                    Not(HasSubstr("-cudasan-memory"))));
  EXPECT_THAT(
      rewrite("a.cu -fsanitize=cuda-race -fno-sanitize-cuda-global-races"),
      AllOf(HasSubstr("-cudasan-memory=false"),
            HasSubstr("-cudasan-global-races=false"), HasSubstr("runtime.o")));
  EXPECT_THAT(rewrite("a.cu -fsanitize=cuda-races"),
              HasSubstr("did you mean 'cuda-race'?"));
}

TEST_F(Rewrite, LeavesTheSystemsHeadersInTheirPlace) {
  EXPECT_THAT(sanitize("-c a.cpp"), HasSubstr("-isystem /prefix/include"));
  Self.Prefix = "/usr";
  EXPECT_THAT(sanitize("-c a.cpp"),
              AllOf(HasSubstr("__CUDASAN__"), Not(HasSubstr("-isystem"))));
}

TEST_F(Rewrite, PutsTheToolkitsHeadersAheadOfTheSystems) {
  const auto NamesThem =
      testing::ContainsRegex("-isystem [^ ]*cuda[^ ]*/include ");
  EXPECT_THAT(sanitize("-c a.cu"), NamesThem);
  EXPECT_THAT(sanitize("-c a.cu -nocudainc"), Not(NamesThem));
}

TEST_F(Rewrite, QuotesMistakes) {
  EXPECT_THAT(rewrite("-fsanitize=cuda-mem"), HasSubstr("checker 'cuda-mem'"));
  EXPECT_THAT(sanitize("-fsanitize-cuda-device=tpu"), HasSubstr("value 'tpu'"));
  EXPECT_THAT(sanitize("-fsanitize-cuda-kernel fill"),
              HasSubstr("unknown argument '-fsanitize-cuda-kernel'"));
  EXPECT_THAT(sanitize("a.cu -o"), HasSubstr("argument to '-o' is missing"));
}

TEST_F(Rewrite, OnlyCudaSourcesGetThePlugin) {
  for (const char *Command :
       {"a.cu", "-x cuda a.cpp", "-xc a.c -x none a.cu", "-- a.cu"})
    EXPECT_THAT(sanitize(Command), HasSubstr("-fpass-plugin")) << Command;
  for (const char *Command : {"a.cpp", "-x c++ a.cu", "a.o -o b.cu"})
    EXPECT_THAT(sanitize(Command), Not(HasSubstr("-fpass-plugin"))) << Command;
}

TEST_F(Rewrite, OnlyProgramsGetTheRuntime) {
  for (const char *Command : {"a.cu", "a.o", "-shared a.o", "-lapp"})
    EXPECT_THAT(sanitize(Command), HasSubstr("runtime.o")) << Command;
  for (const char *Command :
       {"-c a.cu", "-S a.cu", "-E a.cu", "-M a.cu", "-r a.o", "-Wl,-r a.o",
        "--cuda-device-only a.cu", "a.hpp", "-v"})
    EXPECT_THAT(sanitize(Command), Not(HasSubstr("runtime.o"))) << Command;
}

TEST_F(Rewrite, OnlyExecutablesForTheGPUGetTheInterposer) {
  for (const char *Command : {"a.cu", "a.o", "-pie a.o", "a.o -shared-libgcc"})
    EXPECT_THAT(
        sanitize(Command),
        testing::ContainsRegex(
            "/runtime.o .*/interpose.o --for-linker=@[^ ]*/interpose.rsp "))
        << Command;
  for (const char *Command :
       {"-shared a.cu", "--shared a.o", "-Wl,-z,now,-shared a.o",
        "-Xlinker -Bshareable a.o", "-r a.o", "-c a.cu"})
    EXPECT_THAT(sanitize(Command), Not(HasSubstr("interpose"))) << Command;
  EXPECT_THAT(forCPU("a.o"), Not(HasSubstr("interpose")));
}

TEST_F(Rewrite, UsersCudartStands) {
  for (const char *Library :
       {"-lcudart", "-l cudart", "/x/libcudart.so.13", "/x/libcudart_static.a",
        "-l:libcudart.so", "-Wl,--as-needed,-lcudart"})
    EXPECT_THAT(sanitize(std::string("a.o ") + Library),
                Not(HasSubstr("-lcudart_static")))
        << Library;
  EXPECT_THAT(sanitize("a.o -lcudart_helpers"), HasSubstr("-lcudart_static"));
}

TEST_F(Rewrite, DefaultArchitectureSuitsTheToolkit) {
  EXPECT_THAT(sanitize("a.cu"), HasSubstr("--offload-arch=sm_75 "));
  EXPECT_THAT(sanitize("a.cu"), HasSubstr("--cuda-include-ptx=all"));
  EXPECT_THAT(sanitize("a.cu -fgpu-rdc"),
              HasSubstr("=sm_75,sm_80,sm_90,sm_100,sm_120 "));
  EXPECT_THAT(sanitize("a.cu -fgpu-rdc --cuda-path=/cuda12"),
              HasSubstr("=sm_70,sm_80,sm_90 "));
  EXPECT_THAT(sanitize("a.cu --cuda-gpu-arch=sm_90"),
              Not(HasSubstr("--offload-arch")));
}

TEST_F(Rewrite, HostGetsLineTablesUnlessItHasThem) {
  const char *Host = "-Xarch_host -gline-tables-only";
  EXPECT_THAT(sanitize("a.cu -g -g0"), HasSubstr(Host));
  EXPECT_THAT(sanitize("a.cu -gdwarf-4"), Not(HasSubstr(Host)));
  EXPECT_THAT(sanitize("a.cu -Xarch_host -g"), Not(HasSubstr(Host)));
  EXPECT_THAT(sanitize("a.cu -Xarch_device -g"), HasSubstr(Host));
}

TEST_F(Rewrite, PluginLearnsWhichPtxasRuns) {
  EXPECT_THAT(sanitize("a.cu"), HasSubstr("-ptxas=/cuda13/bin/ptxas"));
  EXPECT_THAT(sanitize("a.cu --ptxas-path=/p"), HasSubstr("-ptxas=/p "));
}

TEST_F(Rewrite, SaysWhatIsMissing) {
  EXPECT_THAT(sanitize("a.cu --cuda-path=/cuda11"),
              HasSubstr("'/cuda11' holds CUDA 11.8"));
  Self.Prefix = "/moved";
  EXPECT_THAT(sanitize("a.o"), HasSubstr("/runtime.o' is missing"));
  EXPECT_THAT(forCPU("a.o"), HasSubstr("/runtime-cpu.o' is missing"));
}

TEST_F(Rewrite, CPUDeviceNeedsAChoiceOfChecker) {
  EXPECT_THAT(
      rewrite("a.cu -fsanitize-cuda-device=cpu -fsanitize=address"),
      HasSubstr(
          "error: '-fsanitize-cuda-device=cpu' needs -fsanitize=cuda-memory"));
  EXPECT_THAT(forCPU("a.cu"), Not(HasSubstr("-exclude=*")));
  for (const std::string Off : {"cuda-memory", "all"})
    EXPECT_THAT(forCPU("a.cu -fno-sanitize=" + Off),
                AllOf(HasSubstr("-cudasan-cpu"), HasSubstr("-exclude=* "),
                      HasSubstr("runtime-cpu.o")));
}

TEST_F(Rewrite, LastDeviceWins) {
  EXPECT_EQ(forCPU("a.cu -fsanitize-cuda-device=gpu"), sanitize("a.cu"));
}

TEST_F(Rewrite, CPUDeviceGetsTheHighestArchitectureAlone) {
  for (const auto &[Given, Chosen] : {
           std::pair{"-fgpu-rdc", "sm_75"},

           {"--offload-arch=native", "sm_75"},
           {"--offload-arch=native,sm_70", "sm_70"},
           {"--offload-arch=sm_100,sm_90a --cuda-gpu-arch=sm_80", "sm_100"},
           {"--offload-arch=sm_80,sm_90 --no-offload-arch=sm_90", "sm_80"},
           {"--offload-arch=sm_90 --no-offload-arch=all", "sm_75"},
           {"--offload-arch=sm_90,sm_9", "sm_9"}, // For Clang to reject.
       }) {
    const std::string Command = forCPU(std::string("a.cu ") + Given);
    EXPECT_EQ(llvm::StringRef(Command).count("-arch="), 1U) << Command;
    EXPECT_THAT(Command, HasSubstr(std::string("-arch=") + Chosen + " "));
  }
}

TEST_F(Rewrite, CPUDeviceNeedsTheToolkitVersionThatItWasBuiltFor) {
  EXPECT_THAT(forCPU("a.cu --cuda-path=/cuda12"),
              HasSubstr("built for CUDA 13, but '/cuda12' holds CUDA 12.4"));
  Self.CpuDeviceCudaVersion = 12;
  EXPECT_THAT(forCPU("a.cu --cuda-path=/cuda12"), HasSubstr("-arch=sm_70 "));
}

TEST_F(Rewrite, CPUDeviceGetsLineTablesUnlessItHasThem) {
  const char *Device = "-Xarch_device -gline-tables-only";
  EXPECT_THAT(forCPU("a.cu -Xarch_host -g"), HasSubstr(Device));
  EXPECT_THAT(forCPU("a.cu -g"), Not(HasSubstr(Device)));
}

TEST_F(Rewrite, CPUDeviceReplacesCudasLibraries) {
  EXPECT_THAT(forCPU("a.o"), Not(HasSubstr("cudart")));
  for (const std::string Library :
       {"-lcudart", "-l cudadevrt", "-lcuda", "/x/libcudart.so.13",
        "/x/stubs/libcuda.so", "libcudart_static.a", "-l:libcudadevrt.a",
        "-Wl,-lcudart,--library=cuda", "-Xlinker -lcuda"})
    EXPECT_EQ(forCPU("a.o " + Library), forCPU("a.o"));
  EXPECT_EQ(forCPU("a.o -Wl,-z,now,-lcudart,-lz"),
            forCPU("a.o -Wl,-z,now,-lz"));
  for (const std::string Other :
       {"-lcuda_utils", "libcuda.o", "-o libcuda.so", "-x cuda"})
    EXPECT_THAT(forCPU("a.o " + Other), HasSubstr(Other));
}

} // namespace

// What cudasan-nvcc and the stand-in for ld make of a command line.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cudasan/Driver/Nvcc.h"
#include "cudasan/Driver/Linker.h"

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
    return Text + Result->Answer + Result->Program + " " +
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
           {"--default-stream per-thread", "-fgpu-default-stream=per-thread"},
           {"-Xcompiler -fPIC,-mavx2", " -fPIC -Xarch_host -mavx2 "},
           {"-DA,B=2 -DPAIR=1,2", " -DA -DB=2 -DPAIR=1,2 "},
           {"-maxrregcount 64", " -Xcuda-ptxas --maxrregcount=64 "},
           {"-odir out", " -o out/a.o "},
       })
    EXPECT_THAT(translate(std::string("-c a.cu ") + Given),
                AllOf(HasSubstr(Wanted), Not(HasSubstr("warning: "))));
}

TEST_F(Nvcc, ChecksUnlessToldNotTo) {
  EXPECT_THAT(translate("a.cu"), HasSubstr("runtime.o"));
  EXPECT_THAT(translate("a.cu -fno-sanitize=cuda-memory"),
              Not(HasSubstr("runtime.o")));
}

TEST_F(Nvcc, NamesWhatItCannotHonour) {
  EXPECT_THAT(translate("a.cu --keep"),
              StartsWith("warning: ignoring '--keep'"));
  EXPECT_THAT(translate("a.cu -Xcompiler -fno-such-thing"),
              StartsWith("warning: ignoring '-Xcompiler -fno-such-thing'"));
  EXPECT_EQ(translate("a.cu --run"), "error: '--run' is not supported");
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

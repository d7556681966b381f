// Which links are refused because NVIDIA's nvcc built all their kernels.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Driver/Linker.h"
#include "Driver/Rewrite.h"
#include "cudasan/ABI/Core.h"

#include "InventedFiles.h"

using namespace cudasan;

namespace {

class UncheckedLink : public InventedFiles {
protected:
  UncheckedLink() {
    for (const char *Path :
         {"/nvcc.o", "/lib/libnvcc.a", "/lib/libboth.a",
          "/cuda13/lib/libcublas_static.a", "/lib/libcudadevrt.a"})
      add(Path, OfNvcc);
    add("/no-kernels.o", "__nv_module_id");
    add("/clang.o", "__cudaRegisterFunction");
    add("/checked.o", cudasan::abi::HostRuntimeName);
    add("/lib/libchecked.a", cudasan::abi::HostRuntimeName);
    add("/lib/libboth.so", Shared + OfNvcc);
    add("/libhost.so", Shared + cudasan::abi::KernelInfoPrefix);
    add("/libchecked.so",
        Shared + cudasan::abi::KernelInfoPrefix + ".nvFatBinSegment");
  }

  /// The file that the error names, or nothing if the link goes ahead.
  static std::string blamedBy(llvm::Expected<Words> Command) {
    const std::string Message = toString(Command.takeError());
    return llvm::StringRef(Message).split(" '").second.split('\'').first.str();
  }

  std::string byLinker(const std::string &Inputs) {
    return blamedBy(rewriteLink(wordsOf("-o app " + Inputs), DeviceKind::GPU,
                                {"ld", "wrapper"}, Self, Files));
  }

  std::string byClang(const std::string &Inputs) {
    return blamedBy(
        rewriteArguments(wordsOf("-fsanitize=cuda " + Inputs), Self, Files));
  }

  const std::string OfNvcc = "__nv_module_id __cudaRegisterFunction";
  const std::string Shared = "\177ELF............\3";
};

TEST_F(UncheckedLink, FindsNvccsKernelsHoweverTheyAreNamed) {
  for (const char *Inputs : {"/lib/libnvcc.a", "-lnvcc -L/lib",
                             "-L /lib -l nvcc", "-L/lib -l:libnvcc.a"}) {
    EXPECT_EQ(byLinker(Inputs), "/lib/libnvcc.a");
    EXPECT_EQ(byClang(Inputs), "/lib/libnvcc.a");
  }
  EXPECT_EQ(byLinker("/clang.o /nvcc.o /libhost.so"), "/nvcc.o");
  EXPECT_EQ(byLinker("-L/lib -Bstatic -lboth"), "/lib/libboth.a");
  EXPECT_EQ(byClang("-Wl,--whole-archive,/lib/libnvcc.a"), "/lib/libnvcc.a");
}

TEST_F(UncheckedLink, ReadsTheMembersOfThinArchives) {
  const std::string Header =
      "!<thin>\n//" + std::string(46, ' ') + "23        `\n";
  add("/lib/libthin.a", Header + "libthin.a/\n../nvcc.o/\n\n");
  EXPECT_EQ(byLinker("/lib/libthin.a"), "/lib/../nvcc.o");
  add("/libcut.a", Header.substr(0, 40));
  EXPECT_EQ(byLinker("/libcut.a"), "");
}

TEST_F(UncheckedLink, AllowsAMixtureWithCheckedKernels) {
  for (const std::string Checked :
       {"/checked.o", "-L/lib -lchecked", "/libchecked.so"})
    EXPECT_EQ(byLinker("/nvcc.o " + Checked), "");
  EXPECT_EQ(byClang("/nvcc.o a.cu"), "");
}

TEST_F(UncheckedLink, TakesNoOldOutputForAnInput) {
  EXPECT_EQ(byLinker("/nvcc.o -soname /libchecked.so -o /libchecked.so"),
            "/nvcc.o");
}

TEST_F(UncheckedLink, AllowsWhatTheBuildCouldNotHaveChecked) {
  EXPECT_EQ(byLinker("/no-kernels.o -L/lib -lboth -lcudadevrt -L/cuda13/lib "
                     "-lcublas_static -lmissing"),
            "");
}

TEST_F(UncheckedLink, AllowsWhatWasAskedFor) {
  EXPECT_EQ(byLinker("/clang.o"), "");
  EXPECT_EQ(byLinker("/nvcc.o --no-sanitize"), "");
  EXPECT_EQ(byLinker("/nvcc.o -r"), "");
  Self.AllowsUncheckedLinks = true;
  EXPECT_EQ(byLinker("/nvcc.o"), "");
  EXPECT_EQ(byClang("/nvcc.o"), "");
}

} // namespace

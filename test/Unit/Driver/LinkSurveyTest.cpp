// Which links are refused for what their inputs hold.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Driver/Linker.h"
#include "Driver/Rewrite.h"
#include "cudasan/ABI/Core.h"

#include "InventedFiles.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/FormatVariadic.h"

using namespace cudasan;

namespace {

class LinkInputs : public InventedFiles {
protected:
  static std::string object(const std::string &Names) {
    return llvm::ELF::ElfMagic + std::string(60, '\0') + Names;
  }

  static std::string archive(const Words &Members) {
    std::string Bytes = "!<arch>\n";
    for (const std::string &Member : Members)
      Bytes += llvm::formatv("{0,-48}{1,-10}`\n", "a.o/", Member.size()).str() +
               Member + std::string(Member.size() % 2, '\n');
    return Bytes;
  }

  /// With one ELF note, whose owner is \p Owner.
  static std::string library(const std::string &Owner,
                             const std::string &Names) {
    struct {
      llvm::ELF::Elf64_Ehdr File;
      llvm::ELF::Elf64_Phdr Notes;
    } Headers = {};
    std::copy_n(llvm::ELF::ElfMagic, 4, Headers.File.e_ident);
    Headers.File.e_type = llvm::ELF::ET_DYN;
    Headers.File.e_phoff = sizeof Headers.File;
    Headers.File.e_phnum = 1;
    Headers.Notes.p_type = llvm::ELF::PT_NOTE;
    Headers.Notes.p_offset = sizeof Headers;
    Headers.Notes.p_filesz = Owner.size() + 1;
    return std::string(reinterpret_cast<char *>(&Headers), sizeof Headers) +
           Owner + '\0' + Names;
  }

  /// The first file that the error names, or nothing if the link goes ahead.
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

  const std::string OwnRuntime =
      cudasan::abi::HostRuntimePrefix + Self.ObjectVersion;
};

class UncheckedLink : public LinkInputs {
protected:
  UncheckedLink() {
    const std::string OfNvcc = "__nv_module_id __cudaRegisterFunction";
    add("/nvcc.o", object(OfNvcc));
    for (const char *Path :
         {"/lib/libnvcc.a", "/lib/libboth.a", "/cuda13/lib/libcublas_static.a",
          "/lib/libcudadevrt.a"})
      add(Path, archive({object(OfNvcc)}));
    add("/no-kernels.o", object("__nv_module_id"));
    add("/clang.o", object("__cudaRegisterFunction"));
    add("/checked.o", object(OwnRuntime));
    add("/lib/libchecked.a", archive({object(OwnRuntime)}));
    add("/lib/libboth.so", library("GNU", OfNvcc));
    add("/libhost.so", library("cudasan", OwnRuntime));
    add("/libchecked.so", library("cudasan", OwnRuntime + ".nvFatBinSegment"));
  }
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

class OtherBuild : public LinkInputs {
protected:
  OtherBuild() {
    add("/own.o", object(OwnRuntime + " __cudasan_global_context_v1"));
    add("/old.o", object("__cudasan_runtime_v1"));
  }
};

TEST_F(OtherBuild, IsKnownByEachOfItsNames) {
  add("/host.o", object("__cudasan_runtime_fedcba9876543210"));
  add("/device.o", object("__cudasan_version_fedcba9876543210"));
  add("/old-device.o", object("__cudasan_global_context_v1"));
  add("/bitcode.o", "BC\xC0\xDE__cudasan_runtime_fedcba9876543210add");
  add("/merged.o", object(OwnRuntime + "__cudasan_runtime_v1"));
  for (const std::string Path : {"/old.o", "/host.o", "/device.o",
                                 "/old-device.o", "/bitcode.o", "/merged.o"}) {
    EXPECT_EQ(byLinker("/own.o " + Path), Path);
    EXPECT_EQ(byClang("a.cu " + Path), Path);
  }
}

TEST_F(OtherBuild, IsFoundInAnyMemberOfAnArchive) {
  add("/lib/liba.a", archive({"odd", object(OwnRuntime),
                              object("__cudasan_global_context_v1")}));
  EXPECT_EQ(byLinker("-L/lib -la"), "/lib/liba.a");
}

TEST_F(OtherBuild, IsFoundInAStrippedLibrary) {
  add("/libold.so", library("cudasan", ""));
  EXPECT_EQ(byLinker("/own.o /libold.so"), "/libold.so");
}

TEST_F(OtherBuild, IsNotSeenWhereItIsNot) {
  add("/main.cpp", "// __cudasan_runtime_v1");
  add("/garbled.o",
      object(OwnRuntime + "__cudasan_version_01234\x7F __cudasan_version_0"));
  add("/libplain.so", library("GNU", "__cudasan_runtime_v1"));
  add("/libcut.so", library("cudasan", "").substr(0, 100));
  add("/libcut.a", archive({object("")}).substr(0, 80));
  EXPECT_EQ(
      byClang("/own.o /main.cpp /garbled.o /libplain.so /libcut.so /libcut.a"),
      "");
}

TEST_F(OtherBuild, IsRefusedWheneverTheRuntimeIsLinked) {
  Self.AllowsUncheckedLinks = true;
  EXPECT_EQ(byLinker("/old.o"), "/old.o");
  EXPECT_EQ(byClang("/old.o -fno-sanitize=all -fsanitize-cuda-device=cpu"),
            "/old.o");
  EXPECT_EQ(byLinker("/old.o --no-sanitize"), "");
}

TEST_F(OtherBuild, NamesAFewFiles) {
  Words Command = {"-o", "app"};
  for (const char Name : std::string("abcdefg")) {
    Command.push_back({'/', Name});
    add(Command.back(), object("__cudasan_runtime_v1"));
  }
  EXPECT_THAT(toString(rewriteLink(Command, DeviceKind::GPU, {"ld", "wrapper"},
                                   Self, Files)
                           .takeError()),
              testing::HasSubstr("'/d', '/e' and 2 more\nrecompile them "));
}

} // namespace

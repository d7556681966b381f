// Finds a CUDA toolkit and tells where its parts are.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Toolkit.h"

using namespace llvm;

namespace cudasan {
namespace {

Expected<Toolkit> inspect(std::string Root, vfs::FileSystem &Files) {
  // The bin/nvcc of for-gpu and for-cpu is this driver, and not NVIDIA's.
  if (Files.exists(Root + "/toolkit/include/cuda.h"))
    Root += "/toolkit";
  const auto Header = Files.getBufferForFile(Root + "/include/cuda.h");
  if (!Header)
    return createStringError("has no include/cuda.h");
  unsigned Number = 0;
  StringRef Text =
      (*Header)->getBuffer().split("#define CUDA_VERSION").second.ltrim();
  if (Text.consumeInteger(10, Number))
    return createStringError("has no CUDA_VERSION in include/cuda.h");
  const VersionTuple Version(Number / 1000, Number % 1000 / 10);
  if (Version.getMajor() < 12 || Version.getMajor() > 13)
    return createStringError("holds CUDA " + Version.getAsString());

  for (const char *Part : {"bin/ptxas", "nvvm/libdevice"})
    if (!Files.exists(Root + "/" + Part))
      return createStringError(Twine("has no ") + Part);
  return Toolkit{Root,
                 Root + (Files.exists(Root + "/lib64") ? "/lib64" : "/lib"),
                 Version};
}

} // namespace

Expected<Toolkit> Toolkit::find(ArrayRef<std::string> Roots,
                                vfs::FileSystem &Files) {
  std::string Problems;
  for (const std::string &Root : Roots) {
    Expected<Toolkit> Found = inspect(Root, Files);
    if (Found)
      return Found;
    Problems += "\n  '" + Root + "' " + toString(Found.takeError());
  }
  return createStringError(
      "no CUDA 12.x or 13.x toolkit found" + Problems +
      "\ninstall one (cudasan's tools/setup gets it from conda-forge), or "
      "name one with --cuda-path=DIR");
}

} // namespace cudasan

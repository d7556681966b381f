// Tells a library's source files from the user's. The pass marks the frames of
// device stacks by this rule, and the host runtime those of host stacks.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_ABI_LIBRARIES_H
#define CUDASAN_ABI_LIBRARIES_H

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>

namespace cudasan::abi {

inline bool hasAnyOf(std::string_view Path,
                     std::initializer_list<std::string_view> Parts) {
  return std::any_of(Parts.begin(), Parts.end(), [&](std::string_view Part) {
    return Path.find(Part) != std::string_view::npos;
  });
}

/// Whether \p Path is a header of Clang or of the C++ library.
inline bool isCompilerHeader(std::string_view Path) {
  return hasAnyOf(Path, {"/lib/clang/", "/include/c++/"});
}

/// Whether \p Path is where a system, a package manager or a build puts other
/// people's code. \p Here is the current directory, and what the two paths
/// share does not count: a project may itself be kept under `external/`.
inline bool isInstalled(const std::filesystem::path &Path,
                        const std::filesystem::path &Here) {
  const std::filesystem::path Normal = Path.lexically_normal();
  for (const char *System :
       {"/usr/include/", "/usr/lib/", "/usr/lib64/", "/usr/local/include/",
        "/usr/local/lib/", "/lib/", "/lib64/", "/opt/nvidia/"})
    if (Normal.native().rfind(System, 0) == 0)
      return true;
  std::string Own;
  for (auto Part =
           std::mismatch(Normal.begin(), Normal.end(), Here.begin(), Here.end())
               .first;
       Part != Normal.end(); ++Part)
    Own += "/" + Part->native();
  return hasAnyOf(Own,
                  {"/site-packages/", "/dist-packages/", "/opt/spack/",
                   "/.conan2/", "/vcpkg_installed/", "/_deps/", "/subprojects/",
                   "/third_party/", "/thirdparty/", "/3rdparty/", "/external/",
                   "/extern/", "/vendor/", "/tpls/"});
}

/// Whether reports fold the frames of the source file \p Path. This decides
/// nothing about what is checked.
inline bool isLibrarySource(const std::filesystem::path &Path,
                            const std::filesystem::path &Here) {
  // Libraries that are often used from a checkout, wherever that is. The name
  // of a directory alone proves nothing: `examples/kokkos/` is the user's.
  if (isCompilerHeader(Path.native()) ||
      Path.filename().native().rfind("Kokkos_", 0) == 0 ||
      hasAnyOf(
          Path.native(),
          {"/include/desul/", "/__p0009_bits/",       "/include/RAJA/",
           "/include/camp/",  "/umpire/resource/",    "/umpire/strategy/",
           "/include/cccl/",  "/include/thrust/",     "/thrust/thrust/",
           "/thrust/detail/", "/thrust/system/",      "/include/cub/",
           "/cub/cub/",       "/libcudacxx/include/", "/include/cutlass/",
           "/include/cute/",  "/Eigen/src/",          "/ATen/",
           "/c10/",           "/torch/csrc/",         "/include/pybind11/"}))
    return true;
  // Of other libraries, only headers. A vendored `solver.cu` that is built with
  // the sanitizer is among the code under test.
  const std::string Extension = Path.extension().native() + ".";
  return (Extension == "." ||
          hasAnyOf(Extension, {".h.", ".hh.", ".hpp.", ".hxx.", ".cuh.",
                               ".inl.", ".ipp.", ".tcc."})) &&
         isInstalled(Path, Here);
}

} // namespace cudasan::abi

#endif

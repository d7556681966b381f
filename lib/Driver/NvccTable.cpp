// What becomes of each of nvcc's options.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "NvccOptions.h"

namespace cudasan::nvcc {

// Every option is listed, since Clang would take some for its own: -lineinfo
// for a library, and -opt-info for an output.
llvm::ArrayRef<Option> allOptions() {
  using A = Action;
  constexpr bool Flag = false, Value = true;
  // clang-format off
  static constexpr Option Table[] = {
    // What to make.
    {"compile", "c", Flag, A::Replace, "-c"},
    {"device-c", "dc", Flag, A::Replace, "-c -fgpu-rdc"},
    {"device-w", "dw", Flag, A::Replace, "-c -fno-gpu-rdc"},
    {"lib", "lib", Flag, A::Replace, "--emit-static-lib"},
    {"shared", "shared", Flag, A::Replace, "-shared"},
    {"relocatable-link", "r", Flag, A::Replace, "-r"},
    {"link", "link", Flag, A::Ignore},
    {"no-device-link", "nodlink", Flag, A::NoDeviceLink},
    {"preprocess", "E", Flag, A::Replace, "-E"},
    {"fdevice-syntax-only", "fdevice-syntax-only", Flag, A::Refuse},
    {"device-link", "dlink", Flag, A::Delegate},
    {"cubin", "cubin", Flag, A::Delegate, "kernels"},
    {"fatbin", "fatbin", Flag, A::Delegate, "kernels"},
    {"ptx", "ptx", Flag, A::Delegate, "kernels"},
    {"optix-ir", "optix-ir", Flag, A::Delegate, "kernels"},
    {"ltoir", "ltoir", Flag, A::Delegate, "kernels"},
    {"cuda", "cuda", Flag, A::Refuse},
    {"run", "run", Flag, A::Run},
    {"run-args", "run-args", Value, A::Refuse},
    {"clean-targets", "clean", Flag, A::Refuse},
    {"list-gpu-code", "code-ls", Flag, A::Delegate},
    {"list-gpu-arch", "arch-ls", Flag, A::Delegate},
    {"help", "h", Flag, A::Help},
    {"version", "V", Flag, A::Version},

    // Dependencies.
    {"generate-dependencies", "M", Flag, A::Replace, "-M"},
    {"generate-nonsystem-dependencies", "MM", Flag, A::Replace, "-MM"},
    {"generate-dependencies-with-compile", "MD", Flag, A::Replace, "-MD"},
    {"generate-nonsystem-dependencies-with-compile", "MMD", Flag, A::Replace, "-MMD"},
    {"generate-dependency-targets", "MP", Flag, A::Replace, "-MP"},
    {"dependency-output", "MF", Value, A::Replace, "-MF {}"},
    {"dependency-target-name", "MT", Value, A::Replace, "-MT {}"},

    // Files and paths.
    {"output-file", "o", Value, A::Replace, "-o {}"},
    {"output-directory", "odir", Value, A::OutputDirectory},
    {"options-file", "optf", Value, A::OptionsFile},
    {"x", "x", Value, A::Language},
    {"pre-include", "include", Value, A::ReplaceEach, "-include {}"},
    {"include-path", "I", Value, A::ReplaceEach, "-I{}"},
    {"system-include", "isystem", Value, A::ReplaceEach, "-isystem {}"},
    {"library-path", "L", Value, A::ReplaceEach, "-L{}"},
    {"library", "l", Value, A::ReplaceEach, "-l{}"},
    {"define-macro", "D", Value, A::Define},
    {"undefine-macro", "U", Value, A::ReplaceEach, "-U{}"},
    {"cudart", "cudart", Value, A::Choose, "shared:-lcudart|static:|none:"},
    {"cudadevrt", "cudadevrt", Value, A::Ignore},
    {"compiler-bindir", "ccbin", Value, A::HostCompiler},
    {"archiver-binary", "arbin", Value, A::Ignore},
    {"libdevice-directory", "ldir", Value, A::Warn},
    {"target-directory", "target-dir", Value, A::Warn},
    {"objdir-as-tempdir", "objtemp", Flag, A::Ignore},

    // Options for other tools.
    {"compiler-options", "Xcompiler", Value, A::HostOptions},
    {"linker-options", "Xlinker", Value, A::LinkerOptions},
    {"ptxas-options", "Xptxas", Value, A::PtxasOptions},
    {"nvlink-options", "Xnvlink", Value, A::ReplaceEach, "-Xoffload-linker {}"},
    {"archive-options", "Xarchive", Value, A::Warn},
    {"cudafe-options", "Xcudafe", Value, A::Ignore},
    {"fatbin-options", "Xfatbin", Value, A::Ignore},
    {"cicc-options", "Xcicc", Value, A::Warn},
    {"forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", Flag, A::ForwardUnknown},
    {"forward-unknown-to-host-linker", "forward-unknown-to-host-linker", Flag, A::ForwardUnknown},
    {"forward-unknown-opts", "forward-unknown-opts", Flag, A::ForwardUnknown},

    // Language.
    {"std", "std", Value, A::Replace, "-std={}"},
    {"machine", "m", Value, A::Replace, "-m{}"},
    {"m64", "m64", Flag, A::Ignore},
    {"extended-lambda", "extended-lambda", Flag, A::Replace, "-D__CUDASAN_EXTENDED_LAMBDA__"},
    {"expt-extended-lambda", "expt-extended-lambda", Flag, A::Replace, "-D__CUDASAN_EXTENDED_LAMBDA__"},
    {"expt-relaxed-constexpr", "expt-relaxed-constexpr", Flag, A::Replace, "-D__CUDACC_RELAXED_CONSTEXPR__"},
    {"default-stream", "default-stream", Value, A::Choose,
     // Clang's driver passes the option on only for HIP.
     "per-thread:-Xclang=-fgpu-default-stream=per-thread -DCUDA_API_PER_THREAD_DEFAULT_STREAM=1|legacy:|null:"},
    {"ftemplate-depth", "ftemplate-depth", Value, A::Replace, "-ftemplate-depth={}"},
    {"ftemplate-backtrace-limit", "ftemplate-backtrace-limit", Value, A::Replace, "-ftemplate-backtrace-limit={}"},
    {"no-exceptions", "noeh", Flag, A::Replace, "-fno-exceptions"},
    {"no-host-device-initializer-list", "nohdinitlist", Flag, A::Ignore},
    {"no-host-device-move-forward", "nohdmoveforward", Flag, A::Ignore},
    {"static-global-template-stub", "static-global-template-stub", Value, A::Ignore},
    {"device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", Value, A::Ignore},
    {"no-align-double", "no-align-double", Flag, A::Refuse},

    // Device code.
    {"gpu-architecture", "arch", Value, A::Architecture},
    {"gpu-code", "code", Value, A::Code},
    {"generate-code", "gencode", Value, A::GenerateCode},
    {"relocatable-device-code", "rdc", Value, A::Choose, "true:-fgpu-rdc|false:-fno-gpu-rdc"},
    {"maxrregcount", "maxrregcount", Value, A::Replace, "-Xcuda-ptxas --maxrregcount={}"},
    // NvccArithmetic.cpp reads these five together.
    {"use_fast_math", "use_fast_math", Flag, A::Arithmetic},
    {"ftz", "ftz", Value, A::Choose, "true:|false:"},
    {"prec-div", "prec-div", Value, A::Choose, "true:|false:"},
    {"prec-sqrt", "prec-sqrt", Value, A::Choose, "true:|false:"},
    {"fmad", "fmad", Value, A::Choose, "true:|false:"},
    {"entries", "e", Value, A::Warn},
    {"relocatable-ptx", "reloc-ptx", Flag, A::Warn},
    {"extensible-whole-program", "ewp", Flag, A::Warn},
    {"device-stack-protector", "device-stack-protector", Value, A::Warn},
    {"compile-as-tools-patch", "astoolspatch", Flag, A::Refuse},
    {"sanitize", "sanitize", Value, A::Warn},
    {"fdevice-sanitize", "fdevice-sanitize", Value, A::Warn},

    // Optimisation and debugging.
    {"optimize", "O", Value, A::Replace, "-O{}"},
    {"debug", "g", Flag, A::Replace, "-g"},
    {"device-debug", "G", Flag, A::DeviceDebug},
    {"dopt", "dopt", Value, A::OptimizeDevice},
    {"generate-line-info", "lineinfo", Flag, A::Replace, "-Xarch_device -gline-directives-only"},
    {"profile", "pg", Flag, A::Replace, "-pg"},
    {"Ofast-compile", "Ofc", Value, A::Ignore},
    {"dlink-time-opt", "dlto", Flag, A::Ignore},
    {"lto", "lto", Flag, A::Ignore},
    {"gen-opt-lto", "gen-opt-lto", Flag, A::Ignore},
    {"extra-device-vectorization", "extra-device-vectorization", Flag, A::Ignore},
    {"restrict", "restrict", Flag, A::Ignore},
    {"jump-table-density", "jtd", Value, A::Ignore},
    {"keep-device-functions", "keep-device-functions", Flag, A::Ignore},
    {"source-in-ptx", "src-in-ptx", Flag, A::Ignore},
    {"no-compress", "no-compress", Flag, A::Ignore},
    {"compress-mode", "compress-mode", Value, A::Ignore},
    {"frandom-seed", "frandom-seed", Value, A::Ignore},

    // Diagnostics. Clang has other warnings than nvcc, and none stops a build.
    {"disable-warnings", "w", Flag, A::Replace, "-w"},
    {"Wreorder", "Wreorder", Flag, A::Replace, "-Wreorder"},
    {"Wno-deprecated-declarations", "Wno-deprecated-declarations", Flag, A::Replace, "-Wno-deprecated-declarations"},
    {"resource-usage", "res-usage", Flag, A::Replace, "-Xcuda-ptxas -v"},
    {"Werror", "Werror", Value, A::Ignore},
    {"Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", Flag, A::Ignore},
    {"Wdefault-stream-launch", "Wdefault-stream-launch", Flag, A::Ignore},
    {"Wmissing-launch-bounds", "Wmissing-launch-bounds", Flag, A::Ignore},
    {"Wext-lambda-captures-this", "Wext-lambda-captures-this", Flag, A::Ignore},
    {"display-error-number", "err-no", Flag, A::Ignore},
    {"no-display-error-number", "no-err-no", Flag, A::Ignore},
    {"diag-error", "diag-error", Value, A::Ignore},
    {"diag-suppress", "diag-suppress", Value, A::Ignore},
    {"diag-warn", "diag-warn", Value, A::Ignore},
    {"brief-diagnostics", "brief-diag", Value, A::Ignore},
    {"optimization-info", "opt-info", Value, A::Warn},

    // The driver itself.
    {"dryrun", "dryrun", Flag, A::Verbose, "-###"},
    {"verbose", "v", Flag, A::Verbose, "-v"},
    {"threads", "t", Value, A::Ignore},
    {"split-compile", "split-compile", Value, A::Ignore},
    {"split-compile-extended", "split-compile-extended", Value, A::Ignore},
    {"jobserver", "jobserver", Flag, A::Ignore},
    {"allow-unsupported-compiler", "allow-unsupported-compiler", Flag, A::Ignore},
    {"dont-use-profile", "noprof", Flag, A::Ignore},
    {"use-local-env", "use-local-env", Flag, A::Ignore},
    {"keep", "keep", Flag, A::Warn},
    {"save-temps", "save-temps", Flag, A::Warn},
    {"keep-dir", "keep-dir", Value, A::Warn},
    {"time", "time", Value, A::Warn},
    {"fdevice-time-trace", "fdevice-time-trace", Value, A::Warn},
    {"host-linker-script", "hls", Value, A::Refuse},
    {"augment-host-linker-script", "aug-hls", Flag, A::Refuse},

    // Not nvcc's. CMake names architectures to Clang with the first three.
    {"offload-arch", "", Value, A::ClangArchitecture},
    {"cuda-gpu-arch", "", Value, A::ClangArchitecture},
    {"no-offload-arch", "", Value, A::NoClangArchitecture},
    {"print-cuda-path", "", Flag, A::PrintToolkit},
    // Takes the compiler that a build system passes to a launcher.
    {"in-place-of", "", Value, A::Ignore},
  };
  // clang-format on
  return Table;
}

} // namespace cudasan::nvcc

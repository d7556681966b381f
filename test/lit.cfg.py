"""The lit suite: its files, features and substitutions. See docs/testing.md."""

import glob
import importlib.util
import os
import shutil
import site
import sys

config.test_source_root = os.path.dirname(__file__)
site.addsitedir(config.test_source_root)

from harness.gpus import gpu_architectures
from harness.phases import Phase, PhasedTest

config.name = "cudasan"
config.suffixes = [".cu", ".cuf", ".f90", ".ll", ".test", ".cpp"]
config.excludes = ["Inputs", "bench", "fuzz", "fuzz-races", "harness"]

phase = Phase(config.phase)
config.test_format = PhasedTest(phase, "compile_skipped" in lit_config.params)
if phase is not Phase.ALL:
    config.excludes.append("Unit")

gpus = gpu_architectures()
device = config.device or ("gpu" if gpus else "cpu")
if device not in ("gpu", "cpu"):
    lit_config.fatal(f"invalid device '{device}'; expected 'gpu' or 'cpu'")
if device == "gpu" and not gpus and phase is not Phase.BUILD:
    lit_config.fatal("these tests are for the GPU, but this machine has none")
arch = config.arch or (gpus[0] if gpus else "sm_90")
config.available_features |= {device, arch}
if device == "gpu" and (len(gpus) > 1 or phase is Phase.BUILD):
    config.available_features.add("multi-gpu")
# A bundle holds only the tests that could be built.
if phase is Phase.RUN or shutil.which("gfortran"):
    config.available_features.add("gfortran")
if phase is Phase.RUN or glob.glob("/usr/lib/gcc/*/*/accel/nvptx-none/mkoffload"):
    config.available_features.add("gfortran-offload")
if phase is Phase.RUN or os.path.exists(f"{config.prefix}/lib/cudasan/fortran"):
    config.available_features.add("flang")
for feature, program in (
    ("mpi", "mpirun"),
    ("dpkg", "dpkg-shlibdeps"),
    ("lld", "ld.lld"),
):
    if shutil.which(program):
        config.available_features.add(feature)
config.available_features |= set(filter(shutil.which, ("ccache", "meson")))
if importlib.util.find_spec("torch"):
    config.available_features.add("pytorch")
for feature, header in (("nvtx", "nvtx3/nvToolsExtMem.h"), ("cublas", "cublas_v2.h")):
    if phase is Phase.RUN or os.path.exists(f"{config.cuda_root}/include/{header}"):
        config.available_features.add(feature)

environment = config.environment
environment["PATH"] = os.pathsep.join([config.llvm_tools, environment["PATH"]])
environment["RUN_PROGRAM_LOCK"] = os.path.join(config.test_exec_root, "gpu.lock")
environment["RUN_PROGRAM_SECONDS"] = lit_config.params.get("seconds", "60")
environment["CUDASAN_CACHE_DIR"] = os.path.join(config.test_exec_root, "kernel-cache")
environment["PYTHONDONTWRITEBYTECODE"] = "1"
if "CUDA_VISIBLE_DEVICES" in os.environ:
    environment["CUDA_VISIBLE_DEVICES"] = os.environ["CUDA_VISIBLE_DEVICES"]

harness = f"{config.test_source_root}/harness"
tools = config.llvm_tools if phase is Phase.RUN else f"{config.prefix}/bin"
substitutions = {
    "%run": f"{harness}/run-program",
    "%report": f"{tools}/cudasan report",
    "%python": sys.executable,
    # Containers run as root, and may have fewer cores than ranks, and no ssh.
    "%mpirun": "mpirun --allow-run-as-root --oversubscribe --mca plm isolated",
    "%compare_results": f"{sys.executable} {harness}/compare.py",
}
if phase is not Phase.RUN:
    driver = f"{config.prefix}/bin/clang++"
    sanitized = f"{driver} -fsanitize=cuda-memory --offload-arch={arch}"
    if config.host_sanitizer:
        sanitized += f" -Xarch_host -fsanitize={config.host_sanitizer}"
        # A forked child has lost the threads that own the CPU device's blocks.
        environment["LSAN_OPTIONS"] = "detect_leaks=0"
    plugin = f"{config.prefix}/lib/cudasan/CudaSanitizer.so"
    plain = f"{config.clang} --config={config.prefix}/test/plain.cfg"
    plain += " -Wno-unknown-cuda-version"
    libraries = next(
        filter(os.path.isdir, (f"{config.cuda_root}/lib{n}" for n in (64, "")))
    )
    substitutions |= {
        "%cudasan_clangxx": driver,
        "%cudasan_nvcc": f"{config.prefix}/bin/cudasan-nvcc -arch={arch} "
        "-fsanitize-cuda-device=%device",
        "%cudasan_flang": f"{config.prefix}/bin/cudasan-flang --offload-arch={arch} "
        "-fsanitize-cuda-device=%device",
        "%cudasan_gfortran": f"{config.prefix}/bin/cudasan-gfortran "
        "-fsanitize=cuda-memory",
        "%clangxx_sanitized": f"{sanitized} -fsanitize-cuda-device=%device",
        "%clangxx_gpu": sanitized,
        "%clangxx_cpu": f"{sanitized} -fsanitize-cuda-device=cpu",
        "%clangxx_plain": f"{plain} --offload-arch={arch}",
        "%real_clangxx": config.clang,
        "%opt_cudasan": f"{config.llvm_tools}/opt -load-pass-plugin={plugin}",
        "%plugin": plugin,
        "%ptxas": f"{config.cuda_root}/bin/ptxas",
        # The CPU device can stand in only for a shared cudart.
        "%nvcc_plain": f"{config.cuda_root}/bin/nvcc -w -cudart=shared "
        f"-arch={arch.replace('sm', 'compute')} "
        f"-Xlinker -rpath={libraries}",
        "%launcher_libraries": f"-L{libraries} -L{libraries}/stubs -lcudart -lcuda "
        f"-Wl,-rpath={libraries}",
        "%cudasan_run": f"{config.prefix}/bin/cudasan run "
        "-fsanitize-cuda-device=%device",
        "%nvcc": f"{config.cuda_root}/bin/nvcc",
        # Static, since a bundle's machine may have no Fortran.
        "%fortran_libraries": "-l:libgfortran.a -l:libquadmath.a",
        "%cuda_root": config.cuda_root,
        "%cmake": lit_config.params.get("cmake", config.cmake),
        "%docs": f"{config.test_source_root}/../docs",
        "%prefix": config.prefix,
        "%stand_ins": f"{config.prefix}/lib/cudasan/for-%device",
        "%arch": arch,
        "%{path}": environment["PATH"],
    }
    # A toolkit that is enough for Clang may lack nvcc's own front end.
    if os.path.exists(f"{config.cuda_root}/bin/cudafe++"):
        config.available_features.add("nvcc")
else:
    config.available_features.add("nvcc")
if pytest := lit_config.params.get("pytest", shutil.which("pytest")):
    config.available_features.add("pytest")
    substitutions = {"%pytest": pytest} | substitutions
if schema := lit_config.params.get("sarif_schema"):
    config.available_features.add("sarif-schema")
    substitutions["%{sarif_schema}"] = schema
config.substitutions.extend(substitutions.items())

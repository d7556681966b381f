"""Compiles the benchmark's programs, and records what the compilers say."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypedDict

HERE = Path(__file__).resolve().parent
RECORD = "builds.json"
EXCLUDED = "longArithmetic"
LIBRARY_PROGRAMS = ["thrust", "cub", "cutlass", "eigen", "graph"]
# Each program's source, its compiler, and the option that makes it offload.
FORTRAN_PROGRAMS = {
    "cuf": ("stencil.cuf", "cudasan-flang", "-cuda"),
    "openacc": ("offload.F90", "cudasan-gfortran", "-fopenacc"),
    "openmp": ("offload.F90", "cudasan-gfortran", "-fopenmp"),
}
CHECKER_FLAGS = {
    "race": ["-fsanitize=cuda-race"],
    "sharedRace": ["-fsanitize=cuda-race", "-fno-sanitize-cuda-global-races"],
    "init": ["-fsanitize=cuda-init"],
    "sync": ["-fsanitize=cuda-sync"],
    "all": ["-fsanitize=cuda"],
}
PTXAS_ENTRY = re.compile(
    r"entry function '([^']+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers",
    re.DOTALL,
)


class Build(TypedDict):
    seconds: float
    # By each entry's symbol: its registers, and its bytes of spill stores.
    entries: dict[str, tuple[int, int]]


def find_driver(prefix: Path) -> Path:
    driver = prefix / "bin/clang++"
    if not driver.exists():
        sys.exit(f"{driver} is missing: build cudasan, or give --build-dir")
    return driver


def compile_program(command: list[str], name: str, folder: Path) -> Build:
    program = name.partition("-")[0]
    sources = [HERE / f"{program}.cu"]
    if program in FORTRAN_PROGRAMS:
        sources = [HERE / "timer.F90", HERE / FORTRAN_PROGRAMS[program][0]]
    command = [*command, "-O3", "-w", *map(str, sources), "-o", str(folder / name)]
    start = time.monotonic()
    # Fortran compilers write their module files where they run.
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(
            command, capture_output=True, text=True, check=False, cwd=scratch
        )
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)}\n{done.stderr}")
    found = PTXAS_ENTRY.findall(done.stdout + done.stderr)
    return {
        "seconds": time.monotonic() - start,
        "entries": {entry: (int(used), int(spills)) for entry, spills, used in found},
    }


def has_memcheck(nvcc: str | None) -> bool:
    return bool(nvcc) and "fdevice-sanitize" in subprocess.check_output(
        [str(nvcc), "--help"], text=True
    )


def fortran_commands(prefix: Path, arch: str) -> dict[str, list[str]]:
    installed = {
        "cudasan-flang": (prefix / "lib/cudasan/fortran").exists(),
        "cudasan-gfortran": any(Path("/usr/lib/gcc").glob("*/*/accel/nvptx-none")),
    }
    wanted = {}
    for name, (_, compiler, option) in FORTRAN_PROGRAMS.items():
        if not installed[compiler]:
            print(f"{name} is left out: run tools/setup --fortran", file=sys.stderr)
            continue
        plain = [str(prefix / "bin" / compiler), f"--offload-arch={arch}", option]
        wanted[f"{name}-plain"] = plain
        wanted[f"{name}-sanitized"] = [*plain, "-fsanitize=cuda-memory"]
    return wanted


def hopper_commands(prefix: Path, cutlass: Path) -> dict[str, list[str]]:
    # CUTLASS has its Hopper kernels only for a compiler with nvcc's macros.
    nvcc = [str(prefix / "bin/cudasan-nvcc"), "-arch=sm_90a", "-Xptxas=-v"]
    # With CUTLASS's assertions, which are calls, ptxas waits after each wgmma.
    nvcc += ["-DNDEBUG", "--default-stream=per-thread", f"-I{cutlass.resolve()}"]
    return {
        "hopper-plain": [*nvcc, "-fno-sanitize=cuda-memory"],
        "hopper-sanitized": nvcc,
        "hopper-all": [*nvcc, *CHECKER_FLAGS["all"]],
    }


def commands(options: argparse.Namespace) -> dict[str, list[str]]:
    """By the name of the file to make, which is PROGRAM-KIND."""
    prefix = options.build_dir.resolve()
    # Without a sanitizer flag, the driver is the real Clang.
    clang = [str(find_driver(prefix)), f"--offload-arch={options.arch}"]
    # The legacy default stream cannot be captured.
    clang += ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]
    clang += ["-Xclang", "-fgpu-default-stream=per-thread"]
    clang += ["-Xcuda-ptxas", "-v"]
    clang += [f"-I{folder.resolve()}" for folder in (options.cutlass, options.eigen)]
    sanitized = [*clang, "-fsanitize=cuda-memory"]

    programs = ["kernels", "shapes", *LIBRARY_PROGRAMS, "excluded", "calls"]
    for name, header in (("cutlass", "cutlass"), ("eigen", "Eigen")):
        if not (getattr(options, name) / header).is_dir():
            print(f"{name} is left out: give --{name}", file=sys.stderr)
            programs.remove(name)

    wanted = fortran_commands(prefix, options.arch)
    for name in programs:
        wanted[f"{name}-plain"] = [*clang, f"--config={prefix}/test/plain.cfg"]
        wanted[f"{name}-sanitized"] = [*sanitized]
    wanted["excluded-sanitized"].append(f"-fsanitize-cuda-kernel-exclude={EXCLUDED}")
    wanted["kernels-recover"] = [*sanitized, "-fsanitize-recover=cuda-memory"]
    for kind, flags in CHECKER_FLAGS.items():
        wanted[f"kernels-{kind}"] = [*clang, *flags]
    for name in programs:
        if name in ("shapes", *LIBRARY_PROGRAMS):
            wanted[f"{name}-init"] = [*clang, *CHECKER_FLAGS["init"]]
        if name != "excluded":
            wanted[f"{name}-all"] = [*clang, *CHECKER_FLAGS["all"]]
    if "cutlass" in programs and options.arch == "sm_90":
        wanted |= hopper_commands(prefix, options.cutlass)
    if options.nvcc:
        nvcc = [options.nvcc, f"-arch={options.arch}", "-lineinfo", "-std=c++17"]
        nvcc += ["-default-stream=per-thread", f"-I{HERE.parent.parent}/include"]
        wanted |= {f"{name}-ptx": nvcc for name in ("kernels", "shapes", "first")}
    if has_memcheck(options.nvcc):
        memcheck = [f"-arch={options.arch}", "-fdevice-sanitize=memcheck"]
        wanted["kernels-nvcc"] = [options.nvcc, *memcheck]
    return {
        name: command
        for name, command in wanted.items()
        if not options.only or name.partition("-")[0] in options.only
    }


def read_builds(folder: Path) -> dict[str, Build]:
    record = folder / RECORD
    return json.loads(record.read_text()) if record.exists() else {}


def build(options: argparse.Namespace) -> None:
    folder = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(options.j) as pool:
        started = {
            name: pool.submit(compile_program, command, name, folder)
            for name, command in commands(options).items()
        }
    built = {name: job.result() for name, job in started.items()}
    (folder / RECORD).write_text(json.dumps(read_builds(folder) | built))
    for script in HERE.glob("*.py"):
        shutil.copy(script, folder)
    shutil.copy(HERE / "frameworks.py", folder / "frameworks-ptx")

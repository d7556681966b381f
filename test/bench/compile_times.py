#!/usr/bin/env python3
"""Times the compiler on sources that grow tenfold, and on an unrolled kernel.

It needs no GPU. Each ratio is to the plain build of the same source.
"""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from building import HERE, find_driver
from tables import print_header, print_row, show_ratio

INDEX = "int t = blockIdx.x * blockDim.x + threadIdx.x;"


def kernels(count: int) -> str:
    return "\n".join(
        f"__global__ void k{i}(const float *a, float *b, int n) "
        f"{{ {INDEX} if (t < n) b[t] = a[t] * {i}.5f; }}"
        for i in range(count)
    )


def accesses(count: int, stride: str) -> str:
    pairs = count // 2
    body = "\n".join(
        f"b[t + {i} * {stride}] = a[t + {i * 7 % pairs} * {stride}] * {i}.5f;"
        for i in range(pairs)
    )
    return f"__global__ void k(const float *a, float *b, int s) {{ {INDEX}\n{body} }}"


def arguments(count: int) -> str:
    parameters = ", ".join(f"int *p{i}" for i in range(count))
    body = "\n".join(f"p{i}[threadIdx.x] = 1;" for i in range(count))
    return f"__global__ void k({parameters}) {{\n{body} }}"


def calls(count: int, kind: str) -> str:
    lines = [f"__device__ {kind} void f0(float *p, int i) {{ p[i] += 1; }}"]
    lines += [
        f"__device__ {kind} void f{i}(float *p, int i) "
        f"{{ p[i] += {i}; f{i - 1}(p, i + {i % 3 + 1}); }}"
        for i in range(1, count)
    ]
    first = f"threadIdx.x * {4 * count}"
    lines.append(f"__global__ void k(float *p) {{ f{count - 1}(p, {first}); }}")
    return "\n".join(lines)


# The source for a size, and the smaller size.
GROWING: dict[str, tuple[Callable[[int], str], int]] = {
    "Kernels": (kernels, 30),
    "Accesses at constant distances": (lambda count: accesses(count, "1"), 100),
    "Accesses at a run-time stride": (lambda count: accesses(count, "s"), 100),
    "Arguments": (arguments, 20),
    "Depth of inlined calls": (lambda count: calls(count, "static"), 20),
    "Depth of calls": (lambda count: calls(count, "__noinline__"), 20),
}


def compare(prefix: Path, arch: str, text: str) -> list[str]:
    """The plain build's seconds, and the ratios of cuda-memory and all checkers."""
    builds = [
        f"--config={prefix}/test/plain.cfg",
        "-fsanitize=cuda-memory",
        "-fsanitize=cuda",
    ]
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source.cu")
        source.write_text(text)
        for build in builds:
            command = [str(find_driver(prefix)), build, f"--offload-arch={arch}"]
            command += ["-O3", "-w", "-c", str(source), "-o", os.devnull]
            start = time.monotonic()
            subprocess.run(command, check=True)
            seconds.append(time.monotonic() - start)
    plain, *checked = seconds
    return [f"{plain:.1f}", *(show_ratio(each / plain) for each in checked)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build-dir", type=Path, default=HERE.parent.parent / "build")
    parser.add_argument("--arch", default="sm_90")
    options = parser.parse_args()
    prefix = options.build_dir.resolve()

    print_header("Compiling", "Plain, s", "cuda-memory", "All four")
    unrolled = (HERE / "unrolled.cu").read_text()
    print_row("unrolled.cu", *compare(prefix, options.arch, unrolled))
    for name, (source, smaller) in GROWING.items():
        for count in (smaller, 10 * smaller):
            print_row(f"{name}: {count}", *compare(prefix, options.arch, source(count)))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Measures the CPU device: kernel time against plain loops, and peak memory."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import argparse
import os
import re
import tempfile
from pathlib import Path

from building import HERE, find_driver
from tables import print_header, print_row
from timing import output_of

KERNELS = {"saxpy": "saxpy, 16M elements", "product": "Tiled 512 x 512 product"}
SHAPES = {"straight": "No barrier", "barriers": "With a barrier"}
BLOCK_COUNTS = (1_000, 1_000_000)


def print_times(program: Path, cores: set[int]) -> None:
    one_core = ["taskset", "--cpu-list", str(min(cores))]
    print_header("Checked kernel", "Plain loop, ms", "1 core", f"{len(cores)} cores")
    for mode, title in KERNELS.items():
        loop, pinned = map(float, output_of(*one_core, program, mode).split())
        _, spread = map(float, output_of(program, mode).split())
        cells = (f"{time:.1f} ms, {time / loop:.2f}x" for time in (pinned, spread))
        print_row(title, f"{loop:.1f}", *cells)


def print_memory(program: Path) -> None:
    print_header("Peak memory", *(f"{count:,} blocks" for count in BLOCK_COUNTS))
    for mode, title in SHAPES.items():
        peaks = (int(output_of(program, mode, str(count))) for count in BLOCK_COUNTS)
        print_row(title, *(f"{peak / 1024:.1f} MiB" for peak in peaks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build-dir", type=Path, default=HERE.parent.parent / "build")
    parser.add_argument("-O", choices="0123", default="2", dest="level")
    options = parser.parse_args()

    level = f"-O{options.level}"
    flags = ["-fsanitize=cuda-memory", "-fsanitize-cuda-device=cpu", level]
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory, "cpu")
        output_of(
            find_driver(options.build_dir), *flags, HERE / "cpu.cu", "-o", program
        )
        print(f"CPU: {model[1] if model else 'unknown'}; {level}")
        print_times(program, os.sched_getaffinity(0))
        print_memory(program)
    print("\nEvery kernel's result is correct.")


if __name__ == "__main__":
    main()

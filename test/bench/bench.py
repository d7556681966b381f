#!/usr/bin/env python3
"""Compares plain Clang, cudasan and NVIDIA's tools on a GPU.

`build` needs no GPU. `run` needs the folder that `build` makes, which holds a
copy of these scripts, and for `cudasan run` also --build-dir. `all` does both.
"""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import argparse
import shutil
import sys
from pathlib import Path

import building
import measuring

HERE = Path(__file__).resolve().parent


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("command", choices=["all", "build", "run"])
    add("folder", type=Path)
    add("--only", type=lambda text: text.split(","), help="programs, as a,b")
    add("--build-dir", type=Path, default=HERE.parent.parent / "build")

    add = parser.add_argument_group("building").add_argument
    add("--arch", default="sm_90")
    add("--cutlass", type=Path, default=Path("/usr/include"), help="its headers")
    add("--eigen", type=Path, default=Path("/usr/include/eigen3"), help="its headers")
    add("--nvcc", default=shutil.which("nvcc"), help="for `cudasan run`, and as a peer")
    add("-j", type=int, default=1, help="more than 1 blurs the compile times")

    add = parser.add_argument_group("running").add_argument
    add("--rounds", type=int, default=3, help="runs of each build")
    tool = shutil.which("compute-sanitizer")
    add("--compute-sanitizer", default=tool, help="for the plain build; '' for none")
    add("--nvcc-sanitizer", help="the compute-sanitizer for nvcc's build, if another")
    add("--peer-seconds", type=int, default=40, help="its time limit for a program")
    add("--chart", type=Path, help="an SVG file to write")
    options = parser.parse_args()

    options.folder = options.folder.resolve()
    if options.nvcc and "/" in options.nvcc:
        options.nvcc = str(Path(options.nvcc).absolute())
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.command == "run" and not (options.folder / building.RECORD).exists():
        parser.error(f"{options.folder} was not made by `build`")
    return options


def main() -> None:
    options = parse_options()
    if options.command != "run":
        building.build(options)
    if options.command != "build":
        if problems := measuring.run(options):
            sys.exit("\n".join(["", *problems]))
        print("\nEvery checksum matches the plain build's.")


if __name__ == "__main__":
    main()

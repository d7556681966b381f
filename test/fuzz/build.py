"""Generates programs and builds them into a folder, whose run.py checks them."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import argparse
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from .programs import generate
from .run import Expectation
from .source import PLANTED

HERE = Path(__file__).resolve().parent


def write_file(path: Path, seeds: range, level: str) -> list[Expectation]:
    lines, expectations = ['#include "Support.h"'], []
    for seed in seeds:
        program = generate(seed)
        (planted,) = (i for i, line in enumerate(program.lines) if PLANTED in line)
        expectations.append(
            Expectation(
                seed,
                f"{program.fault.name}, {program.memory}, {level}",
                program.result,
                program.fault.kind,
                f"{path.name}:{len(lines) + planted + 1}",
                program.fault.pattern,
                program.thread,
            )
        )
        lines += [*program.lines, ""]
    path.write_text("\n".join(lines))
    return expectations


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/fuzz", description=__doc__)
    default = " (default: %(default)s)"
    add = parser.add_argument
    add("--seed", type=int, default=0, help="of the first program" + default)
    add("--count", type=int, default=54, help="programs" + default)
    add("--per-file", type=int, default=18, help="programs in a file" + default)
    add("--levels", default="0,2,3", help="-O levels, one per file in turn" + default)
    add("-j", type=int, default=os.cpu_count(), help="compilers at a time")
    add("folder", type=Path)
    add("compiler", nargs=argparse.REMAINDER, help="the driver and its flags")
    options = parser.parse_args()
    if options.seed < 0 or min(options.count, options.per_file, options.j) < 1:
        parser.error("--seed must not be negative, and the counts must be positive")
    if not options.compiler or not shutil.which(options.compiler[0]):
        parser.error("give a compiler after the folder, such as build/bin/clang++")
    return options


def main() -> int:
    options = parse_arguments()
    folder, levels = options.folder, options.levels.split(",")
    sources, program = folder / "sources", folder / "programs"
    sources.mkdir(parents=True, exist_ok=True)
    program.unlink(missing_ok=True)
    shutil.copy(HERE / "run.py", folder)
    shutil.copy(HERE / "Support.h", sources)

    files = {Path(shutil.copy(HERE / "Main.cu", sources)): "-O0"}
    expectations: list[Expectation] = []
    seeds = range(options.seed, options.seed + options.count)
    for number, first in enumerate(range(0, options.count, options.per_file)):
        path = sources / f"from{seeds[first]}.cu"
        files[path] = "-O" + levels[number % len(levels)]
        expectations += write_file(path, seeds[first:][: options.per_file], files[path])
    recovers = any(word.startswith("-fsanitize-recover") for word in options.compiler)
    manifest = {"recovers": recovers, "programs": list(map(asdict, expectations))}
    (folder / "expected.json").write_text(json.dumps(manifest, indent=1))

    def compile_file(path: Path) -> str:
        output = str(path.with_suffix(".o"))
        command = [*options.compiler, files[path], "-w", "-c", str(path), "-o", output]
        if subprocess.run(command).returncode == 0:
            return output
        print(f"{path} did not compile at {files[path]}", file=sys.stderr)
        return ""

    # What did compile is still linked, and run.py fails the rest.
    with ThreadPoolExecutor(options.j) as pool:
        objects = list(filter(None, pool.map(compile_file, files)))
    link = subprocess.run([*options.compiler, *objects, "-w", "-o", str(program)])
    for each in objects:
        os.remove(each)
    return 1 if link.returncode or len(objects) < len(files) else 0


if __name__ == "__main__":
    sys.exit(main())

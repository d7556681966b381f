#!/usr/bin/env python3
"""Compares kernel times: plain Clang, cudasan and compute-sanitizer.

`build` needs no GPU. `run` needs only the folder that `build` makes, which
holds a copy of this script.
"""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median

HERE = Path(__file__).resolve().parent
EXCLUDED = "longArithmetic"
PTXAS_ENTRY = re.compile(
    r"entry function '_Z(\d+)(\w+).*?(\d+) bytes spill stores.*?Used (\d+) registers",
    re.DOTALL,
)
TIMING = re.compile(r"^(\w+) ([\d.]+) (x[0-9a-f]+)$", re.MULTILINE)

# For each kernel: its registers, and its bytes of spill stores.
Resources = dict[str, tuple[int, int]]


def parse_resources(ptxas_log: str) -> Resources:
    found: Resources = {}
    for length, mangled, spills, registers in PTXAS_ENTRY.findall(ptxas_log):
        name = mangled[: int(length)]
        found[name] = max(found.get(name, (0, 0)), (int(registers), int(spills)))
    return found


def compile_program(command: Sequence[str], name: str, output: Path) -> Resources:
    source = HERE / f"{name}.cu"
    command = [*command, "-O3", "-Xcuda-ptxas", "-v", str(source), "-o", str(output)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)}\n{done.stderr}")
    return parse_resources(done.stdout + done.stderr)


def find_driver(prefix: Path) -> Path:
    driver = prefix / "bin/clang++"
    if not driver.exists():
        sys.exit(f"{driver} is missing: build cudasan, or give --build-dir")
    return driver


def build(folder: Path, prefix: Path, arch: str) -> None:
    driver = find_driver(prefix)
    # Without a sanitizer flag, the driver is the real Clang.
    common = [str(driver), f"--offload-arch={arch}", "-Wno-unknown-cuda-version"]
    commands = {
        "plain": [*common, f"--config={prefix}/test/plain.cfg"],
        "sanitized": [*common, "-fsanitize=cuda-memory"],
    }
    folder.mkdir(parents=True, exist_ok=True)
    resources = {}
    for kind, command in commands.items():
        resources[kind] = compile_program(
            command, "kernels", folder / f"kernels-{kind}"
        )
        if kind == "sanitized":
            command.append(f"-fsanitize-cuda-kernel-exclude={EXCLUDED}")
        compile_program(command, "excluded", folder / f"excluded-{kind}")
    (folder / "resources.json").write_text(json.dumps(resources))
    shutil.copy(__file__, folder)
    for name in sorted(resources["plain"]):
        print(f"{name:14} {describe_resources(resources, name)}")


def describe_resources(resources: dict[str, Resources], name: str) -> str:
    def describe(kind: str) -> str:
        registers, spills = resources[kind][name]
        return f"{registers} ({spills} B spilled)" if spills else str(registers)

    return f"{describe('plain')} -> {describe('sanitized')}"


@dataclass
class Samples:
    """What the runs of one build printed for one kernel."""

    times: list[float] = field(default_factory=list)
    checksums: set[str] = field(default_factory=set)

    @property
    def time(self) -> float:
        return median(self.times)


Timings = dict[str, Samples]


def add_samples(timings: Timings, output: str) -> None:
    for name, time, checksum in TIMING.findall(output):
        samples = timings.setdefault(name, Samples())
        samples.times.append(float(time))
        samples.checksums.add(checksum)


def time_builds(program: Path, rounds: int) -> tuple[Timings, Timings]:
    """Plain and sanitized take turns, so that drifting clocks affect both."""
    timings: dict[str, Timings] = {"plain": {}, "sanitized": {}}
    for index in range(rounds):
        for kind in sorted(timings, reverse=index % 2 == 1):
            path = f"{program}-{kind}"
            done = subprocess.run([path], capture_output=True, text=True, check=False)
            if done.returncode != 0 or done.stderr:
                sys.exit(f"{path} did not run cleanly:\n{done.stdout}{done.stderr}")
            add_samples(timings[kind], done.stdout)
    return timings["plain"], timings["sanitized"]


@dataclass
class ComputeSanitizer:
    path: str | None
    seconds: int

    def time(self, program: Path, *options: str) -> Timings:
        """One timed launch of each kernel that finishes within the limit."""
        timings: Timings = {}
        if self.path:
            # Unlike Python's own limit, timeout also stops the tool's child.
            limit = ["timeout", "--kill-after=5", str(self.seconds)]
            tool = [self.path, "--tool", "memcheck", *options]
            command = [*limit, *tool, f"{program}-plain", "", "1"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                print(f"compute-sanitizer: status {done.returncode}", file=sys.stderr)
            add_samples(timings, done.stdout)
        return timings


def ratios(timings: Timings, plain: Timings) -> dict[str, float]:
    return {name: samples.time / plain[name].time for name, samples in timings.items()}


def differing(plain: Timings, sanitized: Timings) -> list[str]:
    return [
        f"{name}: the checksums differ"
        for name in plain
        if len(plain[name].checksums | sanitized[name].checksums) != 1
    ]


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |")


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row("---", *["---:"] * (len(titles) - 1))


def show(ratio: float | None, digits: int) -> str:
    return "-" if ratio is None else f"{ratio:.{digits}f}x"


def compare_kernels(folder: Path, rounds: int, tool: ComputeSanitizer) -> list[str]:
    plain, sanitized = time_builds(folder / "kernels", rounds)
    ours = ratios(sanitized, plain)
    theirs = ratios(tool.time(folder / "kernels"), plain)
    resources = json.loads((folder / "resources.json").read_text())

    print_header("Kernel", "Plain, ms", "cudasan", "compute-sanitizer", "Registers")
    for name, samples in plain.items():
        print_row(
            name,
            f"{samples.time:.3f}",
            show(ours[name], 2),
            show(theirs.get(name), 0),
            describe_resources(resources, name),
        )
    their_mean = show(geometric_mean(theirs.values()) if theirs else None, 0)
    if 0 < len(theirs) < len(plain):
        their_mean += f" (of {len(theirs)})"
    our_mean = show(geometric_mean(ours.values()), 2)
    print_row("**Geometric mean**", "", our_mean, their_mean, "")
    return differing(plain, sanitized)


def compare_exclusion(folder: Path, rounds: int, tool: ComputeSanitizer) -> list[str]:
    program = folder / "excluded"
    plain, sanitized = time_builds(program, rounds)
    theirs = tool.time(program, "--kernel-name-exclude", f"kns={EXCLUDED}")
    print_header("Excluded kernel", "Plain, ms", "cudasan", "compute-sanitizer")
    print_row(
        EXCLUDED,
        f"{plain[EXCLUDED].time:.3f}",
        show(ratios(sanitized, plain)[EXCLUDED], 3),
        show(ratios(theirs, plain).get(EXCLUDED), 2),
    )

    problems = differing(plain, sanitized)
    command = [f"{program}-sanitized", "bug"]
    report = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    if not re.search(r"SUMMARY: CudaSanitizer: out-of-bounds .* in neighbour", report):
        problems.append("the bug beside the excluded kernel was not reported")
    return problems


def gpu_name() -> str:
    if not shutil.which("nvidia-smi"):
        sys.exit("nvidia-smi is missing: `run` needs a machine with an NVIDIA GPU")
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    return subprocess.check_output(query, text=True).splitlines()[0]


def run(folder: Path, rounds: int, tool: ComputeSanitizer) -> None:
    print(f"GPU and driver: {gpu_name()}")
    problems = compare_kernels(folder, rounds, tool)
    # The excluded kernel's runs are short, and judged to 1%.
    problems += compare_exclusion(folder, 2 * rounds, tool)
    if problems:
        sys.exit("\n".join(["", *problems]))
    print("\nAll checksums match, and the bug beside the excluded kernel is reported.")


def find_compute_sanitizer() -> str | None:
    name = "compute-sanitizer"
    path = shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")
    if not path:
        print(f"{name} is not on PATH, so its column is empty", file=sys.stderr)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    builder = commands.add_parser("build", help="compile the programs into a folder")
    builder.add_argument("folder", type=Path)
    builder.add_argument("--build-dir", type=Path, default=HERE.parent.parent / "build")
    builder.add_argument("--arch", default="sm_90")
    runner = commands.add_parser("run", help="time them, and print Markdown tables")
    runner.add_argument("folder", type=Path, nargs="?", default=HERE)
    runner.add_argument("--rounds", type=int, default=3, help="runs of each build")
    runner.add_argument("--no-compute-sanitizer", action="store_true")
    runner.add_argument("--compute-sanitizer-seconds", type=int, default=40)
    options = parser.parse_args()

    folder = options.folder.resolve()
    if options.command == "build":
        build(folder, options.build_dir.resolve(), options.arch)
        return
    if not (folder / "resources.json").exists():
        parser.error(f"{folder} was not made by `build`")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    path = None if options.no_compute_sanitizer else find_compute_sanitizer()
    tool = ComputeSanitizer(path, options.compute_sanitizer_seconds)
    run(folder, options.rounds, tool)


if __name__ == "__main__":
    main()

"""Runs random kernels under cuda-race, and compares its reports with a model's."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Callable
from typing import NamedTuple

# A context has records for so many sites that this many kernels always fit.
BATCH = 16


class Kernel(NamedTuple):
    # Defines kernelSEED.
    source: str
    # The rest of its launch. Global is 64 KiB of zeros, and Out has 256 longs.
    launch: str


def program_source(kernels: dict[int, Kernel]) -> str:
    cases = "".join(
        f"    case {seed}: kernel{seed}{kernel.launch}; break;\n"
        for seed, kernel in kernels.items()
    )
    return f"""{"".join(kernel.source for kernel in kernels.values())}
int main(int Argc, char **Argv) {{
  char *Global;
  long *Out;
  cudaMalloc(&Global, 1 << 16);
  cudaMalloc(&Out, 256 * sizeof(long));
  for (int I = 1; I < Argc; ++I) {{
    cudaMemset(Global, 0, 1 << 16);
    switch (atoi(Argv[I])) {{
{cases}    }}
  }}
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 2;
}}
"""


def reported(program: str, seeds: range) -> set[int]:
    options = {"CUDASAN_OPTIONS": "report_same_value_races=1:exitcode=0"}
    done = subprocess.run(
        [program, *map(str, seeds)],
        capture_output=True,
        text=True,
        check=True,
        env=os.environ | options,
    )
    found = re.findall(r"SUMMARY: CudaSanitizer: race .* in kernel(\d+)", done.stderr)
    return set(map(int, found))


def main(
    kernel_of: Callable[[int], Kernel],
    has_race: Callable[[int], bool],
    prelude: str = "",
) -> None:
    parser = argparse.ArgumentParser(description="Checks cuda-race against a model.")
    parser.add_argument("count", type=int)
    parser.add_argument("program", nargs="?", help="without it, print the source")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    if not options.program:
        print(prelude + program_source({seed: kernel_of(seed) for seed in seeds}))
        return

    expected = set(filter(has_race, seeds))
    found: set[int] = set()
    for first in range(0, len(seeds), BATCH):
        found |= reported(options.program, seeds[first : first + BATCH])
    print(f"{len(expected)} of {len(seeds)} kernels have a race")
    if found != expected:
        missed, false_alarms = sorted(expected - found), sorted(found - expected)
        sys.exit(f"missed: {missed}; false alarms: {false_alarms}")

"""Runs the benchmark's programs, and collects what they print."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

LINE = re.compile(r"^(\w+) ([\d.]+)(?: (x[0-9a-f]+))?$", re.MULTILINE)


@dataclass
class Samples:
    """What the runs of one build printed under one name."""

    values: list[float] = field(default_factory=list)
    checksums: set[str] = field(default_factory=set)

    @property
    def value(self) -> float:
        return median(self.values)


Results = dict[str, Samples]


@dataclass(frozen=True)
class Variant:
    """A build, the environment to run it in, and any command to start it with."""

    kind: str
    environment: tuple[tuple[str, str], ...] = ()
    launcher: tuple[str, ...] = ()


def add_samples(results: Results, output: str) -> None:
    for name, value, checksum in LINE.findall(output):
        samples = results.setdefault(name, Samples())
        samples.values.append(float(value))
        samples.checksums.add(checksum)


def output_of(*command: str | Path, environment: dict[str, str] | None = None) -> str:
    merged = os.environ | (environment or {})
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, env=merged
    )
    if done.returncode != 0 or done.stderr:
        sys.exit(f"{command[0]} did not run cleanly:\n{done.stdout}{done.stderr}")
    return done.stdout


def take_turns(
    program: Path, variants: list[Variant], rounds: int, *arguments: str
) -> dict[Variant, Results]:
    """In turns, so that drifting clocks affect all alike."""
    results: dict[Variant, Results] = {variant: {} for variant in variants}
    for index in range(rounds):
        for variant in variants[:: -1 if index % 2 else 1]:
            command = [*variant.launcher, f"{program}-{variant.kind}", *arguments]
            output = output_of(*command, environment=dict(variant.environment))
            add_samples(results[variant], output)
    return results


def time_under(tool: str | None, program: Path, seconds: int, *flags: str) -> Results:
    """One timed launch of each kernel that compute-sanitizer finishes in time."""
    results: Results = {}
    if tool and program.exists():
        # Unlike Python's own limit, timeout also stops the tool's child.
        limit = ["timeout", "--kill-after=5", str(seconds)]
        command = [*limit, tool, *flags, str(program), "", "1"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(f"{tool} {program.name}: status {done.returncode}", file=sys.stderr)
        add_samples(results, done.stdout)
    return results

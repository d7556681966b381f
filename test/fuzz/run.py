#!/usr/bin/env python3
"""Runs the generated programs beside this file, each correct and with its fault."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BATCH = 50
SECONDS = 60


@dataclass(frozen=True)
class Expectation:
    seed: int
    description: str
    result: int
    kind: str
    place: str
    pattern: str
    thread: str

    def is_met_by(self, report: str) -> bool:
        summary = rf"SUMMARY: CudaSanitizer: {self.kind} (.*/)?{self.place}[: ]"
        patterns = [summary, self.pattern, re.escape(self.thread)]
        return all(re.search(pattern, report) for pattern in patterns)


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    errors: str

    @property
    def reports(self) -> list[str]:
        return self.errors.split("ERROR: CudaSanitizer:")[1:]


# Says what is wrong with a run of those programs, if anything.
Judge = Callable[[list[Expectation], Outcome], str]


def judge_correct(programs: list[Expectation], outcome: Outcome) -> str:
    if outcome.reports:
        return "false alarm"
    if outcome.status != 0 or outcome.errors:
        return "failed run"
    expected = "".join(f"{each.seed} {each.result}\n" for each in programs)
    return "" if outcome.output == expected else "changed result"


def judge_faulty(programs: list[Expectation], outcome: Outcome) -> str:
    reports = outcome.reports
    if not all(any(each.is_met_by(report) for each in programs) for report in reports):
        return "wrong report"
    if not all(any(map(each.is_met_by, reports)) for each in programs):
        return "miss"
    return "" if outcome.status == 1 else "wrong status"


JUDGES: dict[str, Judge] = {"correct": judge_correct, "faulty": judge_faulty}


def execute(form: str, programs: list[Expectation]) -> Outcome:
    command = [str(HERE / "programs"), form, *(str(each.seed) for each in programs)]
    try:
        run = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=SECONDS
        )
    except subprocess.TimeoutExpired:
        return Outcome(-1, "", f"did not end within {SECONDS} s\n")
    return Outcome(run.returncode, run.stdout, run.stderr)


def find_failures(form: str, programs: list[Expectation]) -> list[str]:
    """A batch that fails is halved until the programs at fault are found."""
    outcome = execute(form, programs)
    problem = JUDGES[form](programs, outcome)
    if not problem:
        return []
    first, half = programs[0], len(programs) // 2
    if half:
        halves = find_failures(form, programs[:half]) + find_failures(
            form, programs[half:]
        )
        if halves:
            return halves
        what = f"seeds {first.seed} to {programs[-1].seed} in one process"
    elif form == "correct":
        what = f"seed {first.seed} ({first.description}): expected {first.result}"
    else:
        what = f"seed {first.seed} ({first.description}): expected {first.kind}"
        what += f" at {first.place} {first.thread}"
    return [
        f"{problem}: {what}\nstatus {outcome.status}\n{outcome.output}{outcome.errors}"
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-j", type=int, default=os.cpu_count(), help="runs at a time")
    parser.add_argument("-v", action="store_true", help="show what failures printed")
    parser.add_argument("seeds", type=int, nargs="*", help="default: all")
    options = parser.parse_args()
    if not (HERE / "programs").exists():
        parser.error(f"{HERE} holds no programs; build them with tools/fuzz")
    manifest = json.loads((HERE / "expected.json").read_text())
    built = {each["seed"]: Expectation(**each) for each in manifest["programs"]}
    if unknown := set(options.seeds) - set(built):
        parser.error(f"seed {min(unknown)} was not built")
    programs = [built[seed] for seed in options.seeds or built]

    # Without recovery, a fault ends the context.
    sizes = {"correct": BATCH, "faulty": BATCH if manifest["recovers"] else 1}
    failures = 0
    with ThreadPoolExecutor(options.j) as pool:
        batches = [
            pool.submit(find_failures, form, programs[first : first + size])
            for form, size in sizes.items()
            for first in range(0, len(programs), size)
        ]
        for batch in batches:
            for failure in batch.result():
                failures += 1
                print(failure if options.v else failure.partition("\n")[0], flush=True)
    print(f"{len(programs)} programs, {failures} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

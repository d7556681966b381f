"""Mangles logs at random, and checks that `cudasan report` still reads them.

usage: mangle.py [--seed=N] [--cases=N] LOG... -- cudasan report

Each case deals the logs out to some ranks, and is compared with the same ranks'
untouched lines. A case that fails is left beside the first log.
"""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import argparse
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

# What launchers put before a line to name its process.
RANK_TAGS = [
    "[1,{rank}]<stderr>:",  # mpirun --tag-output
    "[{rank}] ",  # mpiexec -prepend-rank
    "{rank:3}: ",  # srun --label
    "{rank}: ",  # ctest -V -j
    "[default{rank}]:",  # torchrun --tee
    "(Worker pid=90{rank}, ip=10.0.0.{rank}) ",  # Ray
    "solver-{rank:<3} | ",  # docker compose
    "[pod/solver-{name}/main] ",  # kubectl logs --prefix
    "node{rank}: ",  # pdsh
]
# What CI services and loggers put before every line.
STAMPS = [
    "2025-03-09T{time}.{fraction:07}Z ",  # GitHub Actions
    "[2025-03-09T{time}.{milli:03}Z] ",  # Jenkins
    "Mar 09 {time} runner app[77]: ",  # journalctl
    "#12 {seconds}.{milli:03} ",  # docker build
    "[{seconds:5}.{milli:03}] ",
    "2025-03-09 {time},{milli:03} INFO ",  # Python's logging
    "\x1b_bk;t=17415{fraction:08}\x07",  # Buildkite
    "E       ",  # pytest
    "\t",
]
OUTPUT = [
    "results:",
    "step {n}: residual 1.{n}e-3",
    "",
    "while reading input {n}:",
    "checkpoint {n} written at:",
    "#{n} of 900",
    "  {n} | 0.25 | 0.50",
    '{{"step": {n}, "cudasan": "on"}}',
    "=={n}== Memcheck, a memory error detector",
    "    #0 0x4f{n} in main other.c:3",
    "kernel took {n} ms",
    "SUMMARY: {n} tests passed",
    "température \udcff{n}",
]
# Output that lacks a newline, and so precedes the next line.
FRAGMENTS = ["{n}%...", "step {n}: ", "\r{n}%|###   |\r", "....", "Running case {n} "]


@dataclass
class Case:
    clean: bytes
    mangled: bytes
    has_output: bool


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def lines_of_rank(log: str, rank: int) -> list[str]:
    """The log as another process, the given rank, would have written it."""
    log = re.sub(r"==\d+==", f"=={4000 + rank}==", log)
    log = re.sub(r'"pid":\d+', f'"pid":{4000 + rank},"rank":{rank}', log)
    origin = f"reported by rank {rank} on host node{rank}\n"
    return re.sub("^(?=SUMMARY)", origin, log, flags=re.MULTILINE).splitlines()


def with_output(random: Random, lines: list[str]) -> list[str]:
    line_share, fragment_share = random.choice([(0.1, 0.1), (0.7, 0), (0, 0.5)])
    result = []
    for line in lines:
        while random.random() < line_share:
            result.append(random.choice(OUTPUT).format(n=random.randrange(200)))
        fragment = random.choice(FRAGMENTS).format(n=random.randrange(200))
        result.append(fragment + line if random.random() < fragment_share else line)
    return result


def interleaved(random: Random, ranks: list[list[str]]) -> list[str]:
    turns = [rank for rank, lines in enumerate(ranks) for _ in lines]
    random.shuffle(turns)
    rest = [iter(lines) for lines in ranks]
    return [next(rest[rank]) for rank in turns]


def stamped(random: Random, lines: list[str]) -> list[str]:
    stamp, now, result = random.choice(STAMPS), 9.0, []
    for line in lines:
        now += random.random()
        seconds, fraction = divmod(int(now * 10**7), 10**7)
        time = f"12:{seconds // 60 % 60:02}:{seconds % 60:02}"
        fields = {"seconds": seconds, "fraction": fraction, "milli": fraction // 10**4}
        result.append(stamp.format(time=time, **fields) + line)
    return result


def make_case(random: Random, logs: list[str]) -> Case:
    # Of these numbers, some are the start of others.
    numbers = random.sample([0, 1, 2, 10, 11, 100], random.randint(1, 4))
    ranks = [lines_of_rank(random.choice(logs), number) for number in numbers]
    clean = "".join(line + "\n" for lines in ranks for line in lines)

    has_output = random.random() < 0.5
    if has_output:
        ranks = [with_output(random, lines) for lines in ranks]
    if random.random() < 0.2:
        ranks = [[f"\x1b[1;31m{line}\x1b[0m\x1b[K" for line in r] for r in ranks]
    if random.random() < 0.7:
        tag = random.choice(RANK_TAGS)
        names = {n: "".join(random.choices("bcdxz2457", k=5)) for n in numbers}
        tags = [tag.format(rank=n, name=names[n]) for n in numbers]
        lines = interleaved(
            random, [[t + line for line in r] for t, r in zip(tags, ranks, strict=True)]
        )
        if "<stderr>" in tag:
            # Open MPI may forward another rank's unfinished line before a tag.
            lines = [random.choice(["", "[1,1]<stdout>:50%"]) + line for line in lines]
    else:
        lines = [line for lines in ranks for line in lines]
    if random.random() < 0.5:
        lines = stamped(random, lines)

    ending = random.choice(["\n", "\n", "\r\n", "\r\r\n", "  \n", "\n\n"])
    text = ending.join(lines) + random.choice([ending, ""])
    if random.random() < 0.1:
        return Case(encoded(clean), text.encode("utf-16", "replace"), has_output)
    return Case(encoded(clean), encoded(text), has_output)


def read(report: list[str], log: bytes, form: str) -> str:
    run = subprocess.run(
        [*report, f"--format={form}", "-"], input=log, capture_output=True, check=False
    )
    if run.returncode != 1 or run.stderr:
        return f"status {run.returncode}: {run.stderr!r}"
    return run.stdout.decode(errors="replace")


def places(sarif: str) -> Any:
    """The results without their sentences, which other output may lie among."""
    if not sarif.startswith("{"):
        return sarif
    return [r | {"message": ""} for r in json.loads(sarif)["runs"][0]["results"]]


def difference(report: list[str], case: Case) -> str | None:
    for form in ["sarif", "suppressions"] + ([] if case.has_output else ["text"]):
        wanted, found = (read(report, log, form) for log in (case.clean, case.mangled))
        if wanted.startswith("status") or found.startswith("status"):
            return wanted if wanted.startswith("status") else found
        if places(wanted) != places(found):
            return f"the {form} differs"
    return None


def untagged_difference(report: list[str], random: Random, log: str) -> str | None:
    """With no tags, stacks may be mixed up, but the bugs and places must hold."""
    ranks = [lines_of_rank(log, rank) for rank in range(2)]
    outcomes = []
    for lines in (ranks[0], interleaved(random, ranks)):
        sarif = subprocess.run(
            [*report, "--format=sarif", "-"],
            input="\n".join(lines),
            capture_output=True,
            text=True,
            check=False,
        ).stdout
        results = json.loads(sarif)["runs"][0]["results"]
        outcomes.append(sorted(str((r["ruleId"], r["locations"])) for r in results))
    return None if outcomes[0] == outcomes[1] else "untagged ranks give other bugs"


def main() -> int:
    split = sys.argv.index("--")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=150)
    parser.add_argument("logs", type=Path, nargs="+")
    options = parser.parse_args(sys.argv[1:split])
    logs = [path.read_text() for path in options.logs]
    report, failures = sys.argv[split + 1 :], 0
    for seed in range(options.seed, options.seed + options.cases):
        if seed % 5 == 0 and (
            problem := untagged_difference(report, Random(seed), logs[0])
        ):
            failures += 1
            print(f"seed {seed}: {problem}")
        case = make_case(Random(seed), logs)
        if problem := difference(report, case):
            failures += 1
            stem = options.logs[0].parent / f"seed{seed}"
            stem.with_suffix(".clean").write_bytes(case.clean)
            stem.with_suffix(".mangled").write_bytes(case.mangled)
            print(f"{stem}.mangled: {problem[:200]}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

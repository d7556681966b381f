"""Compares what one program printed on two devices. Lines have these forms:

    exact NAME HASH          must be equal
    approx NAME V1 V2 ...    floats as %a prints them, equal within a tolerance

The error of a value is |a - b| / max(|a|, |b|, FLOOR). Infinities and NaNs
match only their like.
"""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import argparse
import math
import re
import sys
from pathlib import Path


def error(a: float, b: float, floor: float) -> float:
    if a == b or (math.isnan(a) and math.isnan(b)):
        return 0
    if not (math.isfinite(a) and math.isfinite(b)):
        return math.inf
    return abs(a - b) / max(abs(a), abs(b), floor)


def tolerance(name: str, rules: list[str]) -> float:
    for value, _, pattern in (rule.partition(":") for rule in reversed(rules)):
        if re.search(pattern, name):
            return float(value)
    return 0


def compare(first: list[str], second: list[str], options: argparse.Namespace) -> bool:
    """Whether two lines agree. Says how they differ, if they do at all."""
    if len(first) < 3 or first[0] not in ("exact", "approx"):
        sys.exit(f"malformed line: {' '.join(first)}")
    if first[:2] != second[:2] or len(first) != len(second):
        sys.exit(
            f"line '{' '.join(first[:2])}' does not match '{' '.join(second[:2])}'"
        )
    if first == second:
        return True
    kind, name = first[:2]
    if kind == "exact":
        print(f"FAILED {name}: {' '.join(first[2:])} against {' '.join(second[2:])}")
        return False

    values = [[float.fromhex(word) for word in line[2:]] for line in (first, second)]
    worst, index, a, b = max(
        (error(a, b, options.floor), index, a, b)
        for index, (a, b) in enumerate(zip(*values, strict=True))
    )
    agree = worst <= tolerance(name, options.tolerance)
    verdict = "within" if agree else "FAILED"
    print(f"{verdict} {name}: error {worst:.2g} in value {index}, {a!r} against {b!r}")
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("outputs", type=Path, nargs=2)
    parser.add_argument(
        "--tolerance",
        action="append",
        default=[],
        metavar="ERROR[:REGEX]",
        help="for the names that match; the last that applies wins",
    )
    parser.add_argument("--floor", type=float, default=0)
    options = parser.parse_args()

    first, second = (path.read_text().splitlines() for path in options.outputs)
    if len(first) != len(second) or not first:
        sys.exit(f"the outputs have {len(first)} and {len(second)} lines")
    pairs = list(zip(first, second, strict=True))
    failed = sum(not compare(a.split(), b.split(), options) for a, b in pairs)
    identical = sum(a == b for a, b in pairs)
    print(f"{len(pairs)} lines: {identical} identical, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

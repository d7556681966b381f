#!/usr/bin/env python3
"""Checks that includes go one way between the parts of the source tree.

Usage: .ci/includes.py [CHECKOUT]
"""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each name stands for a layer and all the layers below it.
PTX = ("include", "lib/PTX")
ANALYSIS = (*PTX, "lib/Analysis")
PASS_CORE = (*ANALYSIS, "lib/Filter", "lib/Version", "lib/Instrumentation/Core")
INSTRUMENTATION = (*PASS_CORE, "lib/Instrumentation", "lib/Instrumentation/*")
CPU = (*INSTRUMENTATION, "lib/CPU", "lib/CPU/Core", "lib/CPU/PTX")

REPORT = ("include", "runtime/report")
SUPPORT = (*REPORT, "runtime/host/Support")
DEVICE = (*SUPPORT, "runtime/host/Device")
HOST_CORE = (*DEVICE, "runtime/host/Core")
CHECKS = (*HOST_CORE, "runtime/host/Checks", "runtime/host/Checks/*")
SESSION = (*CHECKS, "runtime/host/Session")

# What each part may include besides its own files. A file belongs to the
# deepest row that holds it. A row that ends in * makes each subfolder a part of
# its own, so those may not include each other.
MAY_INCLUDE: dict[str, tuple[str, ...]] = {
    "include": (),
    "lib": (),
    "lib/Version": (),
    "lib/Filter": (),
    "lib/Driver": ("include", "lib/Filter"),
    "lib/PTX": ("include",),
    "lib/PTX/Lift": PTX,
    "lib/Image": ("include",),
    "lib/Fortran": PTX,
    "lib/Analysis": PTX,
    "lib/Instrumentation/Core": PASS_CORE,
    "lib/Instrumentation/*": PASS_CORE,
    "lib/Instrumentation": INSTRUMENTATION,
    "lib/CPU/Core": ("include",),
    "lib/CPU/PTX": (*PTX, "lib/CPU/Core"),
    "lib/CPU": CPU,
    "lib/Plugin": CPU,
    "runtime": (),
    "runtime/device": ("include",),
    "runtime/fortran": ("include",),
    "runtime/gfortran": ("include",),
    "runtime/report": ("include",),
    "runtime/host/Support": REPORT,
    "runtime/host/Device": SUPPORT,
    "runtime/host/Core": DEVICE,
    "runtime/host/Checks": HOST_CORE,
    "runtime/host/Checks/*": (*HOST_CORE, "runtime/host/Checks"),
    "runtime/host/Session": CHECKS,
    "runtime/host/Intercept": SESSION,
    "runtime/host/Intercept/*": (*SESSION, "runtime/host/Intercept"),
    "runtime/cpu": (*DEVICE, "runtime/host/Session"),
    "tools/cudasan": ("runtime/report", "runtime/host/Support"),
    "tools/instrument": (*CPU, "lib/Image", "lib/PTX/Lift", "lib/Plugin"),
    "tools/fortran": ("lib/Fortran",),
    "tools/run": ("include", "lib/Driver"),
    "tools/driver": ("include", "lib/Driver", "lib/Version"),
}

# The compiler's -I directories.
SEARCH_PATH = ("include", "lib", "runtime")
SOURCE_SUFFIXES = (".h", ".cpp", ".inc", ".S")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def part_of(file: Path) -> tuple[Path, str] | None:
    """The folder of the part that holds the file, and its row in the table."""
    for folder in file.parents:
        for row in (str(folder), f"{folder.parent}/*"):
            if row in MAY_INCLUDE:
                return folder, row
    return None


def resolve(name: str, includer: Path) -> Path | None:
    """The project's file that the name stands for; None for another library's."""
    for folder in (includer.parent, *SEARCH_PATH):
        if (file := Path(folder, name)).is_file():
            return Path(os.path.normpath(file))
    return None


def violations(file: Path) -> Iterator[str]:
    if not (own := part_of(file)):
        return
    own_folder, own_row = own
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        match = INCLUDE.match(line)
        included = resolve(match[1], file) if match else None
        if included and (other := part_of(included)):
            folder, row = other
            if folder != own_folder and row not in MAY_INCLUDE[own_row]:
                yield f"{file}:{number}: error: {own_folder} may not include {included}"


def main() -> int:
    os.chdir(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).resolve().parents[1])
    tops = sorted({Path(row).parts[0] for row in MAY_INCLUDE})
    files = [file for top in tops for file in sorted(Path(top).rglob("*"))]
    found = [
        text
        for file in files
        if file.suffix in SOURCE_SUFFIXES
        for text in violations(file)
    ]
    for text in found:
        print(text)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

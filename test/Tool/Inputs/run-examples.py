"""Runs the examples in pages of the manual, and compares what they print.

A `cuda` block that starts with `// NAME.cu` is saved under that name in the
current directory. In a `console` block, the lines that start with `$` are run,
and the others are their expected output.
"""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import argparse
import difflib
import re
import shlex
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def comparable(output: str) -> list[str]:
    """Hides what differs from run to run."""
    output = re.sub(r"==\d+==", "==PID==", output)
    return re.sub(r"0x[0-9a-f]{8,}", "ADDRESS", output).splitlines(keepends=True)


def run(command: str, compiler: Path) -> str:
    # Which thread fails first on a GPU varies, and one example would hang it.
    for_cpu = f"{shlex.quote(str(compiler))} -fsanitize-cuda-device=cpu"
    command = re.sub(r"^(cudasan-|build/bin/)clang\+\+", lambda _: for_cpu, command)
    return subprocess.run(
        ["bash", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    ).stdout


def differences(page: Path, compiler: Path) -> list[str]:
    shown = printed = ""
    for language, text in BLOCK.findall(page.read_text()):
        if language == "cuda" and (name := re.match(r"// (\w+\.cu)\n", text)):
            Path(name[1]).write_text(text)
        elif language == "console":
            shown += text
            for command in re.findall(r"^\$ (.*)$", text, re.MULTILINE):
                printed += f"$ {command}\n{run(command, compiler)}"
    if not shown:
        return [f"{page} has no example\n"]
    return list(
        difflib.unified_diff(
            comparable(shown), comparable(printed), str(page), "what was printed"
        )
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", type=Path)
    parser.add_argument("pages", type=Path, nargs="+")
    args = parser.parse_args()
    found = [line for page in args.pages for line in differences(page, args.compiler)]
    sys.stdout.writelines(found)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

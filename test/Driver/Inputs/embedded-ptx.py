"""Prints the PTX modules that GCC has embedded in a program."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import sys
from pathlib import Path

for text in Path(sys.argv[1]).read_bytes().split(b"\0"):
    if b"\n.version " in text and b"// BEGIN" in text:
        print(text.decode())

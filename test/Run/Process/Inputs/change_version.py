"""Copies a library, and gives the copy's runtime another version."""

import re
import sys
from pathlib import Path

source, target = map(Path, sys.argv[1:])
library = source.read_bytes()
# The ELF note: its name, a 32-bit distance, and the version.
note = re.search(rb"cudasan\0.{4}([0-9a-f]{16})\0", library, re.DOTALL)
assert note, f"{source} has no runtime"
# The code may hold the version as two 8-byte constants.
half = note[1][:8]
target.write_bytes(library.replace(half, b"x" + half[1:]))

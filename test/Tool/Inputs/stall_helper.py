"""Runs a program on a terminal, and prints what it wrote there.

Under `cudasan run`, each run of the helper that adds checks is held up until the
terminal has shown some progress. Arguments: PROGRAM...
"""

import os
import pty
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

with tempfile.TemporaryDirectory() as folder:
    go = Path(folder) / "go"
    stall = 'until [ -e "$0" ]; do sleep 0.1; done; rm "$0"; exec "$@"'
    variable = "CUDASAN_RUN_COMMAND"
    words = ["/bin/sh", "-c", stall, str(go), os.environ[variable]]
    os.environ[variable] = "\x1f".join(words)

    screen, terminal = pty.openpty()
    with subprocess.Popen(sys.argv[1:], stderr=terminal) as program:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with EIO.
            while more := os.read(screen, 4096):
                shown += more
                if b", 1 s" in more:
                    go.touch()
print(shown.decode().replace("\033[K", "<erase>").replace("\r", "\n"))
sys.exit(program.returncode)

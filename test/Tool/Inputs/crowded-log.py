"""Prints a log's last report for 20,000 ranks in step, after a long progress bar."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import sys
from pathlib import Path

log = Path(sys.argv[1]).read_text()
print("\r 50% | #1 ==" * 600_000)
for line in log[log.rindex("==22720==") :].splitlines():
    for rank in range(20_000):
        print(f"[{rank}] " + line.replace("rank 1", f"rank {rank}"))

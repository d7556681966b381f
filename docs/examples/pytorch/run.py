"""Builds twice.cu, and runs it on a tensor of the given length, if any."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import sys
from pathlib import Path

import torch  # type: ignore[import-not-found, unused-ignore]
from torch.utils import cpp_extension  # type: ignore[import-not-found, unused-ignore]

source = str(Path(__file__).with_name("twice.cu"))
cpp_extension.load("example", [source], is_python_module=False)

for length in sys.argv[1:]:
    x = torch.ones(int(length), device="cuda")
    torch.ops.example.twice_(x)
    print(x.sum().item())

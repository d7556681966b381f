"""Prints the kernels' descriptions in the LLVM IR on standard input.

The format is that of include/cudasan/ABI/Kernel.h.
"""

import io
import re
import struct
import sys

FLAGS = {8: "signals", 16: "waits"}
LAUNCH = ["threadIdx", "blockIdx", "blockDim", "gridDim"]
CASTS = ["resize", "sext"]
BINARY = ["+", "-", "*", "u/", "/", "u%", "%", "<<", "u>>", ">>", "&", "|", "^"]
BINARY += ["==", "u<", "<"]
OPERATIONS = ["unknown", "constant", "argument", *LAUNCH, *CASTS, *BINARY, "select"]


def take(data: io.BytesIO, layout: str) -> tuple[int, ...]:
    return struct.unpack(f"<{layout}", data.read(struct.calcsize(f"<{layout}")))


def take_step(data: io.BytesIO, earlier: list[str]) -> str:
    code, _, first, second, third, value = take(data, "BBHHHQ")
    name = OPERATIONS[code]
    if name == "constant":
        return str(value)
    if name == "argument":
        return f"arg{first}" + (f".{value}" if value else "")
    if name in LAUNCH:
        return f"{name}.{'xyz'[value]}"
    if name in CASTS:
        return f"{name}({earlier[first]})"
    if name in BINARY:
        return f"({earlier[first]} {name} {earlier[second]})"
    if name == "select":
        return f"({earlier[first]} ? {earlier[second]} : {earlier[third]})"
    return name


def print_kernel(name: str, data: io.BytesIO) -> None:
    flags, _, uses, entries = take(data, "I60xIII")
    print(f"{name}: [{' '.join(word for bit, word in FLAGS.items() if flags & bit)}]")
    for _ in range(uses):
        argument, offset, count, line, _, _, *lengths = take(data, "9I")
        steps: list[str] = []
        for _ in range(count):
            steps.append(take_step(data, steps))
        data.read(sum(lengths))
        guard = f"if {steps[-1]}" if steps else "always"
        print(f"  line {line} uses arg{argument}.{offset} {guard}")
    print(f"  {entries} entries")


for text in re.findall(
    r"^@__cudasan_kernel(?:s|_\w+) = .*", sys.stdin.read(), re.MULTILINE
):
    words = [int(word) for word in re.findall(r"i32 (-?\d+)", text)]
    table = io.BytesIO(struct.pack(f"<{len(words)}i", *words))
    while len(row := table.read(8)) == 8:
        name_length, length = struct.unpack("<II", row)
        print_kernel(table.read(name_length).decode(), io.BytesIO(table.read(length)))

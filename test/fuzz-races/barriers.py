#!/usr/bin/env python3
"""Random kernels of accesses and barriers, judged by a model of their order."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import verdicts

BLOCKS, THREADS, WARP, BYTES = 2, 64, 32, 1024
TYPES = {1: "char", 2: "short", 4: "int", 8: "long"}
BARRIERS = ["__syncthreads();", "__syncthreads();", "__syncwarp();"]


@dataclass(frozen=True)
class Access:
    memory: str
    operation: str
    size: int
    stride: int
    offset: int
    flip: int
    first: int
    count: int
    # The elements from one block's part of global memory to the next's.
    apart: int

    def element(self, block: int, thread: int) -> int:
        index = (thread ^ self.flip) * self.stride + self.offset
        return index % (BYTES // self.size) + block * self.apart

    def source(self) -> str:
        index = f"((T ^ {self.flip}) * {self.stride} + {self.offset})"
        index += f" % {BYTES // self.size} + blockIdx.x * {self.apart}"
        # The optimiser would drop writes to shared memory that nothing reads.
        kind = "volatile " * (self.memory == "Shared" and self.operation != "atomic")
        place = f"(({kind}{TYPES[self.size]} *){self.memory})[{index}]"
        statement = {
            "read": f"Sum += {place};",
            "write": f"{place} = T;",
            # An atomic races only on the bytes that it changes.
            "atomic": f"atomicAdd(&{place}, 0x01010101);",
        }[self.operation]
        return f"if (T - {self.first} < {self.count}) {statement}"


Kernel = list[Access | str]


def choose_access(choices: random.Random, memory: str, usual_size: int) -> Access:
    operation = choices.choice(["read", "read", "write", "write", "atomic"])
    size = usual_size if choices.random() < 0.8 else choices.choice([*TYPES])
    size = 4 if operation == "atomic" else size
    first = choices.choice([0, 0, 0, 5, 32])
    is_apart = memory == "Global" and choices.random() < 0.93
    return Access(
        memory,
        operation,
        size,
        stride=choices.choice([1, 1, 1, 1, 1, 1, 2, 0]),
        offset=choices.choice([0, 0, 0, 1, 63]),
        flip=choices.choice([0, 0, 1, 32]),
        first=first,
        count=choices.choice([1, 8, THREADS - first, THREADS - first]),
        apart=is_apart * BYTES // size,
    )


def generate(seed: int) -> Kernel:
    choices = random.Random(seed)
    memory, size = choices.choice(["Shared", "Global"]), choices.choice([*TYPES])
    steps: Kernel = []
    for _ in range(choices.randint(2, 5)):
        steps.append(choose_access(choices, memory, size))
        if choices.random() < 0.6:
            steps.append(choices.choice(BARRIERS))
    return steps


@dataclass(frozen=True)
class Event:
    operation: str
    block: int
    thread: int
    barriers: int
    warp_barriers: int

    def races_with(self, other: "Event") -> bool:
        if self.operation == other.operation != "write":
            return False
        if self.block != other.block:
            return True
        if self.thread == other.thread or self.barriers != other.barriers:
            return False
        is_same_warp = self.thread // WARP == other.thread // WARP
        return not is_same_warp or self.warp_barriers == other.warp_barriers


def events(kernel: Kernel) -> Iterator[tuple[tuple[int, int], Event]]:
    """Each with the byte that it touches."""
    for position, step in enumerate(kernel):
        if isinstance(step, str):
            continue
        passed = kernel[:position]
        counts = passed.count(BARRIERS[0]), passed.count(BARRIERS[-1])
        for block in range(BLOCKS):
            for thread in range(step.first, step.first + step.count):
                start = step.element(block, thread) * step.size
                for byte in range(start, start + step.size):
                    place = (block if step.memory == "Shared" else -1), byte
                    yield place, Event(step.operation, block, thread, *counts)


def has_race(kernel: Kernel) -> bool:
    by_byte = defaultdict(list)
    for place, event in events(kernel):
        by_byte[place].append(event)
    return any(
        one.races_with(other)
        for touches in by_byte.values()
        for one, other in combinations(touches, 2)
    )


def kernel_source(seed: int) -> str:
    steps = (s if isinstance(s, str) else s.source() for s in generate(seed))
    return "\n  ".join(
        [
            f"__global__ void kernel{seed}(char *Global, long *Out) {{",
            f"__shared__ __align__(8) char Shared[{BYTES}];",
            "const unsigned T = threadIdx.x;",
            "long Sum = 0;",
            *steps,
            f"Out[blockIdx.x * {THREADS} + T] = Sum;\n}}\n",
        ]
    )


def kernel_of(seed: int) -> verdicts.Kernel:
    return verdicts.Kernel(
        kernel_source(seed), f"<<<{BLOCKS}, {THREADS}>>>(Global, Out)"
    )


if __name__ == "__main__":
    verdicts.main(kernel_of, lambda seed: has_race(generate(seed)))

"""Makes a whole program, and what to expect of it, from a seed."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import re
from dataclasses import dataclass
from random import Random

from .declarations import declare, is_digested_by_host
from .elements import UNSIGNED
from .faults import FAULTS, Fault, Sabotage, may_excuse
from .objects import Array, Launch
from .source import PLANTED, Lines, Source, expand
from .steps import Step, draw_step


@dataclass(frozen=True)
class Program:
    lines: Lines
    result: int
    fault: Fault
    memory: str
    # As a report names it, or empty where several threads fail.
    thread: str


def draw_faulty_step(
    random: Random, launch: Launch, fault: Fault
) -> tuple[Step, int, Sabotage]:
    """The step, the thread that fails in it, and how."""
    while True:
        step = draw_step(random, launch, [], [])
        threads = launch.threads
        thread = random.choice([threads[0], threads[-1], random.choice(threads)])
        if step.array_of(thread) is not step.arrays[0] or not step.columns(thread):
            continue
        if sabotage := fault.plant(random, step, thread):
            return step, thread, sabotage


def switch_fault(random: Random, code: Lines) -> Lines:
    """By arithmetic on Bug, or by a branch that leaves constants in each form."""

    def given(bug: str) -> Lines:
        return [re.sub(r"\bBUG\b", bug, line) for line in code]

    if random.random() < 0.6:
        return given("Bug")
    correct = [line.replace(PLANTED, "") for line in given("0")]
    return ["if (Bug)", *given("1"), "else", *correct]


def run_model(launch: Launch, steps: list[Step], arrays: list[Array]) -> int:
    totals = list(launch.threads)
    for step in steps:
        totals = [step.run_model(thread, total) for thread, total in enumerate(totals)]
    digested = [array for array in arrays if array.is_digested]
    for array in digested:
        if not is_digested_by_host(array):
            digest = array.element.digest
            totals = [digest(t, array.words(thread)) for thread, t in enumerate(totals)]
    result = UNSIGNED.digest(0, totals)
    for array in filter(is_digested_by_host, digested):
        result = array.element.digest(result, array.words(0))
    return result


def assemble(
    seed: int, launch: Launch, index: str, source: Source, body: Lines
) -> Lines:
    parameters = ", ".join(["unsigned *Sums", "int Bug", *source.parameters])
    arguments = ", ".join(["Sums", "Bug", *source.arguments])
    shape = f"{launch.blocks}, {launch.block_size}, {source.dynamic_shared_bytes}"
    kernel = [
        "const int Tid = blockIdx.x * blockDim.x + threadIdx.x;",
        "unsigned Sum = Tid;",
        *source.kernel_start,
        *body,
        "__syncthreads();",
        *source.kernel_end,
        "Sums[Tid] = Sum;",
    ]
    host = [
        *source.before_launch,
        f"kernel<<<{shape}>>>({arguments});",
        f"unsigned Sum = finishKernel(Sums, {len(launch.threads)});",
        "if (Bug) return 0;",
        *source.after_launch,
        "return Sum;",
    ]
    return [
        f"namespace program{seed} {{",
        f"using Index = {index};",
        *source.definitions,
        *expand(f"__global__ void kernel({parameters}) {{\n  $body\n}}", body=kernel),
        *expand("unsigned run(unsigned *Sums, int Bug) {\n  $body\n}", body=host),
        f"Program Registered({seed}, run);",
        "}",
    ]


def generate(seed: int) -> Program:
    random, source = Random(seed), Source()
    fault = FAULTS[seed % len(FAULTS)]
    launch = Launch(random.randint(1, 2), random.choice([2, 3, 8, 32, 37]))
    faulty, thread, sabotage = draw_faulty_step(random, launch, fault)
    target = faulty.arrays[0]
    target.is_freed_early = sabotage.frees

    steps, arrays = [faulty], faulty.arrays + sabotage.neighbours
    for _ in range(random.randint(1, 2)):
        reusable = [array for array in arrays if not array.is_freed_early]
        step = draw_step(random, launch, arrays, reusable)
        while may_excuse(step, faulty):
            step = draw_step(random, launch, arrays, reusable)
        steps.append(step)
        arrays += [array for array in steps[-1].arrays if array not in arrays]
    random.shuffle(steps)
    random.shuffle(arrays)
    for array in arrays:
        declare(array, source)

    one_thread = not sabotage.frees and (
        sabotage.needs_one_thread or len(faulty.arrays) > 1 or random.random() < 0.5
    )
    sabotage.apply(faulty, source, f"(BUG && Tid == {thread})" if one_thread else "BUG")
    body: Lines = []
    for step in steps:
        code = step.code(source, is_planted=step is faulty)
        body += switch_fault(random, code) if step is faulty else code

    # Two allocations may be further apart than an int can count.
    index = "long" if sabotage.neighbours else random.choice(["int", "int", "long"])
    block, in_block = divmod(thread, launch.block_size)
    return Program(
        assemble(seed, launch, index, source, body),
        run_model(launch, steps, arrays),
        fault,
        target.space.value,
        f"by thread ({in_block},0,0) of block ({block},0,0)" if one_thread else "",
    )

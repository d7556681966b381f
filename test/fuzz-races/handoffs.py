#!/usr/bin/env python3
"""Random kernels that hand one variable from thread to thread, often with a mistake."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import random
from dataclasses import replace

import verdicts
from handoff_model import ACTORS, BLOCKS, THREADS, Step, Thread, Verdict, verdict_of

# A named barrier has its channel's number, of which a block has 16.
MOST_CHANNELS = 15

PRELUDE = r"""
#define PTX(Text, ...) asm volatile(Text ::__VA_ARGS__ : "memory")
#define SHARED(Pointer) "r"((unsigned)__cvta_generic_to_shared(Pointer))
// No wait can go on for ever.
#define UNTIL(Done) for (long long Start = clock64(); !(Done);) \
  if (clock64() - Start > 20000000000) __trap()

__device__ __forceinline__ int loadAcquire(int *Flag) {
  int Value;
  asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(Value) : "l"(Flag) : "memory");
  return Value;
}
__device__ __forceinline__ int hasArrived(long *Barrier) {
  int Done;
  asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0;"
               "selp.b32 %0, 1, 0, p; }" : "=r"(Done) : SHARED(Barrier) : "memory");
  return Done;
}
"""

# By operation, and by form or scope.
SOURCE = {
    ("read", ""): "Sum += *Data;",
    ("write", ""): "*Data = Sum + T + 1;",
    ("fence", "block"): "__threadfence_block();",
    ("fence", "cluster"): 'PTX("fence.acq_rel.cluster;");',
    ("fence", "device"): "__threadfence();",
    # At -O0, atomicAdd's result counts as used, which would make it a wait too.
    ("set", "atomic"): 'PTX("red.relaxed.gpu.add.s32 [%0], 1;", "l"(Flags + {n}));',
    ("set", "volatile"): "((volatile int *)Flags)[{n}] = 1;",
    ("set", "relaxed"): 'PTX("st.relaxed.gpu.b32 [%0], 1;", "l"(Flags + {n}));',
    ("set", "builtin"): "__atomic_store_n(Flags + {n}, 1, __ATOMIC_RELAXED);",
    ("await", "atomic"): "UNTIL(atomicAdd(Flags + {n}, 0) == {count});",
    ("await", "volatile"): "UNTIL(((volatile int *)Flags)[{n}] == {count});",
    ("await", "relaxed"): "UNTIL(loadAcquire(Flags + {n}) == {count});",
    (
        "await",
        "builtin",
    ): "UNTIL(__atomic_load_n(Flags + {n}, __ATOMIC_ACQUIRE) == {count});",
    ("lock", ""): "UNTIL(!atomicCAS(Flags + {n}, 0, 1));",
    ("unlock", ""): "atomicExch(Flags + {n}, 0);",
    (
        "arrive",
        "mbarrier",
    ): 'PTX("mbarrier.arrive.shared.b64 _, [%0];", SHARED(Barriers + {n}));',
    ("await", "mbarrier"): "UNTIL(hasArrived(Barriers + {n}));",
    ("arrive", "named"): 'PTX("barrier.arrive {n}, 64;");',
    ("await", "named"): 'PTX("barrier.sync {n}, 64;");',
    ("barrier", "block"): "__syncthreads();",
    ("barrier", "warp"): "__syncwarp();",
}
FLAG_FORMS = ["atomic", "volatile", "relaxed", "builtin"]


def warp_of(thread: Thread) -> tuple[Thread, ...]:
    return tuple(other for other in ACTORS if other[:2] == thread[:2])


def block_of(thread: Thread) -> tuple[Thread, ...]:
    return tuple(other for other in ACTORS if other.block == thread.block)


class Builder:
    """Makes the steps of a correct kernel, in an order in which they can run."""

    def __init__(self, choices: random.Random) -> None:
        self.choices = choices
        self.channels = 0
        is_one_block = choices.random() < 0.4
        self.actors = block_of(ACTORS[0]) if is_one_block else tuple(ACTORS)
        self.is_shared = is_one_block and choices.random() < 0.7

    def channel(self) -> int:
        self.channels += 1
        return self.channels

    def actor(self, *others: Thread) -> Thread:
        return self.choices.choice([t for t in self.actors if t not in others])

    def access(self, thread: Thread) -> Step:
        return Step(self.choices.choice(["read", "write", "write"]), (thread,))

    def fence(self, thread: Thread, *readers: Thread) -> Step:
        is_local = all(reader.block == thread.block for reader in readers)
        scope = self.choices.choice(
            ["block", "cluster", "device"] if is_local else ["device"]
        )
        return Step("fence", (thread,), scope=scope)

    def by_flag(self, giver: Thread, taker: Thread) -> list[Step]:
        channel, form = self.channel(), self.choices.choice(FLAG_FORMS)
        steps = [Step("set", (giver,), channel, form=form)]
        if form == "atomic" and self.choices.random() < 0.5:
            steps.append(Step("set", (self.actor(giver),), channel, form=form))
        return [
            *steps,
            Step("await", (taker,), channel, form=self.choices.choice(FLAG_FORMS)),
        ]

    def link(self, giver: Thread, taker: Thread) -> list[Step]:
        """Orders what giver has seen before what taker does next."""
        forms = ["flag", "flag", "relay"]
        if giver.block == taker.block:
            forms += ["block", "mbarrier", "mbarrier"]
            forms += ["warp"] * 2 if giver.warp == taker.warp else ["named"] * 2
        form = self.choices.choice(forms)
        if form == "flag":
            return [self.fence(giver, taker), *self.by_flag(giver, taker)]
        if form == "relay":
            # The giver's fence counts, though another thread sets the flag.
            middle = self.choices.choice([t for t in block_of(giver) if t != giver])
            barrier = "warp" if middle.warp == giver.warp else "block"
            meeting = self.barrier(giver, barrier)
            return [self.fence(giver, taker), meeting, *self.by_flag(middle, taker)]
        if form in ("block", "warp"):
            return [self.barrier(giver, form)]
        channel = self.channel()
        group = warp_of if form == "named" else lambda thread: (thread,)
        return [
            Step("arrive", group(giver), channel, form=form),
            Step("await", group(taker), channel, form=form),
        ]

    def barrier(self, thread: Thread, form: str) -> Step:
        return Step(
            "barrier",
            block_of(thread) if form == "block" else warp_of(thread),
            form=form,
        )

    def chain(self) -> list[Step]:
        holder = self.actor()
        steps = [self.access(holder)]
        for is_last in [False] * self.choices.randint(0, 2) + [True]:
            giver, holder = holder, self.actor(holder)
            steps += self.link(giver, holder)
            if is_last or self.choices.random() < 0.3:
                steps.append(self.access(holder))
        return steps

    def sections(self) -> list[Step]:
        lock = self.channel()
        threads = self.choices.sample(self.actors, self.choices.randint(2, 3))
        steps = []
        for thread in threads:
            steps += [Step("lock", (thread,), lock), self.fence(thread, *threads)]
            steps += [self.access(thread), self.fence(thread, *threads)]
            steps += [Step("unlock", (thread,), lock)]
        return steps

    def spoil(self, steps: list[Step]) -> None:
        """Makes a mistake that cannot deadlock. It may well do no harm."""
        place = self.choices.randrange(len(steps))
        step, is_even = steps[place], self.choices.random() < 0.5
        if step.operation in ("read", "write"):
            del steps[place]
            if is_even:
                steps.insert(max(0, place + self.choices.choice([-2, -1, 1, 2])), step)
            else:
                steps.insert(place, replace(step, threads=(self.actor(),)))
        elif step.operation == "fence" and is_even:
            steps[place] = replace(
                step, scope=self.choices.choice(["block", "cluster"])
            )
        elif step.operation == "lock":
            end = next(
                i for i in range(place, len(steps)) if steps[i].operation == "unlock"
            )
            channel = self.channel()
            steps[place], steps[end] = (
                replace(steps[i], channel=channel) for i in (place, end)
            )
            if is_even:
                del steps[end], steps[place]
        elif step.operation == "await" and step.form != "named" and is_even:
            # It waits for something else.
            taker = step.threads[0]
            steps[place : place + 1] = self.link(self.actor(taker), taker)
        elif step.operation in ("fence", "barrier", "await") and step.form != "named":
            del steps[place]


def has_race(seed: int) -> bool:
    return seed % 2 == 1


def generate(seed: int) -> tuple[list[Step], bool]:
    """The steps, and whether the variable is in shared memory."""
    choices = random.Random(seed)
    wanted = Verdict.RACY if has_race(seed) else Verdict.CLEAN
    while True:
        builder = Builder(choices)
        has_locks = choices.random() < 0.25
        steps = builder.sections() if has_locks else builder.chain()
        # Hand-offs that have nothing to do with the variable must not excuse it.
        for _ in range(choices.randint(0, 2)):
            giver = builder.actor()
            place = 0 if has_locks else choices.randrange(len(steps))
            steps[place:place] = builder.link(giver, builder.actor(giver))
        for _ in range(choices.randint(0, 3)):
            builder.spoil(steps)
        if verdict_of(steps) == wanted and builder.channels <= MOST_CHANNELS:
            return steps, builder.is_shared


def statement(step: Step, steps: list[Step]) -> str:
    block, warp, lane = step.threads[0]
    who = {1: f"T == {warp * 32 + lane}", 2: f"T / 32 == {warp}", 4: "true"}[
        len(step.threads)
    ]
    count = sum(s.operation == "set" and s.channel == step.channel for s in steps)
    text = SOURCE[step.operation, step.form or step.scope].format(
        n=step.channel, count=count
    )
    return f'if (blockIdx.x == {block} && {who}) {{ {text} }} PTX("");'


def kernel_source(seed: int) -> str:
    steps, is_shared = generate(seed)
    starts = [
        'if (!T) PTX("mbarrier.init.shared.b64 [%0], 1;", '
        f"SHARED(Barriers + {step.channel}));"
        for step in steps
        if (step.operation, step.form) == ("arrive", "mbarrier")
    ]
    return "\n  ".join(
        [
            f"__global__ void kernel{seed}(char *Global, long *Out) {{",
            f"__shared__ long Barriers[{MOST_CHANNELS + 1}], Shared;",
            f"long *Data = {'&Shared' if is_shared else '(long *)Global'}, Sum = 0;",
            "int *Flags = (int *)Global + 64;",
            "const unsigned T = threadIdx.x;",
            # The optimiser would drop writes to shared memory that nothing reads.
            'PTX("", "l"(Data));',
            *starts,
            "__syncthreads();" if starts else "",
            *(statement(step, steps) for step in steps),
            f"Out[blockIdx.x * {THREADS} + T] = Sum;\n}}\n",
        ]
    )


def kernel_of(seed: int) -> verdicts.Kernel:
    return verdicts.Kernel(
        kernel_source(seed), f"<<<{BLOCKS}, {THREADS}>>>(Global, Out)"
    )


if __name__ == "__main__":
    verdicts.main(kernel_of, has_race, PRELUDE)

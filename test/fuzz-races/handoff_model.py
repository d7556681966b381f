"""Judges a kernel with fences, flags, locks and barriers by vector clocks."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import random
from collections import defaultdict
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import combinations
from typing import NamedTuple

BLOCKS, THREADS, WARP = 3, 64, 32
# The key of what a fence has made visible to all blocks.
DEVICE = -1
SCHEDULES = 24


class Thread(NamedTuple):
    block: int
    warp: int
    lane: int


# The threads that do more than wait at barriers.
ACTORS = [Thread(b, w, lane) for b in range(BLOCKS) for w in (0, 1) for lane in (0, 1)]


@dataclass(frozen=True)
class Step:
    # read, write, fence, set, await, lock, unlock, arrive or barrier.
    operation: str
    threads: tuple[Thread, ...]
    # The flag, lock or barrier. An await needs all steps that set or arrive at it.
    channel: int = 0
    # Of a fence: block, cluster or device. Each block is its own cluster.
    scope: str = ""
    # Which of the operation's spellings the source has.
    form: str = ""


class Verdict(Enum):
    CLEAN = 0
    # The only race is a write after a read, with a flag between them but no fence.
    # docs/races.md says that cudasan accepts that.
    TOLERATED = 1
    RACY = 2


Clock = dict[Thread, int]


def join(into: Clock, other: Clock) -> None:
    for thread, time in other.items():
        into[thread] = max(into.get(thread, 0), time)


@dataclass
class News:
    """What a thread passes on whenever another waits for it."""

    # The accesses that have run before.
    ran: Clock = field(default_factory=dict)
    # Those that fences have made visible, to a block or to DEVICE.
    fenced: defaultdict[int, Clock] = field(default_factory=lambda: defaultdict(dict))

    def hear(self, other: "News") -> None:
        join(self.ran, other.ran)
        for audience, clock in list(other.fenced.items()):
            join(self.fenced[audience], clock)


@dataclass
class Access:
    thread: Thread
    writes: bool
    sees: Clock
    ran: Clock


class Execution:
    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        self.left = list(steps)
        self.sees: dict[Thread, Clock] = {thread: {} for thread in ACTORS}
        self.news = {thread: News() for thread in ACTORS}
        self.channels: defaultdict[int, News] = defaultdict(News)
        self.held: set[int] = set()
        self.accesses: list[Access] = []

    def ready(self) -> list[int]:
        """The places in self.left of the steps that can run now."""
        unset = {s.channel for s in self.left if s.operation in ("set", "arrive")}
        busy: set[Thread] = set()
        found = []
        for place, step in enumerate(self.left):
            blocked = {"await": unset, "lock": self.held}.get(step.operation, set())
            if busy.isdisjoint(step.threads) and step.channel not in blocked:
                found.append(place)
            busy.update(step.threads)
        return found

    def run(self, step: Step) -> None:
        if step.operation == "barrier":
            for one in step.threads:
                for other in step.threads:
                    join(self.sees[one], self.sees[other])
                    self.news[one].hear(self.news[other])
            return
        if (step.operation, step.form) == ("await", "named"):
            self.run(replace(step, operation="arrive"))
        for thread in step.threads:
            self.run_in(thread, step)
        if step.operation in ("lock", "unlock"):
            self.held ^= {step.channel}

    def run_in(self, thread: Thread, step: Step) -> None:
        sees, news, channel = (
            self.sees[thread],
            self.news[thread],
            self.channels[step.channel],
        )
        if step.operation in ("read", "write"):
            sees[thread] = news.ran[thread] = sees.get(thread, 0) + 1
            self.accesses.append(
                Access(thread, step.operation == "write", dict(sees), dict(news.ran))
            )
        if step.operation == "fence":
            join(news.fenced[DEVICE if step.scope == "device" else thread.block], sees)
        if step.operation in ("await", "lock"):
            news.hear(channel)
            join(sees, news.fenced[DEVICE])
            join(sees, news.fenced[thread.block])
        if step.operation in ("set", "arrive", "lock", "unlock"):
            channel.hear(news)
        if step.operation == "arrive":
            join(channel.fenced[thread.block], sees)

    def judge(self, earlier: Access, later: Access) -> Verdict:
        time = earlier.sees[earlier.thread]
        if (
            not (earlier.writes or later.writes)
            or later.sees.get(earlier.thread, 0) >= time
        ):
            return Verdict.CLEAN
        is_write_first = earlier.writes and later.ran.get(earlier.thread, 0) >= time
        if is_write_first or (earlier.writes and later.writes):
            return Verdict.RACY
        reader, writer = (later, earlier) if earlier.writes else (earlier, later)

        def does(block: int, *operations: str) -> bool:
            return any(
                s.operation in operations and s.threads[0].block == block
                for s in self.steps
            )

        has_flag = does(reader.thread.block, "set", "lock")
        is_awaited = does(writer.thread.block, "await", "lock")
        return Verdict.TOLERATED if has_flag and is_awaited else Verdict.RACY


def verdict_of_schedule(steps: list[Step], choices: random.Random) -> Verdict:
    execution = Execution(steps)
    # A thread keeps its priority, so that some run far ahead of others.
    priority = {thread: choices.random() for thread in ACTORS}
    while execution.left:
        place = max(
            execution.ready(), key=lambda p: priority[execution.left[p].threads[0]]
        )
        execution.run(execution.left.pop(place))
    pairs = combinations(execution.accesses, 2)
    return max(
        (execution.judge(*pair) for pair in pairs), key=lambda verdict: verdict.value
    )


def verdict_of(steps: list[Step]) -> Verdict | None:
    """None if it depends on which thread takes a lock first."""
    choices = random.Random(0)
    has_locks = any(step.operation == "lock" for step in steps)
    found = {
        verdict_of_schedule(steps, choices)
        for _ in range(SCHEDULES if has_locks else 1)
    }
    return found.pop() if len(found) == 1 else None

"""One loop over each thread's row of an array: its code and its model."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from dataclasses import dataclass, field
from random import Random

from .accesses import Access, draw_access
from .elements import ELEMENTS
from .loops import LOOPS, Loop
from .objects import Array, Launch, Space, draw_array
from .routes import ROUTES, Route
from .source import PLANTED, Lines, Source, expand


@dataclass
class Step:
    # With two arrays, odd threads take the second.
    arrays: list[Array]
    loop: Loop
    access: Access
    # None for a step that subscripts the array itself, and has no pointer.
    routes: list[Route] | None
    # Whether P is the array's start, with the row's offset in Lo and Hi.
    from_start: bool
    lower: int
    upper: int
    # Whether odd threads stop one short.
    is_ragged: bool
    has_constant_bounds: bool
    # What a fault adds once P, Lo and Hi are set. BUG stands for its switch.
    sabotage: Lines = field(default_factory=list)

    def array_of(self, thread: int) -> Array:
        return self.arrays[thread % len(self.arrays)]

    def columns(
        self, thread: int, lower_slip: int = 0, upper_slip: int = 0
    ) -> list[int]:
        """Those that the thread visits, in order."""
        lower = self.lower + lower_slip
        upper = self.upper + upper_slip - thread % 2 * self.is_ragged
        return [lower + i for i in self.loop.order(upper - lower)]

    def run_model(self, thread: int, total: int) -> int:
        array = self.array_of(thread)
        words = array.words(thread)
        for column in self.columns(thread):
            assert 0 <= column < array.columns
            at = array.row_start(thread) + column
            words[at], total = self.access.effect(array.element, words[at], total)
        return total

    def start(self) -> Lines:
        first = self.arrays[0]
        lower = str(self.lower) + " + zero()" * (not self.has_constant_bounds)
        upper = str(self.upper) + " - Tid % 2" * self.is_ragged
        lines = [f"Index Lo = {lower}, Hi = {upper};"]
        if self.from_start:
            code = "$T *P = ($T *)$A;\nLo += $start, Hi += $start;"
            lines += first.spell(code).splitlines()
        elif self.routes is not None:
            rows = [array.spell(array.layout.row_pointer) for array in self.arrays]
            chosen = f"Tid % 2 ? {rows[1]} : {rows[0]}" if rows[1:] else rows[0]
            lines.append(f"{first.element.type} *P = {chosen};")
        return lines

    def code(self, source: Source, is_planted: bool) -> Lines:
        array = self.arrays[0]
        element = self.loop.element or f"P[{self.loop.index}]"
        if self.routes is None:
            element = array.spell(array.layout.subscript, I=self.loop.index)
        access = f"{{ {array.spell(self.access.code, e=element)} }}"
        body = expand(self.loop.code, body=[access + f" {PLANTED}" * is_planted])
        body = expand("{\n  $body\n}", body=body)
        for route in reversed(self.routes or []):
            body = route.around(body, source, T=array.element.type, K=array.columns)
        return expand("{\n  $body\n}", body=self.start() + self.sabotage + body)


def draw_step(
    random: Random, launch: Launch, known: list[Array], reusable: list[Array]
) -> Step:
    spaces = set(Space)
    # All of a kernel's dynamic shared arrays would be the same memory.
    if any(array.space is Space.DYNAMIC_SHARED for array in known):
        spaces.remove(Space.DYNAMIC_SHARED)
    if reusable and random.random() < 0.4:
        array = random.choice(reusable)
    else:
        element, columns = random.choice(ELEMENTS), random.randint(2, 8)
        array = draw_array(random, launch, element, columns, spaces)
    arrays = [array]
    has_pointer = random.random() < 0.7
    if has_pointer and random.random() < 0.25:
        spaces.discard(Space.DYNAMIC_SHARED)
        arrays.append(draw_array(random, launch, array.element, array.columns, spaces))
    lower = random.choice([0, 0, random.randrange(array.columns)])
    upper = random.choice(
        [array.columns] * 2 + [random.randint(lower + 1, array.columns)]
    )
    return Step(
        arrays,
        random.choice([loop for loop in LOOPS if has_pointer or not loop.element]),
        draw_access(random, arrays),
        random.sample(ROUTES, random.randint(0, 3)) if has_pointer else None,
        from_start=has_pointer and len(arrays) == 1 and random.random() < 0.3,
        lower=lower,
        upper=upper,
        is_ragged=upper - lower > 1 and random.random() < 0.2,
        has_constant_bounds=random.random() < 0.5,
    )

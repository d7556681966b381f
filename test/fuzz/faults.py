"""The bugs that can be planted in a step, wherever docs/limits.md promises a report."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random

from .objects import ALLOCATED, Array, Passing, Space
from .routes import Kind
from .source import Source
from .steps import Step


@dataclass
class Sabotage:
    """Code for a thread that is $hit, in which $N0 and $N1 name neighbours."""

    code: str
    definition: str = ""
    neighbours: list[Array] = field(default_factory=list)
    frees: bool = False
    # Whether other threads' faults would be of another kind, or hide this one.
    needs_one_thread: bool = False

    def apply(self, step: Step, source: Source, hit: str) -> None:
        array = step.arrays[0]
        values = {f"N{i}": each.spell("$A") for i, each in enumerate(self.neighbours)}
        source.definitions += array.spell(self.definition).splitlines()
        step.sabotage = array.spell(self.code, hit=hit, **values).splitlines()


@dataclass(frozen=True)
class Fault:
    name: str
    kind: str
    # Gives None where the step cannot have this fault in that thread.
    plant: Callable[[Random, Step, int], Sabotage | None]
    # What the report has to hold, besides its kind and line.
    pattern: str = ""


def route_kinds(step: Step) -> set[Kind]:
    return {route.kind for route in step.routes or []}


def is_looked_up_variable(step: Step) -> bool:
    return step.arrays[0].space not in ALLOCATED and bool(
        route_kinds(step) & {Kind.OPAQUE, Kind.INTEGER}
    )


def may_adjoin_another(step: Step) -> bool:
    """Its start may then be another variable's end, which is used backwards."""
    return is_looked_up_variable(step) and step.arrays[0].space is not Space.LOCAL


def may_excuse(other: Step, faulty: Step) -> bool:
    """A pointer into the faulty step's variable could be the other's, biased."""
    return is_looked_up_variable(faulty) and bool(
        route_kinds(other) & {Kind.BIAS, Kind.INTEGER}
    )


def is_held_to_array(step: Step) -> bool:
    """Of an object's pointers that are looked up, only its start is."""
    array, kinds = step.arrays[0], route_kinds(step)
    if array.space not in ALLOCATED and not is_looked_up_variable(step):
        return True
    if array.passing is Passing.BIASED or Kind.INTEGER in kinds:
        return False
    return Kind.OPAQUE not in kinds or (step.from_start and Kind.BIAS not in kinds)


def slip_to(random: Random, step: Step, thread: int, column: int) -> Sabotage | None:
    """Widens or shifts the loop's range just enough to reach the column."""
    sign, moves_both = (-1 if column < 0 else 1), random.random() < 0.5
    for distance in range(sign, 12 * sign, sign):
        lower = distance * (sign < 0 or moves_both)
        upper = distance * (sign > 0 or moves_both)
        furthest = max(sign * each for each in step.columns(thread, lower, upper))
        if furthest == sign * column:
            return Sabotage(f"Lo += $hit * {lower}, Hi += $hit * {upper};")
        if furthest > sign * column:
            break
    return None


def past_end(random: Random, step: Step, thread: int) -> Sabotage | None:
    array = step.arrays[0]
    # An allocation's padding shows this one whatever the pointer.
    if array.space not in ALLOCATED and not is_held_to_array(step):
        return None
    if thread % array.rows != array.rows - 1:
        return None
    return slip_to(random, step, thread, array.length - array.row_start(thread))


def before_start(random: Random, step: Step, thread: int) -> Sabotage | None:
    array = step.arrays[0]
    if not is_held_to_array(step) or may_adjoin_another(step) or thread % array.rows:
        return None
    return slip_to(random, step, thread, -1 - array.row_start(thread))


def into_neighbour(random: Random, step: Step, thread: int) -> Sabotage | None:
    array = step.arrays[0]
    if not is_held_to_array(step):
        return None
    space = Space.SHARED if array.space is Space.DYNAMIC_SHARED else array.space
    far, count = "distance<$T>($A, $N0)", 1
    if may_adjoin_another(step):
        # At most one of two neighbours ends where the array starts.
        far = f"({far} == -{array.length} ? distance<$T>($A, $N1) : {far})"
        count = 2
    return Sabotage(
        f"const Index Far = $hit ? {far} : 0;\nLo += Far, Hi += Far;",
        neighbours=[replace(array, space=space) for _ in range(count)],
    )


def inner_subscript(random: Random, step: Step, thread: int) -> Sabotage | None:
    """The address stays inside the array."""
    array = step.arrays[0]
    column = random.choice([-1, array.columns])
    if step.routes is not None or not array.layout.checks_columns:
        return None
    if (
        not step.access.is_direct
        or not 0 <= array.row_start(thread) + column < array.length
    ):
        return None
    sabotage = slip_to(random, step, thread, column)
    return sabotage and replace(sabotage, needs_one_thread=True)


def misaligned(random: Random, step: Step, thread: int) -> Sabotage | None:
    array = step.arrays[0]
    if step.routes is None or step.upper == array.columns:
        return None
    if array.element.alignment == 1 or not step.access.needs_alignment:
        return None
    shift = random.randrange(1, array.element.alignment)
    return Sabotage(f"P = ($T *)((char *)P + $hit * {shift});")


def null(random: Random, step: Step, thread: int) -> Sabotage | None:
    if step.routes is None or not step.access.takes_null:
        return None
    return Sabotage("if ($hit) P = nullptr;")


def after_free(random: Random, step: Step, thread: int) -> Sabotage | None:
    array = step.arrays[0]
    if array.space is not Space.HEAP:
        return Sabotage("", frees=True) if array.space in ALLOCATED else None
    # The second allocation would get the same address.
    return Sabotage(
        "if (BUG) free($A), Decoy[0] = malloc($length * sizeof($T));", frees=True
    )


def can_point_to_local(step: Step) -> bool:
    if step.routes is None or step.from_start:
        return False
    # Nothing ties a pointer that was stored while outside its array to that array.
    is_lost = is_looked_up_variable(step) and Kind.BIAS in route_kinds(step)
    return step.arrays[0].space is Space.LOCAL and not is_lost


INNER = "  $T Inner[$K];\n  fill(Inner, $K, 0);\n"


def after_scope(random: Random, step: Step, thread: int) -> Sabotage | None:
    if not can_point_to_local(step):
        return None
    return Sabotage(f"{{\n{INNER}  if ($hit) P = Inner;\n}}")


def after_return(random: Random, step: Step, thread: int) -> Sabotage | None:
    if not can_point_to_local(step):
        return None
    inlining = random.choice(["__noinline__", "__forceinline__"])
    start = f"__device__ {inlining} %s leak($T *%sP, bool Leaks) {{\n{INNER}"
    if random.random() < 0.5:
        definition = start % ("$T *", "") + "  return Leaks ? Inner : P;\n}"
        return Sabotage("P = leak(P, $hit);", definition)
    definition = start % ("void", "&") + "  if (Leaks) P = Inner;\n}"
    return Sabotage("leak(P, $hit);", definition)


FAULTS = [
    Fault("past the end", "out-of-bounds", past_end),
    Fault("before the start", "out-of-bounds", before_start),
    Fault("into a neighbour", "out-of-bounds", into_neighbour),
    Fault(
        "inner subscript",
        "out-of-bounds",
        inner_subscript,
        r"subscript \d of .* outside",
    ),
    Fault("misaligned", "misaligned", misaligned),
    Fault("null", "wild-pointer", null),
    Fault("after free", "use-after-free", after_free),
    Fault("after scope", "use-after-scope", after_scope),
    Fault("after return", "use-after-scope", after_return),
]

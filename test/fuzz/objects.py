"""Arrays: their memory, their shape, and which thread has which row."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import enum
from dataclasses import dataclass, field
from random import Random

from .elements import Element
from .source import expand


@dataclass(frozen=True)
class Launch:
    blocks: int
    block_size: int

    @property
    def threads(self) -> range:
        return range(self.blocks * self.block_size)


class Space(enum.Enum):
    DEVICE = "Device"
    MANAGED = "Managed"
    PINNED = "Pinned"
    STREAM_ORDERED = "StreamOrdered"
    HEAP = "Heap"
    VARIABLE = "Variable"
    CONSTANT = "Constant"
    SHARED = "Shared"
    DYNAMIC_SHARED = "DynamicShared"
    LOCAL = "Local"
    PARAMETER = "Parameter"


HOST_ALLOCATED = {Space.DEVICE, Space.MANAGED, Space.PINNED, Space.STREAM_ORDERED}
ALLOCATED = HOST_ALLOCATED | {Space.HEAP}
GLOBAL = ALLOCATED | {Space.VARIABLE}
PER_BLOCK = {Space.SHARED, Space.DYNAMIC_SHARED}
PER_THREAD = {Space.LOCAL, Space.PARAMETER, Space.HEAP}
WEIGHTS = dict.fromkeys(Space, 3) | {
    Space.DEVICE: 8,
    Space.MANAGED: 1,
    Space.PINNED: 1,
    Space.SHARED: 5,
    Space.LOCAL: 5,
}


@dataclass(frozen=True)
class Layout:
    """How rows of $K elements of type $T are declared and subscripted."""

    unit: str
    subscript: str
    row_pointer: str = "($T *)$A + $start"
    # Elements before the first row, and in all from one row's end to the next.
    head: int = 0
    gap: int = 0
    checks_columns: bool = True


FLEXIBLE = Layout(
    "struct { $T Head, Tail[1]; }",
    "$A->Tail[$row * $K + $I]",
    "$A->Tail + $row * $K",
    head=1,
    checks_columns=False,
)
CUBE = Layout("$T[$K / 2][2]", "$A[$row][($I) / 2][($I) % 2]")
LAYOUTS = [
    Layout("$T", "$A[$row * $K + $I]", "&$A[$start]", checks_columns=False),
    Layout("$T", "$A[$row * $K + $I]", checks_columns=False),
    Layout("$T", 'cudasan::view<$T, 2>($A, {$rows, {3, $K + 2}}, "v")($row, $I + 3)'),
    Layout("$T[$K]", "$A[$row][$I]", "$A[$row]"),
    Layout("$T[$K]", "$A[$row][$I]"),
    Layout(
        "struct { $T Before[2], Row[$K], After; }",
        "$A[$row].Row[$I]",
        "$A[$row].Row",
        head=2,
        gap=3,
    ),
    CUBE,
    FLEXIBLE,
]


class Passing(enum.Enum):
    """How a kernel gets the host's allocation."""

    PLAIN = enum.auto()
    BIASED = enum.auto()
    IN_STRUCT = enum.auto()
    IN_TABLE = enum.auto()


@dataclass(eq=False)
class Array:
    """No race is possible: a row that can be written has one thread."""

    launch: Launch
    space: Space
    element: Element
    layout: Layout
    rows: int
    columns: int
    read_only: bool
    passing: Passing
    first_word: int
    # Without this, nothing reads what a thread stored in its own or shared memory.
    is_digested: bool
    is_freed_early: bool = False
    name: str = ""
    copies: dict[int, list[int]] = field(default_factory=dict, init=False)

    @property
    def pitch(self) -> int:
        return self.columns + self.layout.gap

    @property
    def length(self) -> int:
        return self.rows * self.pitch + (self.layout is FLEXIBLE)

    def row_start(self, thread: int) -> int:
        return self.layout.head + thread % self.rows * self.pitch

    def words(self, thread: int) -> list[int]:
        """The model of the copy that a thread sees."""
        owner = thread if self.space in PER_THREAD else 0
        if self.space in PER_BLOCK:
            owner = thread // self.launch.block_size
        if owner not in self.copies:
            self.copies[owner] = [self.first_word + 7 * i for i in range(self.length)]
        return self.copies[owner]

    def spell(self, code: str, **more: object) -> str:
        row = "Tid" if self.rows == len(self.launch.threads) else f"(Tid % {self.rows})"
        values = {
            "A": self.name + (".Units" if self.space is Space.PARAMETER else ""),
            "T": self.element.type,
            "K": self.columns,
            "rows": self.rows,
            "length": self.length,
            "row": row,
            "start": f"{self.layout.head} + {row} * {self.pitch}",
        }
        return "\n".join(expand(code, **values, **more))


def draw_array(
    random: Random, launch: Launch, element: Element, columns: int, spaces: set[Space]
) -> Array:
    space = random.choices(list(Space), [WEIGHTS[s] * (s in spaces) for s in Space])[0]
    layouts = [
        layout
        for layout in LAYOUTS
        if (layout is not CUBE or columns % 2 == 0)
        and (layout is not FLEXIBLE or space in ALLOCATED)
    ]
    read_only = space is Space.CONSTANT or random.random() < 0.2
    rows = launch.block_size if space in PER_BLOCK else len(launch.threads)
    if read_only or space in PER_THREAD:
        rows = min(rows, random.randint(1, 3))
    return Array(
        launch,
        space,
        element,
        random.choice(layouts),
        rows,
        columns,
        read_only,
        random.choice(list(Passing)) if space in HOST_ALLOCATED else Passing.PLAIN,
        first_word=random.randrange(1000),
        is_digested=space in HOST_ALLOCATED or random.random() < 0.7,
    )

"""Element types, and the arithmetic of Support.h as the model does it."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from collections.abc import Callable, Iterable
from dataclasses import dataclass

WORD = 0xFFFFFFFF


def mix(total: int, value: int) -> int:
    return (total * 31 + value) & WORD


@dataclass(frozen=True)
class Element:
    """The model holds an element as the word that `make` was given."""

    type: str
    size: int
    alignment: int
    fold: Callable[[int], int]
    # The type in a PTX load, the constraint of its registers, and their values.
    ptx: tuple[str, str, list[str]] | None = None

    def digest(self, total: int, words: Iterable[int]) -> int:
        for word in words:
            total = mix(total, self.fold(word))
        return total


UNSIGNED = Element("unsigned", 4, 4, lambda w: w, ("u32", "r", ["V"]))
WIDE = Element("Wide", 8, 8, lambda w: 3 * w + 2, ("u64", "l", ["V"]))
ELEMENTS = [
    Element("uint8_t", 1, 1, lambda w: w & 0xFF),
    Element("uint16_t", 2, 2, lambda w: w & 0xFFFF, ("u16", "h", ["V"])),
    UNSIGNED,
    UNSIGNED,
    WIDE,
    Element("float", 4, 4, lambda w: w & 0xFFFF, ("f32", "f", ["V"])),
    Element("uint2", 8, 8, lambda w: 3 * w + 2, ("v2.u32", "r", ["V.x", "V.y"])),
    Element("uint3", 12, 4, lambda w: 6 * w + 8),
    Element(
        "uint4",
        16,
        16,
        lambda w: 10 * w + 20,
        ("v4.u32", "r", ["V.x", "V.y", "V.z", "V.w"]),
    ),
]

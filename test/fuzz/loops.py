"""Ways to visit indices from Lo up to Hi, each with its model."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Loop:
    """$body is run for each of order(Hi - Lo), counted from Lo."""

    code: str
    order: Callable[[int], Iterable[int]] = range
    index: str = "I"
    # In place of the index, for a loop that moves a pointer along P.
    element: str = ""


def backwards(count: int) -> Iterable[int]:
    return reversed(range(count))


UP = "for (Index I = Lo; I < Hi; ++I)\n  $body"
LOOPS = [
    Loop(UP),
    Loop(f"#pragma unroll 4\n{UP}"),
    Loop(f"#pragma nounroll\n{UP}"),
    Loop("for (Index I = Hi - 1; I >= Lo; --I)\n  $body", backwards),
    Loop("for (Index I = Lo; I < Hi; I += 2)\n  $body", lambda n: range(0, n, 2)),
    Loop(
        "for (Index I = Hi; I > Lo; I -= 3)\n  $body",
        lambda n: range(n - 1, -1, -3),
        "I - 1",
    ),
    Loop("for (Index I = 0; I < Hi - Lo; ++I)\n  $body", backwards, "Hi - 1 - I"),
    Loop(
        "for (uint8_t I = 250; I != uint8_t(250 + Hi - Lo); ++I)\n  $body",
        index="Lo + uint8_t(I - 250)",
    ),
    Loop("$body", lambda n: [0], "Lo"),
    Loop("$body", lambda n: [n - 1], "Hi - 1"),
    Loop(UP, lambda n: [0] * n, "Lo"),
    Loop(
        UP,
        lambda n: [(5 * i + 1) % n for i in range(n)],
        "Lo + (5 * (I - Lo) + 1) % (Hi - Lo)",
    ),
    Loop("Index I = Lo;\ndo\n  $body\nwhile (++I < Hi);"),
    Loop("__label__ again;\nIndex I = Lo;\nagain:\n$body\nif (++I < Hi) goto again;"),
    # The next four would leave the array, but for a condition.
    Loop(
        "for (Index I = Lo; I < Hi + 100; ++I) {\n"
        "  if (I + zero() == Hi) break;\n"
        "  $body\n"
        "}"
    ),
    Loop(
        "for (Index I = Lo - 9; I < Hi + 9; ++I)\n  if (I >= Lo && I < Hi)\n    $body"
    ),
    Loop(
        "for (Index I = Lo - 1; I <= Hi; ++I) {\n"
        "  if (I == Lo - 1 || I == Hi) continue;\n"
        "  $body\n"
        "}"
    ),
    Loop(
        "for (Index J = 0; J < 3; ++J)\n"
        "  for (Index I = 0; I < (J == 1) * (Hi - Lo); ++I)\n"
        "    $body",
        index="Lo + I + 1000 * (J - 1)",
    ),
    Loop(
        "for (Index J = Lo; J < Hi; J += 4)\n"
        "  for (Index I = 0; I < 4; ++I)\n"
        "    if (J + I < Hi)\n"
        "      $body",
        index="J + I",
    ),
    Loop(
        "for (Index J = Lo; J < Hi; ++J)\n  for (Index I = Lo; I <= J; ++I)\n    $body",
        lambda n: [i for j in range(n) for i in range(j + 1)],
    ),
    Loop(
        "for (Index I = Lo; I + 1 < Hi; ++I)\n"
        "#pragma unroll\n"
        "  for (int J = 0; J < 2; ++J)\n"
        "    $body",
        lambda n: [i + j for i in range(n - 1) for j in range(2)],
        "I + J",
    ),
    Loop(
        "for (Index I = 1; I <= Hi - Lo; I *= 2)\n  $body",
        lambda n: [2**i - 1 for i in range(n.bit_length())],
        "Lo + I - 1",
    ),
    Loop("for (auto *Q = P + Lo; Q != P + Hi; ++Q)\n  $body", element="(*Q)"),
    Loop(
        "for (auto *Q = P + Hi; Q > P + Lo; --Q)\n  $body", backwards, element="Q[-1]"
    ),
    Loop(
        "auto *Q = P + Lo;\nfor (size_t I = 0; I < size_t(Hi - Lo); ++I)\n  $body",
        element="Q[I]",
    ),
    Loop(
        "auto *Q = P + Lo;\nfor (unsigned I = Hi - Lo; I--; ++Q)\n  $body",
        element="(*Q)",
    ),
]

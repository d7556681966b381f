"""Ways to touch one element, each with its model."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from .elements import UNSIGNED, WIDE, WORD, Element, mix
from .objects import GLOBAL, PER_BLOCK, Array, Space

# From the element's type and word and the thread's Sum, to the new word and Sum.
Effect = Callable[[Element, int, int], tuple[int, int]]


def nothing(_: Element, word: int, total: int) -> tuple[int, int]:
    return word, total


def read(element: Element, word: int, total: int) -> tuple[int, int]:
    return word, mix(total, element.fold(word))


def write(_: Element, word: int, total: int) -> tuple[int, int]:
    return total, (total + 1) & WORD


def exchange(element: Element, word: int, total: int) -> tuple[int, int]:
    return total, mix(total, element.fold(word))


def add(_: Element, word: int, total: int) -> tuple[int, int]:
    return (word + total) & WORD, total


def fetch_add(_: Element, word: int, total: int) -> tuple[int, int]:
    return (word + total) & WORD, mix(total, word)


@dataclass(frozen=True)
class Access:
    """One line of code for the element $e, whose type is $T."""

    code: str
    effect: Effect
    needs_alignment: bool = True
    takes_null: bool = True
    # Whether the address of $e is used as it is.
    is_direct: bool = True


USE = "Sum = mix(Sum, fold(V));"


def plain(element: Element) -> list[Access]:
    accesses = [
        Access("Sum = mix(Sum, fold($e));", read),
        Access("$e = make<$T>(Sum++);", write),
    ] * 3 + [
        Access("$T V = $e;", nothing),
        Access(f"$T V = $e; $e = make<$T>(Sum); {USE}", exchange),
        Access(f"$T V; memcpy(&V, &$e, sizeof V); {USE}", read, needs_alignment=False),
    ]
    if element is UNSIGNED:
        accesses += [
            Access("$e += Sum;", add),
            Access("Sum = mix(Sum, *(volatile $T *)&$e);", read),
        ]
    return accesses


def atomic(element: Element) -> list[Access]:
    swap = Access(f"$T V = atomicExch(&$e, make<$T>(Sum)); {USE}", exchange)
    if element is not UNSIGNED:
        return [swap] if element is WIDE else []
    return [
        swap,
        Access("atomicAdd(&$e, Sum);", add),
        Access("Sum = mix(Sum, atomicAdd(&$e, Sum));", fetch_add),
        Access("Sum = mix(Sum, atomicCAS(&$e, Sum, Sum));", read),
    ]


def inline_ptx(
    element: Element, space: str, offset: int, atomics: bool
) -> list[Access]:
    """In the state space given, with the offset written in the instruction."""
    if not element.ptx:
        return []
    kind, constraint, values = element.ptx
    pointer = f"(char *)&$e - {offset}" if offset else "&$e"
    address = f'"l"({pointer})'
    if space == ".shared":
        address = f'"r"(unsigned(__cvta_generic_to_shared({pointer})))'
    count = len(values)
    registers = ", ".join(f"%{i}" for i in range(count))
    registers = f"{{{registers}}}" if count > 1 else registers
    place = f"[%{count}+{offset}]"
    inputs = ", ".join([*(f'"{constraint}"({v})' for v in values), address])
    outputs = ", ".join(f'"={constraint}"({v})' for v in values)

    def statement(text: str, outputs: str, inputs: str) -> str:
        return f'asm volatile("{text}" : {outputs} : {inputs} : "memory");'

    store = f"st{space}.{kind} {place}, {registers};"
    guarded = (
        f"{{ .reg .pred p; setp.eq.s32 p, %{count + 1}, 0; @p {store} "
        f"@!p st{space}.{kind} [%{count}+65536], {registers}; }}"
    )
    load = statement(f"ld{space}.{kind} {registers}, {place};", outputs, address)
    made = "$T V = make<$T>(Sum++); "
    forms: list[tuple[str, Effect]] = [
        (f"$T V; {load} {USE}", read),
        (made + statement(store, "", inputs), write),
        (made + statement(guarded, "", inputs + ', "r"(zero())'), write),
    ]
    if atomics and element is UNSIGNED:
        fetch = statement(f"atom{space}.add.u32 %0, {place}, %0;", '"+r"(V)', address)
        reduce = statement(f"red{space}.add.u32 {place}, %0;", "", inputs)
        forms += [
            (f"$T V = Sum; {fetch} {USE}", fetch_add),
            (f"$T V = Sum; {reduce}", add),
        ]
    return [
        Access(code, effect, takes_null=space != ".shared", is_direct=not offset)
        for code, effect in forms
    ]


def draw_access(random: Random, arrays: list[Array]) -> Access:
    """One that suits whichever of the arrays a thread has chosen."""
    element, spaces = arrays[0].element, {array.space for array in arrays}
    # A GPU's atomics on host memory depend on the bus.
    atomics = spaces <= (GLOBAL | PER_BLOCK) - {Space.PINNED}
    named = [".global"] * (spaces <= GLOBAL) + [".shared"] * (spaces <= PER_BLOCK)
    offset = random.choice([0, 0, 16])
    accesses = plain(element)
    accesses += inline_ptx(element, random.choice(["", *named]), offset, atomics)
    if any(array.read_only for array in arrays):
        accesses = [a for a in accesses if a.effect in (read, nothing)]
    elif atomics:
        accesses += atomic(element) * 2
    if (
        element is UNSIGNED
        and spaces <= GLOBAL - {Space.HEAP}
        and all(a.read_only for a in arrays)
    ):
        accesses += [Access("Sum = mix(Sum, __ldg(&$e));", read)] * 3
    return random.choice(accesses)

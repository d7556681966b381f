"""The code that makes, fills, digests and frees an array in each memory."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from dataclasses import dataclass

from .objects import HOST_ALLOCATED, Array, Passing, Space
from .source import Source


@dataclass(frozen=True)
class Declaration:
    """Parts of a Source, for an array $N of $units times $U."""

    definitions: str = ""
    parameters: str = ""
    arguments: str = ""
    kernel_start: str = ""
    kernel_end: str = ""
    before_launch: str = ""
    after_launch: str = ""


FILL = "fill(($T *)$A, $length, $first);"
FILL_TOGETHER = "fillTogether(($T *)$A, $length, $first);"
FILL_SYMBOL = "check(cudaMemcpyToSymbol($A, filled<$T>($length, $first), $bytes));"
DECLARATIONS = {
    Space.HEAP: Declaration(
        kernel_start=f"$U *$A = ($U *)malloc($bytes);\n{FILL}",
        kernel_end="if (!$freed) free($A);",
    ),
    Space.VARIABLE: Declaration("__device__ $U $A[$units];", before_launch=FILL_SYMBOL),
    Space.CONSTANT: Declaration(
        "__constant__ $U $A[$units];", before_launch=FILL_SYMBOL
    ),
    Space.SHARED: Declaration(
        kernel_start=f"__shared__ $U $A[$units];\n{FILL_TOGETHER}"
    ),
    Space.DYNAMIC_SHARED: Declaration(
        kernel_start=f"extern __shared__ $U $A[];\n{FILL_TOGETHER}"
    ),
    Space.LOCAL: Declaration(kernel_start=f"$U $A[$units];\n{FILL}"),
    Space.PARAMETER: Declaration(
        "struct ${N}Whole { $U Units[$units]; };",
        parameters="${N}Whole $N",
        arguments="$N",
        before_launch=f"${{N}}Whole $N;\n{FILL}",
    ),
}

ALLOCATION = Declaration(
    before_launch="$U *$A = ($U *)upload($memory, filled<$T>($length, $first), $bytes);"
    "\nif ($freed) replace($memory, $A, $bytes);",
    after_launch="release($memory, $A);",
)
PASSINGS = {
    Passing.PLAIN: Declaration(parameters="$U *$A", arguments="$A"),
    Passing.BIASED: Declaration(
        parameters="$T *${N}From1",
        arguments="($T *)$A - 1",
        kernel_start="$U *$A = ($U *)(${N}From1 + 1);",
    ),
    Passing.IN_STRUCT: Declaration(
        parameters="Holder<$U> ${N}Holder",
        arguments="Holder<$U>{0, $A}",
        kernel_start="$U *$A = ${N}Holder.Pointer;",
    ),
    Passing.IN_TABLE: Declaration(
        parameters="$U **${N}Table",
        arguments="($U **)upload(Memory::Device, &$A, sizeof $A)",
        kernel_start="$U *$A = *${N}Table;",
    ),
}

DIGEST = "Sum = digest(Sum, ($T *)$A, $length);"
DIGEST_COPY = "Sum = digest(Sum, ($T *)download(%s, $bytes), $length);"
DIGESTS = {
    **dict.fromkeys(HOST_ALLOCATED, Declaration(after_launch=DIGEST_COPY % "$A")),
    Space.VARIABLE: Declaration(after_launch=DIGEST_COPY % "symbolAddress(&$A)"),
}


def is_digested_by_host(array: Array) -> bool:
    return array.space in DIGESTS


def declare(array: Array, source: Source) -> None:
    array.name = source.fresh(array.space.value)
    unit, size = f"{array.name}Unit", array.length * array.element.size
    parts = [Declaration(f"using $U = {array.layout.unit};")]
    if array.is_digested:
        # Freed memory is out of reach even where a fault does not stop the kernel.
        guard = "if (!Bug) " if array.is_freed_early else ""
        parts.append(DIGESTS.get(array.space, Declaration(kernel_end=guard + DIGEST)))
    if array.space in HOST_ALLOCATED:
        parts += [ALLOCATION, PASSINGS[array.passing]]
    else:
        parts.append(DECLARATIONS[array.space])
    if array.space is Space.DYNAMIC_SHARED:
        source.dynamic_shared_bytes = size

    values = {
        "N": array.name,
        "U": unit,
        "units": array.length if array.layout.unit == "$T" else array.rows,
        "bytes": size,
        "first": array.first_word,
        "memory": f"Memory::{array.space.value}",
        "freed": "Bug" if array.is_freed_early else "false",
    }
    for part in parts:
        for section, code in vars(part).items():
            getattr(source, section).extend(array.spell(code, **values).splitlines())

"""What happens to the pointer P, and to Lo and Hi, on their way to a loop."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import enum
from dataclasses import dataclass

from .source import Lines, Source, expand


class Kind(enum.Enum):
    """The distinctions that docs/limits.md makes."""

    DIRECT = enum.auto()
    # May move P out of its array.
    BIAS = enum.auto()
    # Through memory or an indirect call.
    OPAQUE = enum.auto()
    INTEGER = enum.auto()


@dataclass(frozen=True)
class Route:
    """Either part may hold the $body that uses P; $f is a new name."""

    kind: Kind
    code: str
    definition: str = ""

    def around(self, body: Lines, source: Source, **values: object) -> Lines:
        values |= {"body": body, "f": source.fresh("route")}
        values["signature"] = SIGNATURE.replace("$T", str(values["T"]))
        source.definitions += expand(self.definition, **values)
        return expand(self.code, **values)


def then(kind: Kind, code: str) -> Route:
    return Route(kind, f"{code}\n{{\n  $body\n}}")


def function(attribute: str) -> str:
    return f"static __device__ {attribute} unsigned $f($signature) {BODY}"


SIGNATURE = "$T *P, Index Lo, Index Hi, unsigned Sum"
BODY = "{\n  $body\n  return Sum;\n}"
CALL = "(P, Lo, Hi, Sum);"
ROUTES = [
    then(Kind.BIAS, "P -= 1, Lo += 1, Hi += 1;"),
    then(Kind.BIAS, "P -= 2 + zero(), Lo += 2, Hi += 2;"),
    then(Kind.BIAS, "P += $K, Lo -= $K, Hi -= $K;"),
    then(Kind.DIRECT, "P = ($T *)((char *)P + 24 + zero() - 24);"),
    then(Kind.DIRECT, "P = zero() ? nullptr : P;"),
    then(Kind.DIRECT, "P = handBack(P);"),
    then(Kind.DIRECT, "P = second(($T *)Decoy, P);"),
    then(
        Kind.DIRECT,
        "$T *Other = ($T *)Decoy;\n"
        "for (int Round = zero(); Round < 2; ++Round) {\n"
        "  $T *Swapped = P;\n  P = Other, Other = Swapped;\n}",
    ),
    Route(Kind.DIRECT, f"Sum = $f{CALL}", function("__forceinline__")),
    Route(Kind.DIRECT, f"Sum = $f{CALL}", function("")),
    Route(Kind.DIRECT, f"Sum = $f{CALL}", function("__noinline__")),
    Route(
        Kind.DIRECT,
        "Sum = $f(2 + zero(), P, Lo, Hi, Sum);",
        "__device__ __noinline__ unsigned $f(int Depth, $signature) {\n"
        "  if (Depth) return $f(Depth - 1, P, Lo, Hi, Sum) >> zero();\n"
        "  $body\n  return Sum;\n}",
    ),
    then(Kind.INTEGER, "P = ($T *)(uintptr_t(P) + zero());"),
    then(Kind.OPAQUE, "$T *volatile Slot = P;\nP = Slot;"),
    then(Kind.OPAQUE, "$T *Slots[2] = {P, ($T *)Decoy};\nP = Slots[zero()];"),
    then(Kind.OPAQUE, "P = throughShared(P);"),
    then(Kind.OPAQUE, "P = throughGlobal(P);"),
    then(Kind.OPAQUE, "$T *Assigned;\nassign(Assigned, P);\nP = Assigned;"),
    then(Kind.OPAQUE, "P = hold(P).Pointer;"),
    then(Kind.OPAQUE, "$T *(*volatile Call)($T *) = handBack;\nP = Call(P);"),
    Route(
        Kind.OPAQUE,
        f"Sum = (zero() ? idle<$T, Index> : $f){CALL}",
        function("__noinline__"),
    ),
    Route(
        Kind.OPAQUE,
        "$f Real;\nWalker<$T, Index> Idle;\n"
        f"Sum = (zero() ? &Idle : &Real)->walk{CALL}",
        "struct $f : Walker<$T, Index> {\n"
        f"__device__ unsigned walk($signature) override {BODY}\n}};",
    ),
    Route(
        Kind.OPAQUE,
        "Sum = $f({0, P}, Lo, Hi, Sum);",
        "__device__ __noinline__ unsigned\n"
        "$f(Holder<$T> Held, Index Lo, Index Hi, unsigned Sum) {\n"
        "  $T *P = Held.Pointer;\n  $body\n  return Sum;\n}",
    ),
    Route(Kind.OPAQUE, f"Sum = invoke([=]() mutable {BODY});"),
    Route(Kind.OPAQUE, f"Sum = invoke([&] {BODY});"),
    Route(Kind.OPAQUE, f"Sum = [=]() mutable {BODY}();"),
]

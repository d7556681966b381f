"""Lets the runtime listen to PyTorch's caching allocator.

Only C++ can, through attachAllocatorTraceTracker, which is virtual and not exported.
So this finds the function in the library's symbol table, and first makes sure from the
installed headers that its events have the layout that the runtime reads.
"""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from __future__ import annotations

import ctypes
import re
import struct
from pathlib import Path
from types import ModuleType

from . import runtime, warn

ALLOCATOR = "_ZN3c104cuda20CUDACachingAllocator9allocatorE"
ATTACH = re.compile(r"_ZN3c10\w*NativeCachingAllocator27attachAllocatorTraceTracker\w*")
HEADERS = ["c10/core/CachingDeviceAllocator.h", "c10/cuda/CUDACachingAllocator.h"]
ACTIONS = re.compile(
    r"struct TraceEntry \{ enum Action \{ ALLOC, FREE_REQUESTED, FREE_COMPLETED, "
    r"SEGMENT_ALLOC, SEGMENT_FREE, SEGMENT_MAP,"
)
MEMBERS = re.compile(
    r"\} Action action_; c10::DeviceIndex device_; size_t addr_; "
    r"std::shared_ptr<GatheredContext> context_; (void\*|cudaStream_t) stream_(\{\})?; "
    r"size_t size_; MempoolId_t mempool_;"
)


def has_known_events(root: Path) -> bool:
    for header in filter(Path.exists, (root / "include" / name for name in HEADERS)):
        code = " ".join(re.sub(r"//.*", "", header.read_text("utf-8")).split())
        if ACTIONS.search(code) and MEMBERS.search(code):
            return True
    return False


def read_symbols(library: Path) -> dict[str, int]:
    """The value of each symbol of a 64-bit ELF file, local ones included."""
    symbol_table = 2
    data = library.read_bytes()
    (start,), (size, count) = (
        struct.unpack_from("<Q", data, 0x28),
        struct.unpack_from("<HH", data, 0x3A),
    )
    sections = [
        struct.unpack_from("<4xI16xQQI", data, start + i * size) for i in range(count)
    ]
    values = {}
    for kind, offset, length, link in sections:
        if kind == symbol_table:
            names = sections[link][1]
            for name, value in struct.iter_unpack("<I4xQ8x", data[offset:][:length]):
                end = data.index(b"\0", names + name)
                values[data[names + name : end].decode()] = value
    return values


def follow(torch: ModuleType) -> None:
    backend = torch.cuda.get_allocator_backend()
    # Each of its tensors is an allocation of CUDA's own.
    if backend == "cudaMallocAsync":
        return
    if backend != "native":
        raise LookupError(f"its allocator is {backend}")
    root = Path(str(torch.__file__)).parent
    if not has_known_events(root):
        raise LookupError("its allocator's events have a layout that is not known")
    library = root / "lib/libc10_cuda.so"
    symbols = read_symbols(library)
    found = [value for name, value in symbols.items() if ATTACH.fullmatch(name)]
    if len(found) != 1:
        raise LookupError(f"{library} has no symbol for attachAllocatorTraceTracker")
    allocator = ctypes.c_void_p.in_dll(ctypes.CDLL(str(library)), ALLOCATOR)
    base = ctypes.addressof(allocator) - symbols[ALLOCATOR]
    runtime.follow_pytorch(base + found[0], allocator.value)


def attach(torch: ModuleType) -> None:
    def warn_of(problem: Exception) -> None:
        warn(f"the tensors of PyTorch {getattr(torch, '__version__', '')}", problem)

    def follow_or_warn() -> None:
        try:
            follow(torch)
        except Exception as problem:
            warn_of(problem)

    try:
        # The allocator has its devices only once PyTorch has started CUDA.
        torch.cuda._lazy_call(follow_or_warn)
    except Exception as problem:
        warn_of(problem)

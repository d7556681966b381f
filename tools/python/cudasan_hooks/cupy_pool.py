"""Lets the runtime listen to CuPy's memory pools."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from __future__ import annotations

import sys
import threading
from types import ModuleType

from . import runtime, warn


def follow(cupy: ModuleType) -> None:
    def mark_dead(_: object, mem_ptr: int, mem_size: int, **__: object) -> None:
        if mem_ptr:
            runtime.array_released(mem_ptr, mem_size)

    def after_allocation(_: object, mem_ptr: int, size: int, **__: object) -> None:
        if mem_ptr:
            runtime.array_allocated(mem_ptr, size, cupy.cuda.get_current_stream().ptr)

    # A hook holds for one thread. One that had none would be handed dead memory.
    members = {
        "name": "cudasan",
        "alloc_postprocess": mark_dead,
        "malloc_postprocess": after_allocation,
        "free_preprocess": mark_dead,
    }
    hook = type("Hook", (cupy.cuda.MemoryHook,), members)()
    hooked = threading.local()

    def hook_this_thread() -> None:
        if not hasattr(hooked, "done"):
            hooked.done = hook.__enter__()

    allocate, earlier_profiler = cupy.cuda.get_allocator(), threading.getprofile()

    def allocate_with_hook(size: int) -> object:
        hook_this_thread()
        return allocate(size)

    def at_thread_start(*_: object) -> None:
        sys.setprofile(earlier_profiler)
        hook_this_thread()

    hook_this_thread()
    # The first serves threads that run already, and the second other allocators.
    cupy.cuda.set_allocator(allocate_with_hook)
    threading.setprofile(at_thread_start)


def attach(cupy: ModuleType) -> None:
    try:
        follow(cupy)
    except Exception as problem:
        warn(f"the arrays of CuPy {getattr(cupy, '__version__', '')}", problem)

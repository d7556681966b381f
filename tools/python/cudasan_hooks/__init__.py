"""Tells cudasan's runtime of the blocks that PyTorch and CuPy hand out.

It imports neither. Each gets its hook when the program itself imports it.
"""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# By the framework's name: the module whose `attach` takes it.
HOOKS = {"torch": "torch_allocator", "cupy": "cupy_pool"}


def warn(objects: str, why: object) -> None:
    print(
        f"=={os.getpid()}==WARNING: CudaSanitizer: {objects} are not checked one by "
        f"one, so an overflow into a neighbour or a use after free may be missed: "
        f"{why}",
        file=sys.stderr,
    )


class AfterImport:
    """A finder that finds nothing itself, and extends the others' loading."""

    def __init__(self) -> None:
        self.searching: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in HOOKS or name in self.searching:
            return None
        self.searching.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.searching.remove(name)
        if not spec or not spec.loader:
            return spec
        execute = spec.loader.exec_module

        def execute_and_attach(module: ModuleType) -> None:
            execute(module)
            # A zip file's loader serves all of its modules.
            if module.__name__ == name:
                importlib.import_module(f"{__name__}.{HOOKS[name]}").attach(module)

        setattr(spec.loader, "exec_module", execute_and_attach)  # noqa: B010
        return spec


def install() -> None:
    # A child may have kept PYTHONPATH, and dropped the runtime.
    if "libcudasan-preload" in os.environ.get("LD_PRELOAD", ""):
        sys.meta_path.insert(0, AfterImport())

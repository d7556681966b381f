"""Python imports this at start-up, since `cudasan run` puts it on PYTHONPATH."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import importlib.machinery
import importlib.util
import os
import sys

import cudasan_hooks


def run_hidden_sitecustomize() -> None:
    """The installation may have one of its own, further along the path."""
    here = os.path.dirname(os.path.abspath(__file__))
    others = [entry for entry in sys.path if os.path.abspath(entry) != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        sys.modules[__name__] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


cudasan_hooks.install()
run_hidden_sitecustomize()

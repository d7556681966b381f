"""Regression tests for kernels. Takes -Dcudasan=PREFIX and -Dflags=FLAGS."""

import os

import lit.formats

config.name = "kernels"
config.suffixes = [".cu"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.abspath("kernel-tests")

compiler = f"{lit_config.params['cudasan']}/bin/cudasan-clang++ -fsanitize=cuda-memory"
config.substitutions.append(
    ("%cxx", f"{compiler} {lit_config.params.get('flags', '')}")
)

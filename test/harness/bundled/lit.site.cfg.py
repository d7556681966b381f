"""Tells lit.cfg.py where things are in a bundle, wherever it has been moved."""

import os

config.test_exec_root = os.path.dirname(os.path.abspath(__file__))
bundle = os.path.dirname(config.test_exec_root)
config.llvm_tools = os.path.join(bundle, "bin")
config.phase = "run"
with open(os.path.join(bundle, "target")) as file:
    config.device, config.arch = file.read().split()

lit_config.load_config(config, os.path.join(bundle, "test", "lit.cfg.py"))

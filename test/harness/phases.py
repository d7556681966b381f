"""A lit format whose tests can be built on one machine and run on another."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import copy
import enum
import re
import shutil
from pathlib import Path
from typing import Any

import lit.formats
import lit.Test
from lit import TestRunner

COMPILE_ONLY = {"gpu", "multi-gpu", "compile-only"}
NOT_BUNDLED = re.compile(
    r"%(\w*clangxx|cmake|\w*nvcc|ptxas|opt_cudasan|cudasan_\w+|prefix|stand_ins|docs|S/Inputs)"
    r"|ctest"
)


class Phase(enum.Enum):
    """The run phase starts at a test's first line with %run."""

    ALL = "all"
    BUILD = "build"
    RUN = "run"


def is_command(directive: Any) -> bool:
    return isinstance(directive, TestRunner.CommandDirective)


def split_phases(script: list[Any]) -> tuple[list[Any], list[Any]]:
    """The build part and the run part, which is empty if nothing is run."""
    for index, directive in enumerate(script):
        if is_command(directive) and "%run" in directive.command:
            definitions = [d for d in script[:index] if not is_command(d)]
            return script[:index], definitions + script[index:]
    return script, []


def execute_script(
    test: Any, lit_config: Any, script: list[Any], builds: list[str]
) -> Any:
    """Executes the script once per entry of BUILDS, each with its own %t."""
    directory, base = TestRunner.getTempPaths(test)
    conditions = dict.fromkeys(test.config.available_features, True)
    for flags in builds or [""]:
        stem = base + flags.replace(" ", "")
        substitutions = [
            ("%build_flags", flags),
            *TestRunner.getDefaultSubstitutions(test, directory, stem),
            ("%device", "cpu" if "cpu" in conditions else "gpu"),
        ]
        commands = TestRunner.applySubstitutions(script, substitutions, conditions)
        result = TestRunner._runShTest(test, lit_config, False, commands, stem)
        if result.code.isFailure:
            break
    return result


def remove_outputs(test: Any) -> None:
    """So that a failed build cannot leave an older program to pass for it."""
    base = Path(TestRunner.getTempPaths(test)[1])
    for path in base.parent.glob(base.name + "*"):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


class PhasedTest(lit.formats.ShTest):  # type: ignore[misc]  # lit has no types
    def __init__(self, phase: Phase, compile_skipped: bool) -> None:
        super().__init__()
        self.phase = phase
        self.compile_skipped = compile_skipped

    def execute(self, test: Any, lit_config: Any) -> Any:
        result = self.execute_phase(self.phase, test, lit_config)
        if result.code == lit.Test.UNSUPPORTED and self.compile_skipped:
            test.config = copy.copy(test.config)
            features = test.config.available_features
            test.config.available_features = features - {"cpu"} | COMPILE_ONLY
            built = self.execute_phase(Phase.BUILD, test, lit_config)
            if built.code.isFailure:
                return built
        return result

    @staticmethod
    def execute_phase(phase: Phase, test: Any, lit_config: Any) -> Any:
        builds = TestRunner.IntegratedTestKeywordParser(
            "BUILDS:", TestRunner.ParserKind.LIST
        )
        script = TestRunner.parseIntegratedTestScript(test, [builds])
        if isinstance(script, lit.Test.Result):
            return script

        build, run = split_phases(script)
        if phase is Phase.BUILD:
            if not run:
                return lit.Test.Result(lit.Test.EXCLUDED, "Runs no program.")
            if any(is_command(d) and NOT_BUNDLED.search(d.command) for d in run):
                return lit.Test.Result(
                    lit.Test.UNSUPPORTED, "Needs the toolchain after its first %run."
                )
            remove_outputs(test)
        part = {Phase.ALL: script, Phase.BUILD: build, Phase.RUN: run}[phase]
        return execute_script(test, lit_config, part, builds.getValue() or [])

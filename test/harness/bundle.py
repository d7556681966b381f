"""Builds the tests that run programs into a folder for a machine without LLVM."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

from .summary import outcome, run_lit

TESTS = Path(__file__).resolve().parent.parent
NO_CACHES = shutil.ignore_patterns("__pycache__")


def copy_tree(source: Path, target: Path) -> None:
    shutil.copytree(source, target, ignore=NO_CACHES, dirs_exist_ok=True)


def llvm_tools(build: Path) -> Path:
    site = (build / "test/lit.site.cfg.py").read_text()
    return Path(re.findall(r'config.llvm_tools = r"(.*)"', site)[0])


def copy_tools(tools: Path, bundle: Path) -> None:
    # Debian keeps lit's package in LLVM's tree, and others in site-packages.
    prefix = tools.resolve().parent
    packages = [*prefix.glob("utils/lit/lit"), *prefix.glob("lib/*/site-packages/lit")]
    if not packages:
        sys.exit(f"lit's Python package is not under {prefix}")
    copy_tree(packages[0], bundle / "lit/lit")
    (bundle / "lit/__main__.py").write_text("from lit.main import main\n\nmain()\n")

    (bundle / "bin").mkdir(exist_ok=True)
    for name in ("FileCheck", "not", "count"):
        shutil.copy(tools / name, bundle / "bin")
    # Debian links these tools to Z3, 23 MB of which they use nothing.
    empty_library = ["-shared", "-xc", "/dev/null", "-o", bundle / "bin/libz3.so.4"]
    subprocess.run([tools / "clang", *map(str, empty_library)], check=True)


def copy_harness(bundle: Path) -> None:
    copy_tree(TESTS / "harness", bundle / "test/harness")
    shutil.copy(TESTS / "lit.cfg.py", bundle / "test")
    shutil.copy(TESTS / "harness/bundled/run-tests", bundle)
    shutil.copy(TESTS / "harness/bundled/lit.site.cfg.py", bundle / "programs")


def copy_test(name: str, bundle: Path) -> None:
    """Only a rebuilt test is copied, as its checks name its program's lines."""
    path = name.partition(" :: ")[2]
    target = bundle / "test" / path
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(TESTS / path, target)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tools/bundle-tests",
        description=__doc__,
        epilog="Other options, such as --filter REGEX and -j N, go to lit.",
        allow_abbrev=False,
    )
    parser.add_argument("bundle", type=Path, help="the folder to make or update")
    parser.add_argument("--build-dir", type=Path, default=TESTS.parent / "build")
    parser.add_argument("--arch", default="sm_90", help="default: %(default)s")
    parser.add_argument(
        "--device", choices=["gpu", "cpu"], default="gpu", help="default: %(default)s"
    )
    options, lit_options = parser.parse_known_args()
    bundle, build = options.bundle.resolve(), options.build_dir.resolve()
    if not (build / "test/lit.site.cfg.py").exists():
        parser.error(f"{build} is not a build of cudasan; give --build-dir")
    record, target = bundle / "target", f"{options.device} {options.arch}"
    if record.exists() and record.read_text() != target:
        parser.error(f"{bundle} was built for '{record.read_text()}', not '{target}'")

    tools = llvm_tools(build)
    (bundle / "programs").mkdir(parents=True, exist_ok=True)
    record.write_text(target)
    copy_tools(tools, bundle)
    shutil.copy(build / "bin/cudasan", bundle / "bin")
    copy_harness(bundle)
    parameters = ["phase=build", f"arch={options.arch}", f"output={bundle}/programs"]
    parameters.append(f"device={options.device}")
    results = run_lit(
        tools / "lit",
        [str(build / "test"), *(f"-D{p}" for p in parameters), *lit_options],
    )
    outcomes = [outcome(code) for code in results.values()]
    for name, code in results.items():
        # A test that failed to build goes in too, to fail and not to vanish.
        if outcome(code) != "skipped":
            copy_test(name, bundle)
    built, failed, left_out = map(outcomes.count, ("passed", "failed", "skipped"))
    print(f"{built} built, {failed} failed, {left_out} left out")
    return 1 if failed or not built else 0


if __name__ == "__main__":
    sys.exit(main())

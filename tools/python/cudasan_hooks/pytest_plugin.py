"""Fails the pytest test during which cudasan made a report."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from __future__ import annotations

from collections.abc import Generator

import pytest

from . import runtime


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup() -> Generator[None, None, None]:
    return (yield from fail_on_report())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    return (yield from fail_on_report())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown() -> Generator[None, None, None]:
    return (yield from fail_on_report())


def fail_on_report() -> Generator[None, None, None]:
    """It waits for the kernels, so that the report is in the test's own output."""
    before = runtime.count_reports()
    try:
        yield
    finally:
        count = runtime.count_reports() - before
    if count:
        pytest.fail(f"CudaSanitizer made {count} report(s) in this test", pytrace=False)

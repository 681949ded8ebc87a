"""pytest's terminal summary. Every project's tests load it, so it is idle until an assertion is made."""

from collections.abc import Generator
from typing import Any

import pytest

from evalcore.api import assertion_log


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Session())


class _Session:
    def __init__(self) -> None:
        self._entries: list[dict[str, Any]] = []
        self._outer, assertion_log.entries = assertion_log.entries, []

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        outcome = yield
        if assertion_log.entries:
            # On the report, so that pytest-xdist carries them to the process that prints the summary.
            outcome.get_result().evalcore, assertion_log.entries = assertion_log.entries, []

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._entries += [entry | {"test": report.nodeid} for entry in getattr(report, "evalcore", ())]

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        if self._entries and not hasattr(config, "workerinput"):
            from evalcore.api.session import summary

            terminalreporter.section("evalcore")
            for line in summary(self._entries, config.rootpath.name):
                terminalreporter.write_line(line)

    def pytest_unconfigure(self) -> None:
        assertion_log.entries = self._outer

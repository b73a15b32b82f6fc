"""The `suite` fixture, and the list of figures that ends a session."""

from pathlib import Path

import pytest
from harness import Suite

FIGURES = pytest.StashKey[list[str]]()


def pytest_addoption(parser):
    parser.addoption("--pictures", type=Path, help="the folder to draw pictures in")


def pytest_configure(config):
    config.stash[FIGURES] = []


@pytest.fixture
def suite(request, tmp_path):
    config = request.config
    return Suite(tmp_path, config.getoption("pictures") or tmp_path, config.stash[FIGURES])


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.section("figures")
    for line in config.stash[FIGURES]:
        terminalreporter.write_line(line)

import logging
import signal
import sys
from contextlib import suppress
from typing import NamedTuple

import pytest
from hypothesis import settings

from f1_follow_line.cli import main as cli

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
with suppress(ImportError):
    from hypothesis.internal.conjecture import providers

    # Newer releases also draw numbers from whatever source is loaded, so examples would not repeat.
    providers._get_local_constants = lambda: providers._local_constants


class Outcome(NamedTuple):
    out: str
    error: str | int | None  # what `sys.exit` was given


@pytest.fixture
def f1(tmp_path, monkeypatch, capsys):
    """Run the `f1` command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    log = logging.getLogger("f1_follow_line")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, name, getattr(log, name))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["f1", *map(str, words)])
        capsys.readouterr()
        error = None
        try:
            cli.main()
        except SystemExit as stop:
            error = stop.code
        return Outcome(capsys.readouterr().out, error)

    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)

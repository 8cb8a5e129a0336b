import sys

import pytest
from running import SOURCE, finished, with_peers

from f1_follow_line.errors import F1Error


def test_the_checks_that_need_pytorch_pass_in_a_process_of_their_own(tmp_path):
    command = sys.executable, "-m", "pytest", "-q", SOURCE / "test/sb3_checks.py"
    run = finished(tmp_path, *command, f"--basetemp={tmp_path / 'inner'}", **with_peers())
    assert run.returncode == 0, run.stdout


def test_without_stable_baselines3_the_import_says_so_in_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    with pytest.raises(F1Error, match="pip install stable_baselines3"):
        import f1_follow_line.sb3  # noqa: F401

"""The `./run` script."""

import os

import pytest
from running import SOURCE, finished


@pytest.mark.parametrize("platform", ["Darwin arm64", "Linux aarch64", "MINGW64_NT-10.0 x86_64"])
def test_on_another_platform_it_says_what_to_do_instead(tmp_path, platform):
    uname, script = tmp_path / "uname", tmp_path / "run"
    uname.write_text(f"#!/bin/sh\necho {platform}")
    uname.chmod(0o755)
    script.write_bytes((SOURCE / "run").read_bytes())
    run = finished(tmp_path, "bash", script, "f1", "demo", PATH=f"{tmp_path}:{os.defpath}")
    assert run.returncode == 1
    assert platform in run.stderr
    assert "pip install ." in run.stderr
    assert not (tmp_path / ".env").exists()

from pathlib import Path

import numpy as np
import pytest
from sweep_files import REWARDS


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    np.savetxt("ring.csv", 6 * np.column_stack([np.cos(angles), np.sin(angles)]), delimiter=",")
    Path("mine.py").write_text(REWARDS)

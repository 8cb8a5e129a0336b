"""The other commands, on a usual input and on one ten times the size."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.commands import timed
from benchmarks.tools import Row


def _commands(folder: Path, size: int) -> dict[str, list[str]]:
    """Return each command's words. Later ones read what earlier ones write."""
    angles = np.linspace(0, 2 * np.pi, 2000 * size, endpoint=False)
    loop = (40 + 8 * np.cos(3 * angles)) * np.exp(1j * angles)
    np.savetxt(folder / "loop.csv", np.column_stack([loop.real, loop.imag]), delimiter=",")
    frame = np.full((480, 640, 3), 85, np.uint8)
    frame[abs(np.arange(640) - 346) < (np.arange(480)[:, None] - 175) / 7] = 0, 0, 230
    images = [str(folder / f"{i}.png") for i in range(20 * size)]
    for image in images:
        cv2.imwrite(image, frame)

    track, run = f"{folder}/track.csv", f"{folder}/run"
    twin = "--sim", "twin"
    each = {
        "track import": [f"{folder}/loop.csv", "--out", f"{folder}/imported.csv"],
        "track generate": ["--seed", "3", "--length", str(400 * size), "--out", track],
        "track show": [track, "--out", f"{folder}/map.png"],
        "track export": [track, "--out", f"{folder}/world"],
        "perceive": [*images, "--out", f"{folder}/drawn"],
        "train": [*twin, "--agent", "dqn", "--steps", str(8000 * size), "--out", run],
        "evaluate": [run, *twin, "--track", track, "--out", f"{folder}/report"],
    }
    return {name: [*name.split(), *words] for name, words in each.items()}


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as large:
        large_commands = _commands(Path(large), 10)
        for name, words in _commands(Path(usual), 1).items():
            (seconds, mb), (large_s, large_mb) = timed(*words), timed(*large_commands[name])
            detail = f"{seconds:.1f} to {large_s:.1f} s, {mb:.0f} to {large_mb:.0f} MB"
            growth = max(large_s / seconds, large_mb / mb)
            yield Row(f"f1 {name}, ten times the input", detail, growth, 10, at_most=True)

"""The shipped policies on circuits that they never saw."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.tools import Row
from f1_follow_line import evaluate
from f1_follow_line.track.generator import generate_track
from f1_follow_line.track.library import save_track


def _row(what: str, policy: str, sim: str, files: list[Path]) -> Row:
    tracks = list(map(str, files))
    laps = evaluate(policy, sim=sim, track=tracks)
    failed = [lap["track"] for lap in laps if lap["ending"] != "finished"]
    detail = f"at worst {max(lap['mean_deviation_m'] for lap in laps):.3f} m off on average"
    return Row(
        f"{policy}, {what}",
        f"{detail}; failed: {failed}",
        len(laps) - len(failed),
        len(laps),
        " tracks",
    )


def rows() -> Iterator[Row]:
    """F1_TRACKS may name a folder of imported tracks to add."""
    with tempfile.TemporaryDirectory() as folder:
        generated = [Path(folder) / f"{seed}.csv" for seed in range(100)]
        for seed, file in enumerate(generated):
            save_track(generate_track(seed, 250, seed / 99), file)
        for policy in "qlearning", "dqn":
            yield _row("generated, in the twin", policy, "twin", generated)
            if imported := os.environ.get("F1_TRACKS"):
                yield _row(
                    "imported, in the twin", policy, "twin", sorted(Path(imported).glob("*.csv"))
                )

"""The comparison table: what each metric is called, and how it is printed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# Key, label and number format.
ROWS = (
    ("sim", "simulator", ""),
    ("ending", "ending", ""),
    ("laps_completed", "laps", ".0f"),
    ("completed_percent", "completed (%)", ".0f"),
    ("lap_time_s", "lap time (s)", ".2f"),
    ("reference_lap_time_s", "reference lap time (s)", ".2f"),
    ("mean_speed_mps", "mean speed (m/s)", ".2f"),
    ("mean_deviation_m", "mean distance from line (m)", ".3f"),
    ("max_deviation_m", "largest distance from line (m)", ".3f"),
    ("mean_heading_error_rad", "mean heading error (rad)", ".3f"),
    ("steering_changes_per_s", "steering changes (1/s)", ".1f"),
    ("decision_time_us", "decision time (µs)", ".0f"),
    ("control_rate_hz", "control rate (Hz)", ".1f"),
    ("real_time_factor", "real-time factor", ".1f"),
)
SIDE_BY_SIDE = 4


def as_text(metrics: Sequence[Mapping[str, Any]]) -> str:
    """Return the policies side by side, a few at a time, for each track."""
    blocks = []
    for track in dict.fromkeys(each["track"] for each in metrics):
        on_track = [each for each in metrics if each["track"] == track]
        for first in range(0, len(on_track), SIDE_BY_SIDE):
            columns = [[f"track: {track}", *(label for _, label, _ in ROWS)]]
            for each in on_track[first : first + SIDE_BY_SIDE]:
                cells = ("-" if each[key] is None else format(each[key], f) for key, _, f in ROWS)
                columns.append([each["policy"], *cells])
            blocks.append(aligned(zip(*columns, strict=True)))
    return "\n\n".join(blocks)


def aligned(rows: Iterable[Sequence[str]]) -> str:
    """Return a text table, with its first column to the left and the others to the right."""
    rows = list(rows)
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([label.ljust(first), *map(str.rjust, cells, widths)] for label, *cells in rows)
    return "\n".join(map("  ".join, lines))

"""The comparison table: what each metric is called, and how it is printed."""

import textwrap
from collections.abc import Iterable, Sequence

from f1_follow_line.evaluation.ranking import RULE, Drive, grouped
from f1_follow_line.report.summaries import messages, ranking_rows, study_rows

# Key, label and number format.
ROWS = (
    ("sim", "simulator", ""),
    ("ending", "ending", ""),
    ("laps_completed", "laps", ".0f"),
    ("completed_percent", "completed (%)", ".0f"),
    ("lap_time_s", "lap time (s)", ".2f"),
    ("reference_lap_time_s", "reference lap time (s)", ".2f"),
    ("minimum_lap_time_s", "minimum lap time (s)", ".2f"),
    ("gap_to_minimum_s", "gap to it (s)", "+.2f"),
    ("gap_laps", "laps compared", ""),
    ("mean_speed_mps", "mean speed (m/s)", ".2f"),
    ("mean_deviation_m", "mean distance from line (m)", ".3f"),
    ("max_deviation_m", "largest distance from line (m)", ".3f"),
    ("mean_heading_error_rad", "mean heading error (rad)", ".3f"),
    ("steering_changes_per_s", "steering changes (1/s)", ".1f"),
    ("control_rate_hz", "control rate (Hz)", ".1f"),
    ("decision_time_us", "decision time (µs)", ".0f"),
    ("real_time_factor", "real-time factor", ".1f"),
)
WALL_CLOCK = ROWS[-2:]  # these tell of the computer, not of the driving
SIDE_BY_SIDE = 4


def headline(drives: Sequence[Drive]) -> list[tuple[str, str, str]]:
    """Return the rows about driving, with the minimum lap time only where there is one."""
    racing = any(each["minimum_lap_time_s"] for each in drives)
    return [r for r in ROWS[:-2] if racing or not r[0].startswith(("minimum", "gap"))]


def as_text(drives: Sequence[Drive]) -> str:
    """Return the ranking, then for each track its study or the policies side by side."""
    policies, blocks = len(grouped(drives, "policy")), []
    if policies > 1:
        blocks.append(f"{aligned(ranking_rows(drives))}\n{textwrap.fill(RULE, 90)}")
    for track, on_track in grouped(drives, "track").items():
        if len(on_track) > policies or on_track[0]["varied"]:
            sims = ", ".join(grouped(on_track, "sim"))
            title = f"track: {track}; simulator: {sims}; 95% intervals in brackets"
            blocks.append(f"{title}\n{aligned(study_rows(on_track))}")
            continue
        for first in range(0, len(on_track), SIDE_BY_SIDE):
            rows = headline(some := on_track[first : first + SIDE_BY_SIDE])
            columns = [[f"track: {track}", *(label for _, label, _ in rows)]]
            for each in some:
                cells = ("-" if each[key] is None else format(each[key], f) for key, _, f in rows)
                columns.append([each["policy"], *cells])
            blocks.append(aligned(zip(*columns, strict=True)))
    return "\n\n".join(filter(None, [*blocks, "\n".join(messages(drives))]))


def aligned(rows: Iterable[Sequence[str]]) -> str:
    """Return a text table, with its first column to the left and the others to the right."""
    rows = list(rows)
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([label.ljust(first), *map(str.rjust, cells, widths)] for label, *cells in rows)
    return "\n".join(map("  ".join, lines))

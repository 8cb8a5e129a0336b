"""Tables over many drives, as rows of text for both the terminal and the page."""

from collections.abc import Sequence

import numpy as np

from f1_follow_line.evaluation.ranking import Drive, finished, grouped, standing
from f1_follow_line.report.intervals import mean_and_interval, share_interval

# Key, label and number format.
STUDIED = (
    ("finished", "finished (%)", ".0f"),
    ("lap_time_s", "lap time (s)", ".2f"),
    ("mean_deviation_m", "mean distance from line (m)", ".3f"),
)


def ranking_rows(drives: Sequence[Drive]) -> list[list[str]]:
    rows = [["policy", "rank", "finished", "completed (%)", "total time (s)", "first failure"]]
    for name, own in grouped(sorted(drives, key=lambda each: each["rank"]), "policy").items():
        (_, percent, time_s), done = standing(own), len(finished(own))
        failure = next((each["ending"] for each in own if each["ending"] != "finished"), "-")
        numbers = f"{done} of {len(own)}", f"{abs(percent):.1f}", f"{time_s:.2f}" if done else "-"
        rows.append([name, str(own[0]["rank"]), *numbers, failure])
    return rows


def messages(drives: Sequence[Drive]) -> list[str]:
    """Return each controller's first message of each kind."""
    said = {(d["policy"], d["ending"]): d["message"] for d in drives[::-1] if d["message"]}
    return sorted(f"{name} {ending}: {message}" for (name, ending), message in said.items())


def estimate(drives: Sequence[Drive], key: str) -> tuple[float, float, float]:
    """Return a mean and the ends of its 95% interval. Only finished drives are measured."""
    done = finished(drives)
    if key == "finished":
        low, high = share_interval(len(done), len(drives))
        return 100 * len(done) / len(drives), 100 * low, 100 * high
    mean, half = map(float, mean_and_interval([each[key] for each in done] or [np.nan]))
    return mean, max(mean - half, 0), mean + half


def study_rows(drives: Sequence[Drive]) -> list[list[str]]:
    """Return a row for each policy and value, over the starts on one track."""

    def cell(some: list[Drive], key: str, style: str) -> str:
        mean, low, high = (format(each, style) for each in estimate(some, key))
        return "-" if mean == "nan" else mean if high == "nan" else f"{mean} ({low} to {high})"

    varied = drives[0]["varied"]
    rows = [["policy", varied, "starts", *(label for _, label, _ in STUDIED)]]
    for name, own in grouped(drives, "policy").items():
        for value, some in grouped(own, "value").items():
            rows.append([name, value, str(len(some)), *(cell(some, k, f) for k, _, f in STUDIED)])
    return rows if varied else [[name, *rest] for name, _, *rest in rows]

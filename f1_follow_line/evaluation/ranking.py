"""One ranking of the policies, over all their drives."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

RULE = (
    "Over all tracks, starts and values: the larger share of drives finished wins, then the larger "
    "mean share of the distance, then the shorter total time of the finished drives."
)
Drive = Mapping[str, Any]


def grouped(drives: Iterable[Drive], key: str) -> dict[Any, list[Drive]]:
    """Return the drives for each value of a key, in the order in which the values come."""
    groups: dict[Any, list[Drive]] = {}
    for drive in drives:
        groups.setdefault(str(drive[key]), []).append(drive)
    return groups


def finished(drives: Iterable[Drive]) -> list[Drive]:
    return [each for each in drives if each["ending"] == "finished"]


def standing(drives: Sequence[Drive]) -> tuple[float, float, float]:
    """Return the three numbers of RULE, each so that less is better."""
    done, percent = finished(drives), fmean(each["completed_percent"] for each in drives)
    return -len(done) / len(drives), -percent, sum(sum(each["lap_times_s"]) for each in done)


def add_ranks(drives: Sequence[dict[str, Any]]) -> None:
    """Give each drive its policy's rank. Equals share one."""
    standings = {name: standing(own) for name, own in grouped(drives, "policy").items()}
    order = sorted(standings.values())
    for drive in drives:
        drive["rank"] = 1 + order.index(standings[drive["policy"]])

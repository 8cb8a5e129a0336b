"""`f1_follow_line.evaluate`: drive policies, measure them and, if asked, write the report."""

import logging
from pathlib import Path
from typing import Any

from f1_follow_line.errors import SettingsError
from f1_follow_line.evaluation import results
from f1_follow_line.policies.loading import Source

MAX_LAPS = 1000
log = logging.getLogger(__name__)


def evaluate(
    *policies: Source,
    config: str | Path | None = None,
    laps: int = 1,
    out: str | Path | None = None,
    **settings: Any,
) -> list[dict[str, Any]]:
    """Return the metrics of each policy on each track, as `f1 evaluate --json` prints them.

    A policy is what `load_policy` takes, or the parent folder of several seeds.
    With `out`, write `report.html` and its files there.
    """
    if laps not in range(1, MAX_LAPS + 1):
        raise SettingsError(f"laps is {laps}: it should be from 1 to {MAX_LAPS}.")
    named = results.entrants(policies, config, settings)
    if out:
        Path(out).mkdir(parents=True, exist_ok=True)
    log.info("sim=%s: evaluating %s", next(iter(named.values())).settings.sim, ", ".join(named))
    driven = list(results.drive_all(named, laps, film=bool(out)))
    if out:
        from f1_follow_line.report.page import write_report  # Matplotlib is slow to load

        log.info("Report: %s", write_report(driven, Path(out)))
    return [result.metrics for result in driven]

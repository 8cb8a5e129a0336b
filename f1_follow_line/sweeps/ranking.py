"""Ranking a sweep's settings by the mean over their seeds, as a table, CSV files and a plot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from f1_follow_line.report.figures import panels, plot_style, png
from f1_follow_line.report.sheets import as_csv
from f1_follow_line.report.table import ROWS, aligned
from f1_follow_line.settings import Settings, shown_default
from f1_follow_line.sweeps.runner import Record
from f1_follow_line.sweeps.trial import Trial

# Label and number format. For each of these, less is better.
MEASURES = {
    "lap_time_s": ("lap time (s)", ".2f"),
    "mean_deviation_m": ("distance from line (m)", ".3f"),
    "first_lap_steps": ("steps to a first lap", ".0f"),
}
PLOTTED, PLOT_LABEL_LENGTH = 30, 70


def measured(record: Record, key: str) -> float | None:
    """Return a trial's mean over its tracks. A drive that ended early has no comparable one."""
    if key == "first_lap_steps":
        return record.get(key)
    if "error" in record or any(lap["ending"] != "finished" for lap in record["tracks"]):
        return None
    return float(np.mean([lap[key] for lap in record["tracks"]]))


def completed_percent(record: Record) -> float:
    return float(np.mean([lap["completed_percent"] for lap in record.get("tracks", [])] or 0))


def _order(records: Sequence[Record], key: str) -> tuple[float, float]:
    """Finishing comes before speed, and a failed trial finished nothing."""
    values = [value for record in records if (value := measured(record, key)) is not None]
    return -float(np.mean(list(map(completed_percent, records)))), float(np.mean(values or np.inf))


@dataclass
class Candidate:
    """One combination of settings, with a trial for each seed."""

    settings: Settings
    varied: Sequence[str]
    trials: list[Trial]
    records: list[Record] = field(default_factory=list)

    @property
    def choices(self) -> dict[str, str]:
        values = {name: getattr(self.settings, name) for name in self.varied}
        return {
            k: str(v) if isinstance(v, str | float) else shown_default(v) for k, v in values.items()
        }

    @property
    def label(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.choices.items()) or "as given"

    def values(self, key: str) -> list[float]:
        return [value for record in self.records if (value := measured(record, key)) is not None]

    def summary(self) -> dict[str, Any]:
        summary = {
            "seeds": len(self.records),
            "failed": sum("error" in record for record in self.records),
            "finished": len(self.values("lap_time_s")),
            "completed_percent": float(np.mean(list(map(completed_percent, self.records)))),
            "forgot": sum(record.get("forgot", False) for record in self.records),
        }
        for key in MEASURES:
            values = self.values(key)
            summary[key] = float(np.mean(values)) if values else None
            summary[f"{key}_sd"] = float(np.std(values, ddof=1)) if values[1:] else None
        return summary


def ranked(candidates: Sequence[Candidate], key: str) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: _order(candidate.records, key))


def best_trial(ranking: Sequence[Candidate], key: str) -> tuple[Candidate, Trial, Record] | None:
    """Return the best seed of the best settings."""
    for candidate in ranking:
        pairs = zip(candidate.trials, candidate.records, strict=True)
        if ran := [(trial, record) for trial, record in pairs if "error" not in record]:
            return candidate, *min(ran, key=lambda pair: _order([pair[1]], key))
    return None


def as_text(ranking: Sequence[Candidate]) -> str:
    measures = [label for label, _ in MEASURES.values()]
    rows = [["rank", *ranking[0].varied, "finished", *measures, "forgot", "failed"]]
    for rank, candidate in enumerate(ranking, 1):
        summary = candidate.summary()
        row = [str(rank), *candidate.choices.values(), f"{summary['finished']}/{summary['seeds']}"]
        for key, (_, style) in MEASURES.items():
            parts = summary[key], summary[f"{key}_sd"]
            row.append(" ± ".join(format(part, style) for part in parts if part is not None) or "-")
        rows.append([*row, str(summary["forgot"]), str(summary["failed"])])
    return aligned(rows)


def ranking_csv(ranking: Sequence[Candidate]) -> bytes:
    return as_csv(
        {"rank": rank, **candidate.choices, "sim": candidate.settings.sim, **candidate.summary()}
        for rank, candidate in enumerate(ranking, 1)
    )


def trials_csv(ranking: Sequence[Candidate]) -> bytes:
    def rows(rank: int, candidate: Candidate) -> Iterator[dict[str, Any]]:
        for trial, record in zip(candidate.trials, candidate.records, strict=True):
            for lap in record.get("tracks", [{}]):
                yield {
                    "rank": rank,
                    **candidate.choices,
                    "seed": trial.settings.seed,
                    "trial": trial.name,
                    "driven_on": lap.get("track"),
                    **{key: lap.get(key) for key, _, _ in ROWS},
                    "sim": trial.settings.sim,
                    **{key: record.get(key) for key in ("first_lap_steps", "forgot", "error")},
                }

    return as_csv(row for rank, each in enumerate(ranking, 1) for row in rows(rank, each))


@plot_style()
def ranking_plot(ranking: Sequence[Candidate]) -> bytes:
    shown = ranking[:PLOTTED]
    figure, grid = panels(len(MEASURES), len(MEASURES), 0.9 + 0.3 * len(shown))
    for axes, (key, (label, _)) in zip(grid, MEASURES.items(), strict=True):
        for place, candidate in enumerate(shown):
            values, summary = candidate.values(key), candidate.summary()
            axes.plot(values, [place] * len(values), "o", color="tab:blue", alpha=0.35, mew=0)
            if values:
                axes.errorbar(summary[key], place, xerr=summary[f"{key}_sd"], fmt="|k", ms=12, lw=1)
        axes.set(xlabel=label, ylim=(len(shown) - 0.5, -0.5))
        axes.set_yticks(range(len(shown)), [""] * len(shown))
        axes.locator_params(axis="x", nbins=4)
        axes.ticklabel_format(axis="x", useOffset=False)
    grid[0].set_yticklabels(
        f"{each.label[:PLOT_LABEL_LENGTH]} ({each.summary()['finished']}/{len(each.records)})"
        for each in shown
    )
    figure.suptitle(
        "Best first, with the seeds that finished in brackets. "
        "Dots are seeds; bars are their mean and standard deviation.",
        size="medium",
    )
    return png(figure)

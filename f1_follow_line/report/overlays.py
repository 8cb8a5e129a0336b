"""The plots in which policies share a panel: speed, the tightest corners and robustness."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from f1_follow_line.evaluation.ranking import grouped
from f1_follow_line.geometry import Array
from f1_follow_line.report.figures import panels, plot_style, png, shortened
from f1_follow_line.report.groups import Laps
from f1_follow_line.report.summaries import STUDIED, estimate
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.drawing import draw_map

COLOURS = ("C0", "C1", "C2", "C4", "C5", "C6", "C8", "C9")  # the line is red and the road grey
CORNERS, CORNER_REACH_M = 3, 6.0
FAILURE: Any = {"marker": "X", "markeredgecolor": "white", "markersize": 10, "zorder": 5}


def _leaders(laps: Laps) -> Iterator[tuple[str, Any]]:
    """Yield the best policies' labels, each with its style."""
    best = sorted(laps, key=lambda label: laps[label].metrics["rank"])
    for label, colour in zip(best, COLOURS, strict=False):
        yield label, {"color": colour, "linewidth": 1.3, "label": f" {shortened(label, 5)}"}


def _lines(laps: Laps) -> Iterator[tuple[Array, Array, Array, bool, Any]]:
    """Yield the stations, points and speeds of each last lap, if it failed, and its style."""
    ideal = {}
    for label, style in _leaders(laps):
        trace, last = laps[label].trace, laps[label].last_lap
        path = trace.station_m[last], trace.pose[last, :2], trace.speed_mps[last]
        yield *path, trace.ending != "finished", style
        if fastest := laps[label].fastest:
            ideal[fastest.time_s] = fastest
    for (time_s, lap), dashes in zip(sorted(ideal.items()), ("--", ":", "-."), strict=False):
        style = {"color": "k", "linewidth": 1, "ls": dashes, "label": f"minimum, {time_s:.2f} s"}
        yield lap.stations_m, lap.points, lap.speeds_mps, False, style


def _with_legend(figure: Figure) -> bytes:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="center left", bbox_to_anchor=(0.8, 0.5))
    figure.set_layout_engine("constrained", rect=(0, 0, 0.8, 1))
    return png(figure)


@plot_style()
def speed_plot(laps: Laps) -> bytes:
    figure, (axes,) = panels(1, 1, 2.8)
    first = next(iter(laps.values()))
    length_m, direction = first.track.length_m, -1 if first.trace.reverse else 1
    for stations_m, _, speeds, failed, style in _lines(laps):
        along_m = (direction * stations_m + 1e-3) % length_m
        wraps = np.flatnonzero(np.abs(np.diff(along_m)) > length_m / 2) + 1
        axes.plot(np.insert(along_m, wraps, np.nan), np.insert(speeds, wraps, np.nan), **style)
        if failed:
            axes.plot(along_m[-1], speeds[-1], color=style["color"], clip_on=False, **FAILURE)
    axes.set(xlabel="distance along the line (m)", ylabel="speed (m/s)", xlim=(0, length_m))
    axes.set_ylim(bottom=0)
    return _with_legend(figure)


def tightest_corners(track: Track) -> list[int]:
    """Return the points of greatest curvature, each out of the others' pictures."""
    bend = np.abs(track.curvature)
    found: list[int] = []
    while len(found) < CORNERS and bend.any():
        found.append(int(bend.argmax()))
        bend[np.hypot(*(track.points - track.points[found[-1]]).T) < 1.5 * CORNER_REACH_M] = 0
    return found


@plot_style()
def corner_plot(laps: Laps) -> bytes:
    first = next(iter(laps.values()))
    track, settings = first.track, first.policy.settings
    corners, reach_m = tightest_corners(track), CORNER_REACH_M * settings.scale
    figure, grid = panels(len(corners), CORNERS, 2.9)
    for axes, point in zip(grid, corners, strict=True):
        draw_map(axes, track, settings.road_width_m * settings.scale, first.trace.reverse)
        axes.patches[0].set(facecolor="0.9", edgecolor="0.3", linewidth=1)
        for _, xy, _, failed, style in _lines(laps):
            axes.plot(*xy.T, **style)
            if failed:
                axes.plot(*xy[-1], color=style["color"], **FAILURE)
        (x, y), station_m = track.points[point], point * track.spacing_m
        along_m = track.length_m - station_m if first.trace.reverse else station_m
        title = f"at {along_m:.0f} m, radius {1 / abs(track.curvature[point]):.1f} m"
        axes.set(title=title, xlim=(x - reach_m, x + reach_m), ylim=(y - reach_m, y + reach_m))
        axes.set(xlabel="", ylabel="")
    return _with_legend(figure)


@plot_style()
def robustness_plot(laps: Laps) -> bytes:
    figure, grid = panels(len(STUDIED), len(STUDIED), 2.8)
    for axes, (key, title, _) in zip(grid, STUDIED, strict=True):
        for label, style in _leaders(laps):
            each = list(grouped(laps[label].drives, "value").values())
            if numbers := all(type(some[0]["value"]) in (int, float) for some in each):
                each.sort(key=lambda some: some[0]["value"])
            x = [some[0]["value"] if numbers else str(some[0]["value"]) for some in each]
            mean, low, high = np.array([estimate(some, key) for some in each]).T
            bars = np.abs([mean - low, high - mean])
            axes.errorbar(x, mean, bars, fmt="o-" if numbers else "o", ms=3, capsize=2, **style)
        axes.sharex(grid[0])
        axes.set(title=title, xlabel=laps[label].metrics["varied"])
    grid[0].set_ylim(-3, 103)
    return _with_legend(figure)

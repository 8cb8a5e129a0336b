"""`f1 calibrate`: fit the twin to Gazebo, and show its error on other manoeuvres."""

import json
import logging
from contextlib import closing
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from f1_follow_line.geometry import Array
from f1_follow_line.settings.reading import load_settings
from f1_follow_line.sim import for_simulator, make_simulator
from f1_follow_line.sim.twin import calibration
from f1_follow_line.system.files import write_atomically
from f1_follow_line.system.run_files import new_folder, require_unused
from f1_follow_line.track.selection import load_tracks

FITTED_EACH, UNSEEN_EACH = 20, 12
log = logging.getLogger(__name__)


def calibrate(out: Path | None) -> None:
    out = out or new_folder("calibration")
    require_unused(out)
    settings = for_simulator(load_settings(sim="gazebo"), {})
    fitted = calibration.plan_manoeuvres(0, FITTED_EACH)
    unseen = calibration.plan_manoeuvres(1, UNSEEN_EACH)
    with closing(make_simulator(settings, load_tracks(settings), 1)) as gazebo:
        log.info("sim=gazebo: driving %d manoeuvres", len(fitted.kinds) + len(unseen.kinds))
        to_fit, actual = (calibration.record(gazebo, each.commands) for each in (fitted, unseen))
    dynamics = calibration.fit(fitted.commands, to_fit, settings.period_s)
    predicted = calibration.predict(dynamics, unseen.commands, settings.period_s)

    out.mkdir(parents=True, exist_ok=True)
    text = json.dumps(dynamics._asdict(), indent=2)
    write_atomically(out / "dynamics.json", f"{text}\n".encode())
    _plot(unseen.kinds, actual, predicted).savefig(out / "paths.png", dpi=110)
    print(text)
    print("Error after one second, on manoeuvres that were not fitted (median, largest):")
    for kind, name in enumerate(calibration.KINDS):
        chosen = unseen.kinds == kind
        metres, degrees = calibration.final_errors(actual[chosen], predicted[chosen])
        print(
            f"  {name:16}{100 * np.median(metres):5.1f}, {100 * metres.max():4.1f} cm"
            f"{np.median(degrees):7.2f}, {degrees.max():.2f} degrees"
        )
    print(
        f"Both paths are in {out / 'paths.png'}. To use the fit: --dynamics {out / 'dynamics.json'}"
    )


def _plot(kinds: Array, actual: Array, predicted: Array) -> Figure:
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    for kind, axes in enumerate(figure.subplots(1, len(calibration.KINDS))):
        for poses, label, style in (actual, "Gazebo", "C0-"), (predicted, "twin", "C1--"):
            x, y, _ = poses[kinds == kind].T
            axes.plot(x, y, style, linewidth=1.2)[0].set_label(label)
        axes.set(title=calibration.KINDS[kind], xlabel="ahead (m)", ylabel="left (m)")
        axes.set_aspect("equal", "datalim")
        axes.legend()
    return figure

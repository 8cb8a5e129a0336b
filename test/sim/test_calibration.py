import json
from contextlib import closing

import numpy as np
import pytest

from f1_follow_line.errors import SettingsError
from f1_follow_line.settings.reading import load_settings
from f1_follow_line.sim import make_simulator
from f1_follow_line.sim.car import Dynamics, fitted_dynamics
from f1_follow_line.sim.twin import calibration
from f1_follow_line.track.selection import load_tracks

BOUNDS = ((0, 10), (0, 10), (-np.pi, np.pi))
ACTUAL = np.array([(4, 1, np.pi / 4), (6, 1, np.pi / 4)])
PREDICTED = np.array([(5, 2, np.pi / 5), (7, 4, np.pi / 5)])


def test_the_pose_loss_has_its_published_value():
    assert calibration.pose_loss(ACTUAL, PREDICTED, BOUNDS) == pytest.approx(0.0662, abs=5e-5)


def test_the_pose_loss_weighs_each_part_and_ignores_whole_turns():
    only_y = calibration.pose_loss(ACTUAL, PREDICTED, BOUNDS, weights=(0, 2, 0))
    assert only_y == pytest.approx(2 * (0.1**2 + 0.3**2) / 2)
    turned = ACTUAL + np.array([0, 0, 2 * np.pi])
    assert calibration.pose_loss(ACTUAL, turned, BOUNDS) == pytest.approx(0)


def test_the_fit_finds_the_dynamics_that_made_the_paths():
    true = Dynamics(0.15, 5.0, 6.5, 0.06, 9.0, 2.5)
    commands = calibration.plan_manoeuvres(3, 8).commands
    found = calibration.fit(commands, calibration.predict(true, commands, 0.05), 0.05)
    assert found == pytest.approx(true, rel=0.03)


def test_the_shipped_twin_stays_with_gazebo_on_unseen_commands():
    settings, plan = load_settings(sim="gazebo"), calibration.plan_manoeuvres(99, 8)
    commands = plan.commands[plan.kinds == 0]
    with closing(make_simulator(settings, load_tracks(settings), 1)) as gazebo:
        actual = calibration.record(gazebo, commands)
    predicted = calibration.predict(fitted_dynamics(), commands, settings.period_s)
    metres, degrees = calibration.final_errors(actual, predicted)
    assert np.hypot(*actual[:, -1, :2].T).min() > 1.8
    assert metres.max() < 0.05 and degrees.max() < 2


def test_calibrate_writes_a_fit_that_the_twin_takes(f1, tmp_path, monkeypatch):
    monkeypatch.setattr("f1_follow_line.cli.calibrate.FITTED_EACH", 5)
    monkeypatch.setattr("f1_follow_line.cli.calibrate.UNSEEN_EACH", 1)
    outcome = f1("calibrate", "--out", "fit")
    assert not outcome.error and "at the limit" in outcome.out
    assert (tmp_path / "fit/paths.png").read_bytes().startswith(b"\x89PNG")
    # The front tyres' friction is 1.2.
    assert fitted_dynamics("fit/dynamics.json").grip_mps2 == pytest.approx(1.2 * 9.81, rel=0.15)
    lap = f1("evaluate", "pid", "--sim", "twin", "--dynamics", "fit/dynamics.json", "--json")
    assert json.loads(lap.out)[0]["laps_completed"] == 1


def test_other_files_are_not_taken_for_a_fit(tmp_path):
    (tmp_path / "other.json").write_text('{"grip_mps2": -1}')
    with pytest.raises(SettingsError, match="f1 calibrate"):
        fitted_dynamics(str(tmp_path / "other.json"))

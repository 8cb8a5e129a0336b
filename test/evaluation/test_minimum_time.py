"""The minimum time, on tracks where it can be worked out by hand."""

import json

import numpy as np
import pytest
from test_evaluation import CIRCLE, stadium

from f1_follow_line.evaluation.minimum_time import fastest_lap
from f1_follow_line.settings import Settings
from f1_follow_line.sim.car import fitted_dynamics


@pytest.mark.parametrize(("grip", "reverse"), [(1, False), (0.5, True)])
def test_on_a_circle_it_keeps_to_the_inside_at_the_limit_of_grip(grip, reverse):
    lap = fastest_lap(CIRCLE, Settings(actions=[[12, 3]], grip=grip, reverse=reverse))
    speed_mps = (grip * fitted_dynamics().grip_mps2 * 9.3) ** 0.5
    assert lap.time_s == pytest.approx(2 * np.pi * 9.3 / speed_mps, rel=1e-3)
    assert np.hypot(*lap.points.T) == pytest.approx(9.3, abs=0.005)
    assert lap.speeds_mps == pytest.approx(speed_mps, rel=0.005)


def test_a_slow_car_takes_an_ovals_shortest_way_round():
    lap = fastest_lap(stadium(), Settings(actions=[[4, 3]]))
    assert lap.time_s == pytest.approx((80 + 2 * np.pi * 4.3) / 4, rel=1e-3)


def test_kept_near_an_ovals_line_it_brakes_for_the_corners_and_a_corridor_saves_time(
    tmp_path, monkeypatch
):
    limits = {"grip_mps2": 5, "acceleration_mps2": 2.5, "braking_mps2": 7.5}
    (tmp_path / "car.json").write_text(json.dumps(fitted_dynamics()._asdict() | limits))
    settings = Settings(actions=[[10, 3]], dynamics=tmp_path / "car.json")
    # Corners go at 5 m/s. Each straight takes 2 s up, 2 s at 10 m/s and 2/3 s down.
    on_the_line_s = 2 * np.pi + 2 * (4 + 2 / 3)
    assert fastest_lap(stadium(), settings).time_s < 0.97 * on_the_line_s
    monkeypatch.setattr("f1_follow_line.evaluation.minimum_time.CORRIDOR_M", 0)
    monkeypatch.setattr("f1_follow_line.evaluation.minimum_time.SPACING_M", 0.2)  # for its kinks
    assert fastest_lap(stadium(), settings).time_s == pytest.approx(on_the_line_s, rel=0.01)


def test_the_three_default_actions_have_their_own_reference():
    assert fastest_lap(CIRCLE, Settings()) is None

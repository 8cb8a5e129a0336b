"""The centre line, the odometer and the metrics, on paths whose answers are known."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from f1_follow_line import evaluate
from f1_follow_line.evaluation.laps import drive_laps
from f1_follow_line.evaluation.metrics import measure
from f1_follow_line.evaluation.reference import reference_lap_time_s, speed_profile
from f1_follow_line.policies.loading import load_policy
from f1_follow_line.report import table
from f1_follow_line.settings import Settings
from f1_follow_line.sim.base import Reading
from f1_follow_line.sim.car import Dynamics, fitted_dynamics
from f1_follow_line.sim.fleet import Fleet
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.library import load_track

LAP_M = 20 * np.pi


def round_the_circle(along_m, radius_m=10.0, askew_rad=0.0):
    """Poses beside a circle of 10 m radius, which runs anticlockwise from the x axis."""
    angle = np.asarray(along_m) / 10
    x, y = radius_m * np.cos(angle), radius_m * np.sin(angle)
    return np.stack([x, y, angle + np.pi / 2 + askew_rad], axis=-1)


def stadium():
    """Two 40 m straights and two half circles of 5 m radius, from the middle of a straight."""
    bend = 20 + 5 * np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 1000))
    outline = np.concatenate([[-5j], bend, -bend, [-5j]])
    along = np.append(0, np.abs(np.diff(outline)).cumsum())
    points = np.interp(np.linspace(0, along[-1], 2000, endpoint=False), along, outline)
    return Track("stadium", np.column_stack([points.real, points.imag]))


CIRCLE = Track("circle", round_the_circle(np.arange(600) * LAP_M / 600)[:, :2])


class Replayed:
    """A simulator whose car passes through given poses and then stands."""

    def __init__(self, poses):
        self._poses, self.reading = poses, Reading.empty(1, 1)

    def reset(self, _):
        self._row = -1
        self.step()

    def step(self, *_):
        self._row += 1
        self.reading.pose[0] = self._poses[min(self._row, len(self._poses) - 1)]
        self.reading.time_s[0], self.reading.offsets[0] = self._row / 20, 0


def measured(poses, laps=1, track=CIRCLE, actions=(0,), **given):
    actions = itertools.cycle(actions)
    policy = load_policy(lambda _: [next(actions)], sim="twin", **given)
    fleet = Fleet(policy.settings, [track])
    fleet.simulator = Replayed(poses)
    (trace,) = drive_laps(fleet, policy, laps)
    return SimpleNamespace(**measure(trace, track, laps))


def test_a_circle_has_its_length_and_curvature():
    measures = CIRCLE.length_m, CIRCLE.min_radius_m, CIRCLE.turning_rad
    assert measures == pytest.approx((LAP_M, 10, 2 * np.pi), rel=1e-4)
    assert CIRCLE.pose_at(-LAP_M / 4, reverse=True) == pytest.approx([0, -10, np.pi], abs=1e-3)


def test_a_point_is_located_along_and_beside_the_line():
    assert CIRCLE.locate(np.array([0, 9.0])) == pytest.approx((LAP_M / 4, 1), abs=0.01)


@pytest.mark.parametrize("reverse", [False, True])
def test_laps_at_a_steady_pace_beside_the_line(reverse):
    along_m = np.arange(1000) * (-0.15 if reverse else 0.15)
    poses = round_the_circle(along_m, 10.2, 0.1 + np.pi * reverse)
    result = measured(poses, laps=2, reverse=reverse, actions=(0, 0, 1, 1))
    assert (result.ending, result.laps_completed, result.completed_percent) == ("finished", 2, 100)
    assert result.lap_times_s == pytest.approx([LAP_M / 3] * 2, abs=0.002)
    assert result.mean_speed_mps == pytest.approx(3 * 1.02, rel=1e-4)
    assert (result.mean_deviation_m, result.max_deviation_m) == pytest.approx((0.2, 0.2), abs=1e-3)
    assert result.mean_heading_error_rad == pytest.approx(0.1, abs=1e-3)
    assert result.steering_changes_per_s == pytest.approx(10, rel=0.01)
    assert result.control_rate_hz == pytest.approx(20)


def test_weaving_has_the_mean_and_the_height_of_a_sine():
    along_m = np.arange(500) * 0.15
    result = measured(round_the_circle(along_m, 10 + 0.5 * np.sin(along_m)))
    assert result.mean_deviation_m == pytest.approx(1 / np.pi, rel=0.01)
    assert result.max_deviation_m == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize(
    ("along_m", "percent"),
    [
        (np.zeros(1), 0),
        (np.linspace(0, LAP_M / 4, 100), 25),
        (np.linspace(0, -2 * LAP_M, 800), 0),
        (LAP_M / 100 * np.sin(np.arange(5000) / 5), 1),
    ],
    ids=["never moving", "stopping", "the wrong way", "to and fro over the start line"],
)
def test_a_car_that_gets_nowhere_ends_with_no_lap(along_m, percent):
    result = measured(round_the_circle(along_m))
    assert (result.ending, result.laps_completed, result.lap_time_s) == (
        "made no progress",
        0,
        None,
    )
    assert result.completed_percent == pytest.approx(percent, abs=0.05)


def test_circling_on_the_road_is_no_lap():
    turn = np.arange(5000) / 10
    result = measured(np.column_stack([9.4 + 0.6 * np.cos(turn), 0.6 * np.sin(turn), turn]))
    assert (result.ending, result.laps_completed) == ("made no progress", 0)
    assert result.mean_speed_mps == pytest.approx(1.2, rel=0.01)


def test_going_straight_on_leaves_the_road_where_the_geometry_says():
    result = measured(np.linspace([10, 0, np.pi / 2], [10, 20, np.pi / 2], 1000))
    assert result.ending == "left the road"
    assert result.completed_percent == pytest.approx(50 / np.pi * np.arccos(10 / 11.5), abs=0.05)


def test_a_figure_of_eight_is_followed_over_its_crossing():
    eight = load_track("eight")
    poses = eight.pose_at(np.arange(0, 2.1 * eight.length_m, 0.15))
    poses[:, :2] += 0.4  # at the crossing, the other stretch is the nearer
    result = measured(poses, laps=2, track=eight)
    assert result.lap_times_s == pytest.approx([eight.length_m / 3] * 2, abs=0.01)


def test_each_car_of_a_batch_drives_as_it_would_alone():
    policy, track = load_policy("pid", sim="twin"), load_track("oval")
    together = drive_laps(Fleet(policy.settings, [track], 2), policy, 1, stations_m=[0, 40])
    (alone,) = drive_laps(Fleet(policy.settings, [track]), policy, 1, stations_m=40)
    assert together[0].pose[0] == pytest.approx(track.pose_at(0))
    assert together[1].pose == pytest.approx(alone.pose)


@pytest.mark.parametrize(("action", "ending"), [(0, "made no progress"), (1, "lost the line")])
def test_a_policy_that_stands_or_circles_ends_with_a_result(action, ending):
    given = {"sim": "twin", "track": "oval", "actions": [[0, 0], [2, 1.5]]}
    assert evaluate(lambda _: [action], **given)[0]["ending"] == ending


def test_a_lap_in_gazebo_is_measured_and_printed():
    (metrics,) = evaluate("qlearning", sim="gazebo", track="oval")
    assert metrics["lap_time_s"] == pytest.approx(
        load_track("oval").length_m / metrics["mean_speed_mps"], rel=0.02
    )
    header, *rows = table.as_text([metrics]).splitlines()
    assert header.split() == ["track:", "oval", "qlearning"]
    assert ["simulator", "gazebo"] in [row.split() for row in rows]
    assert not [row for row in rows if "decision time" in row or "minimum" in row]


def test_the_reference_for_three_actions_turns_at_two_metres_a_radian():
    expected_s = 2 * np.pi + (80 + 10 * np.pi - 4 * np.pi) / 3
    assert reference_lap_time_s(stadium(), Settings()) == pytest.approx(expected_s, rel=1e-4)


@pytest.mark.parametrize("top_mps", [4, 12])
def test_the_reference_for_other_actions_is_held_by_grip_or_top_speed(top_mps):
    speed_mps = min(top_mps, (fitted_dynamics().grip_mps2 * 10) ** 0.5)
    found = reference_lap_time_s(CIRCLE, Settings(actions=[[top_mps, 0]]))
    assert found == pytest.approx(LAP_M / speed_mps, rel=1e-4)


@pytest.mark.parametrize("reverse", [False, True])
def test_a_flying_lap_accelerates_out_of_corners_and_brakes_into_them(reverse):
    limits = {"grip_mps2": 5, "acceleration_mps2": 2.5, "braking_mps2": 7.5}
    dynamics, track = Dynamics(**fitted_dynamics()._asdict() | limits), stadium()
    speeds = speed_profile(track, dynamics, 10, reverse)
    # Corners go at 5 m/s. Each straight takes 15 m and 2 s up, 2 s at 10 m/s, 5 m and 2/3 s down.
    assert (track.spacing_m / speeds).sum() == pytest.approx(2 * np.pi + 2 * (4 + 2 / 3), rel=0.005)
    ten_metres_before_a_corner = speeds[round(10 / track.spacing_m)]
    assert ten_metres_before_a_corner == pytest.approx(75**0.5 if reverse else 10, rel=0.01)

from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.perception.camera import Camera
from f1_follow_line.perception.tracker import LineTracker
from f1_follow_line.settings.reading import load_settings
from f1_follow_line.sim import make_simulator
from f1_follow_line.sim.car import fitted_dynamics
from f1_follow_line.sim.twin.simulator import Twin
from f1_follow_line.task.progress import Odometer
from f1_follow_line.task.starts import StartingPlaces, Starts
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.selection import load_tracks
from f1_follow_line.track.track_set import TrackSet

RADIUS_M = 5.0
ANGLES = np.linspace(0, 2 * np.pi, 315, endpoint=False)
# It starts at the origin, heading along x and turning left.
CIRCLE = Track("circle", RADIUS_M * np.column_stack([np.sin(ANGLES), 1 - np.cos(ANGLES)]))
ZERO = np.zeros(1, int)


def start(pose):
    return Starts(
        ZERO, ZERO, np.zeros(1), ZERO.astype(bool), np.array([pose], float), np.uint64([0])
    )


def placed(pose=(0, 0, 0), **given):
    twin = Twin(load_settings(sim="twin", **given), [CIRCLE], 1)
    twin.reset(start(pose))
    return twin


def yaw_rate_after(linear, angular):
    twin, headings = placed(), []
    for _ in range(100):
        twin.step(np.array([[linear, angular]], float), np.ones(1, bool))
        headings.append(twin.reading.pose[0, 2])
    assert twin.reading.speed_mps[0] == pytest.approx(linear)
    return np.diff(np.unwrap(headings))[-1] / 0.05


def test_the_car_turns_as_told_until_it_runs_out_of_grip():
    assert yaw_rate_after(2, -1) == pytest.approx(-1)
    assert yaw_rate_after(10, 4) == pytest.approx(fitted_dynamics().grip_mps2 / 10)
    assert yaw_rate_after(0, 1) == 0


@given(st.floats(-0.4, 0.4), st.floats(1, 2.5))
def test_the_offset_is_where_the_circle_crosses_the_look_ahead(left_m, distance_m):
    line_left_m = RADIUS_M - np.sqrt(RADIUS_M**2 - distance_m**2)
    offset = placed((0, left_m, 0), look_ahead_m=distance_m).reading.offsets[0, 0]
    assert offset == pytest.approx((left_m - line_left_m) / distance_m, abs=1e-3)


def test_a_line_outside_the_picture_or_bent_away_is_not_seen():
    assert np.isnan(placed((0, 0, 1.0)).reading.offsets).all()
    offsets = placed(look_ahead_m=[1, 3, 5.5]).reading.offsets[0]
    assert np.isnan(offsets).tolist() == [False, False, True]


@pytest.mark.parametrize("side", [-1, 1])
def test_a_line_that_leaves_the_picture_reads_as_far_to_that_side(side):
    twin = placed((0, -side * 0.8, side * 1.0), look_ahead_m=[2, 3], camera_fov_rad=0.9)
    assert twin.reading.offsets[0] == pytest.approx([side, np.nan], nan_ok=True)


def test_the_picture_shows_the_line_where_the_twin_says():
    twin = placed((0, 0.3, 0.1))
    found = LineTracker(load_settings())(twin.frame(0))
    assert found[0] == pytest.approx(twin.reading.offsets[0, 0], abs=0.02)


@pytest.mark.parametrize("variation", [0, 1])
def test_cars_differ_only_when_asked_to(variation):
    env = FollowLineVectorEnv(50, sim="twin", variation=variation)
    env.reset(seed=0, options={"station_m": 0.0})
    for _ in range(5):
        *_, info = env.step(np.ones(50, int))
    assert (
        len(set(info["speed_mps"])) == len(set(info["offsets"][:, 0])) == (50 if variation else 1)
    )


def test_true_progress_is_measured_along_the_line_and_over_its_start():
    line, inside_m = Odometer(TrackSet([CIRCLE]), 1), 0.8
    line.reset(start((0, inside_m, 0)))
    total_m = 0
    for angle in np.arange(1, 71) * 0.1:
        radius = RADIUS_M - inside_m
        pose = radius * np.sin(angle), RADIUS_M - radius * np.cos(angle), angle
        line.update(np.array([pose]))
        total_m += line.advance_m[0]
        assert line.deviation_m[0] == pytest.approx(inside_m, abs=0.002)
    assert total_m == pytest.approx(7 * RADIUS_M, abs=0.02)


def test_the_twin_and_gazebo_agree_on_lines_that_are_lost_or_leave_the_picture():
    settings = load_settings(sim="gazebo", start_error_m=0.7, start_error_rad=1.0, track="hairpins")
    tracks = load_tracks(settings)
    grid, twin, pairs = StartingPlaces(settings, tracks), Twin(settings, tracks, 1), []
    with closing(make_simulator(settings, tracks, 1)) as gazebo:
        for key in range(150):
            starts = grid.draw(ZERO, np.uint64([key]))
            gazebo.reset(starts)
            twin.reset(starts)
            pairs.append((gazebo.reading.offsets[0, 0], twin.reading.offsets[0, 0]))
    seen, modelled = np.transpose(pairs)
    assert min(np.isnan(modelled).sum(), (abs(modelled) == 1).sum()) >= 5
    assert np.isclose(seen, modelled, atol=0.1, equal_nan=True).mean() > 0.95


def test_from_the_same_pose_the_twin_and_gazebo_agree_within_a_pixel():
    settings = load_settings(sim="gazebo", track=["default", "hairpins"])
    tracks = load_tracks(settings)
    grid, twin, apart = StartingPlaces(settings, tracks), Twin(settings, tracks, 1), []
    with closing(make_simulator(settings, tracks, 1)) as gazebo:
        for key in range(150):
            starts = grid.draw(ZERO, np.uint64([key]))
            gazebo.reset(starts)
            twin.reset(starts)
            apart.append(abs(gazebo.reading.offsets - twin.reading.offsets)[0, 0])
    assert np.max(apart) < Camera.from_settings(settings).offset_per_px(1.0)

import pickle
from contextlib import closing

import cv2
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.errors import SettingsError
from f1_follow_line.perception.camera import Camera
from f1_follow_line.perception.tracker import LineTracker
from f1_follow_line.settings import Settings
from f1_follow_line.sim.twin.camera import TwinCamera
from f1_follow_line.track.library import load_track

EIGHT = load_track("eight")
ROAD = (65, 65, 67)  # as Gazebo shows it


def twin(cars=1, **given):
    return FollowLineVectorEnv(cars, sim="twin", **given)


def camera(**given):
    drawn = TwinCamera(Settings(**given), [EIGHT], 0.0, np.zeros(3))
    rest = np.zeros(1, np.uint64), np.zeros(1)
    return lambda pose, size: drawn(size, [np.zeros(1, int), np.array([pose]), *rest])[0]


PLAIN = camera()


@given(st.floats(0, EIGHT.length_m), st.floats(-3, 3), st.floats(-4, 4), st.integers(8, 60))
def test_a_small_picture_is_the_large_one_shrunk(station_m, aside_m, turn_rad, width):
    pose = EIGHT.pose_at(station_m) + np.array([aside_m, 0, turn_rad])
    shrunk = cv2.resize(PLAIN(pose, (240, 4 * width)), (width, 30), interpolation=cv2.INTER_AREA)
    apart = np.abs(PLAIN(pose, (30, width)).astype(int) - shrunk)
    assert apart[12:].mean() < 2.5 and apart[:10].max() == 0


@pytest.mark.parametrize("pitch_rad", [-0.2, 0.0, 0.6, 1.57])
def test_the_line_is_where_a_pinhole_puts_it_and_as_wide(pitch_rad):
    settings = {"camera_pitch_rad": pitch_rad, "camera_height_m": 0.6}
    pose = EIGHT.pose_at(3.0)
    pose[:2] += 0.2 * np.array([-np.sin(pose[2]), np.cos(pose[2])])
    pinhole = Camera.from_settings(Settings(**settings))
    ahead_m = np.linspace(-1, 3, 4001)
    ahead_m = ahead_m[pinhole.depth_m(ahead_m) > 0.1]
    (left, rows), (right, _) = (pinhole.project(ahead_m, side) for side in (-0.15, -0.25))
    at = np.abs(rows - 110).argmin()
    red = camera(**settings)(pose, (120, 160))[110].astype(float) @ (1, -1, 0)
    cover = np.where(np.abs(np.arange(160) - left[at]) < 30, red / red.max(), 0)
    assert cover.sum() == pytest.approx(right[at] - left[at], abs=0.2)
    assert cover @ np.arange(160) / cover.sum() == pytest.approx((left + right)[at] / 2, abs=0.3)


def test_roads_that_cross_are_one_colour():
    apart = np.linalg.norm(EIGHT.points - np.roll(EIGHT.points, len(EIGHT.points) // 2, 0), axis=1)
    picture = PLAIN(EIGHT.pose_at(apart.argmin() * EIGHT.spacing_m - 0.3), (120, 160))
    assert np.abs(picture[100:, :40].astype(int) - ROAD).max() <= 2


@pytest.mark.parametrize("light", [1.0, 0.3])
def test_from_the_same_pose_it_shows_what_gazebo_does(light):
    given = {"track": ["eight", "hairpins"], "retina": True, "light": light}
    ours, px = twin(**given), Camera.from_settings(Settings()).offset_per_px(1.0)
    with closing(FollowLineVectorEnv(sim="gazebo", **given)) as gazebo:
        for seed in range(25):
            (retina,), (drawn,) = gazebo.reset(seed=seed)[0], ours.reset(seed=seed)[0]
            apart = np.abs(retina.astype(int) - drawn)
            assert apart[:10].max() <= 1 and apart[15:].mean() < 3  # barriers lie between
            found = [LineTracker(Settings())(env.frames()[0])[0] for env in (gazebo, ours)]
            assert abs(found[0] - found[1]) < px


@pytest.mark.parametrize(
    ("looks", "seen"),
    [
        ({"light": 0}, False),
        ({"camera_noise": 0.5, "light": 0.1}, False),
        ({"detect_colour": "blue"}, False),
        ({"line_width_m": 0.005}, False),
        ({"line_colour": "#555558"}, False),
        ({"line_colour": "blue", "light": 0.5, "camera_noise": 0.02, "variation": 1}, True),
    ],
)
def test_looks_that_blind_perception_lose_the_line(looks, seen):
    env, kept = twin(2, **looks), np.ones(2, bool)
    offsets, _ = env.reset(seed=0)
    for _ in range(150):
        offsets, _, lost, _, _ = env.step((offsets[:, 0] < -0.06) + 2 * (offsets[:, 0] > 0.06))
        if not (kept := kept & ~lost).any():
            break
    assert kept.tolist() == [seen] * 2


def test_noise_is_as_strong_as_in_a_frame_that_is_shrunk():
    noisy, clean = (twin(retina=True, camera_noise=noise) for noise in (0.05, 0))
    apart = noisy.reset(seed=0)[0].astype(int) - clean.reset(seed=0)[0]
    assert apart.std() == pytest.approx(0.05 * 255 / np.sqrt(4 * 5), rel=0.1)
    apart = noisy.frames()[0].astype(int) - clean.frames()[0]
    assert apart[70:, :50].std() == pytest.approx(0.05 * 255, rel=0.05)


def test_each_episode_has_its_own_look_whatever_the_batch_or_the_threads(monkeypatch):
    def pictures(cars, seed, threads):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        env = twin(cars, retina=True, retina_size=(96, 80), variation=1)
        env.reset(seed=seed, options={"station_m": 0.0})
        return pickle.loads(pickle.dumps(env)).step(np.zeros(cars, int))[0]

    batch = pictures(101, 0, 1)
    assert batch.shape == (101, 96, 80, 3)
    assert batch[:, 0].mean(axis=1).std(axis=0).min() > 25  # the sky
    assert batch[:, -1, :10].mean(axis=1).std(axis=0).min() > 15  # the road
    assert (pictures(101, 0, 3) == batch).all()
    assert (pictures(1, 70, 1)[0] == batch[70]).all()


@pytest.mark.parametrize("given", [{"look": "textured"}, {"retina_size": (64, 64)}])
def test_what_the_twin_would_ignore_is_refused(given):
    with pytest.raises(SettingsError, match=next(iter(given))):
        twin(**given)

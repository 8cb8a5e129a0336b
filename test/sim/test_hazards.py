"""What the twin gives a racer to cope with."""

import numpy as np
import pytest

from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.errors import TrackError
from f1_follow_line.settings import Settings
from f1_follow_line.sim.twin.hazards import _hide
from f1_follow_line.track.generator import generate_track
from f1_follow_line.track.library import save_track
from f1_follow_line.track.selection import load_tracks


@pytest.mark.parametrize(
    ("sight_m", "wall_m", "seen"), [(99, 99, 4), (5, 99, 2), (99, 1.9, 3), (99, 2.1, 4)]
)
def test_far_points_are_hidden_by_distance_or_by_a_wall(sight_m, wall_m, seen):
    # The ray to the last point passes 2 m to the side of the line at 4 m, and less at the others.
    distances, offsets = np.array([1.0, 4, 6, 8]), np.array([[0, 0, 0.25, 0.5]])
    _hide(np.arange(1), distances, np.array([sight_m]), np.array([wall_m]), offsets)
    assert np.isfinite(offsets).sum() == seen


def test_each_hazard_comes_in_its_share_of_the_episodes():
    env = FollowLineVectorEnv(4000, sim="twin", track="oval", hazards=0.2, look_ahead_m=[1, 6])
    offsets = env.reset(seed=0, options={"station_m": 0.0})[1]["offsets"]
    assert np.isnan(offsets[:, 1]).mean() == pytest.approx(0.2, abs=0.03)
    speeds = env.step(np.zeros(4000, int))[4]["speed_mps"]
    usual = np.median(speeds)
    assert (speeds < 0.99 * usual).mean() == pytest.approx(0.2, abs=0.03)  # late
    assert (speeds > 1.01 * usual).mean() == pytest.approx(0.2 * 0.8, abs=0.03)  # at once


def test_a_track_may_be_as_tight_as_the_actions_can_turn(tmp_path):
    track = generate_track(102, 300, 0.9, corner_m=1.2)
    assert 1.3 < track.min_radius_m < 2
    save_track(track, file := tmp_path / "sharp.csv")
    assert load_tracks(Settings(track=file, continuous=True))
    with pytest.raises(TrackError, match="no tighter than 2"):
        load_tracks(Settings(track=file))

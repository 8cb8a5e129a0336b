"""The shipped and the generated circuits."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from f1_follow_line.errors import TrackError
from f1_follow_line.track.generator import generate_track
from f1_follow_line.track.library import load_track, shipped_tracks


def close_pairs(track):
    """Return the points that are within 7 m by air but over 12 m apart by road."""
    pairs = KDTree(track.points[::4]).query_pairs(7, output_type="ndarray") * 4
    by_road_m = (pairs[:, 1] - pairs[:, 0]) * track.spacing_m
    return pairs[np.minimum(by_road_m, track.length_m - by_road_m) > 12]


def turns_both_ways(track):
    return track.curvature.min() < -0.02 and track.curvature.max() > 0.02


@pytest.mark.parametrize("name", ["default", "eight", "flowing", "hairpins", "oval"])
def test_shipped_tracks_are_drivable_and_start_on_a_straight(name):
    track = load_track(name)
    assert name in shipped_tracks()
    assert track.name == name
    assert track.min_radius_m >= 3
    assert np.abs(track.curvature[:50]).max() < 0.002
    assert name == "eight" or not len(close_pairs(track))


def test_the_default_track_is_neither_long_nor_twisty():
    track = load_track("default")
    assert 200 < track.length_m < 300
    assert turns_both_ways(track)
    assert track.turning_rad / track.length_m <= 0.055


def test_the_eight_crosses_squarely_away_from_the_start():
    track = load_track("eight")
    first, second = close_pairs(track).T
    assert len(first)
    assert np.abs(np.cos(track.headings[first] - track.headings[second])).max() < 0.1
    assert np.hypot(*(track.points[first] - track.points[0]).T).min() > 20


def test_an_unknown_name_lists_the_shipped_tracks():
    with pytest.raises(TrackError, match=r"monza: .*default, eight"):
        load_track("monza")


def test_loading_a_shipped_track_imports_nothing_heavy():
    code = (
        "import sys; from f1_follow_line.track.library import *;"
        "[load_track(name) for name in shipped_tracks()];"
        "assert not {'scipy', 'pyproj', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.integers(0, 2**64), st.floats(60, 600), st.floats(0, 1))
@example(0, 20_000, 1)
def test_generated_tracks_are_drivable(seed, length_m, difficulty):
    track = generate_track(seed, length_m, difficulty)
    assert track.length_m == pytest.approx(length_m)
    assert track.min_radius_m >= 3
    assert turns_both_ways(track)
    assert abs(track.curvature[0]) < 0.01
    assert not len(close_pairs(track))


def test_the_seed_decides_the_track():
    assert np.array_equal(generate_track(1).points, generate_track(1).points)
    assert not np.allclose(generate_track(1).points, generate_track(2).points)


def test_harder_tracks_turn_more_and_tighter():
    easy, hard = ([generate_track(seed, 400, level) for seed in range(10)] for level in (0, 1))
    assert sum(t.turning_rad for t in hard) > 1.5 * sum(t.turning_rad for t in easy)
    assert max(t.min_radius_m for t in hard) < np.median([t.min_radius_m for t in easy])


@pytest.mark.parametrize(
    "arguments", [{"seed": -1}, {"length_m": 59}, {"length_m": np.nan}, {"difficulty": 1.1}]
)
def test_values_out_of_range_are_refused(arguments):
    with pytest.raises(TrackError, match="must be"):
        generate_track(**{"seed": 0} | arguments)

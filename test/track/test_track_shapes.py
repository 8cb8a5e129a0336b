"""Loading and importing shapes whose measurements are known from geometry."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from f1_follow_line.errors import TrackError
from f1_follow_line.track import curves
from f1_follow_line.track.importing.importer import import_circuit
from f1_follow_line.track.library import load_track, save_track

quick = settings(derandomize=True, deadline=None, max_examples=20, database=None)


def circle(radius, count=100):
    return radius * np.exp(2j * np.pi * np.arange(count) / count)


def stadium(straight, radius, on_straight=200, on_bend=60):
    side = np.linspace(-straight / 2, straight / 2, on_straight, endpoint=False) - 1j * radius
    half = np.append(side, straight / 2 - 1j * circle(radius, 2 * on_bend)[:on_bend])
    return np.append(half, -half)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(curve):
        path = tmp_path_factory.mktemp("shape") / "shape.csv"
        np.savetxt(path, np.column_stack([curve.real, curve.imag]), delimiter=",")
        return path

    return save


def test_rounding_a_square_fully_gives_its_inner_circle():
    arcs = curves.rounded(np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]), np.ones(4))
    assert np.abs(arcs) == pytest.approx(1)


@quick
@given(st.floats(0.3, 200), st.integers(30, 500), st.complex_numbers(max_magnitude=1e6))
def test_loading_neither_scales_nor_moves(saved, radius, count, centre):
    track = load_track(str(saved(circle(radius, count) + centre)), min_radius_m=0.2)
    assert np.abs(track.points @ [1, 1j] - centre) == pytest.approx(radius, rel=0.002)
    assert track.min_radius_m == pytest.approx(radius, rel=0.01)
    assert track.spacing_m == pytest.approx(min(0.1, 2 * np.pi * radius / 400), rel=0.03)


def test_a_straight_given_by_its_two_ends_stays_straight(saved):
    x, y = load_track(str(saved(stadium(800, 30, on_straight=1, on_bend=8)))).points.T
    assert np.abs(y[np.abs(x) < 350]) == pytest.approx(30, abs=0.001)


def test_repeated_points_and_running_past_the_start_change_nothing(saved):
    lap = stadium(50, 5)
    clean = load_track(str(saved(lap)))
    for untidy in (lap.repeat(2), np.append(lap, lap[0]), np.append(lap, lap[:30])):
        assert load_track(str(saved(untidy))).points == pytest.approx(clean.points)


def test_an_open_path_is_refused(saved):
    with pytest.raises(TrackError, match=r"open: it ends 20\.0 m from its start"):
        load_track(str(saved(circle(10)[:51])))


def test_a_tight_corner_is_refused_with_the_way_out(saved):
    with pytest.raises(TrackError, match=r"0\.8 m, .* no tighter than 2\.0 m\.\nImport it"):
        load_track(str(saved(circle(0.8))))


@quick
@given(st.floats(0.001, 1000), st.floats(0, 6))
def test_import_gives_the_same_circuit_in_any_unit_and_direction(saved, unit, angle):
    track, _ = import_circuit(saved(stadium(50, 5) * unit * np.exp(1j * angle)))
    assert 3 <= track.min_radius_m < 3.02
    assert track.length_m == pytest.approx((100 + 10 * np.pi) * 3 / 5, rel=0.02)


@quick
@given(st.integers(0, 999), st.floats(0, 0.1), st.sampled_from([None, 1, 7]))
def test_a_noisy_lap_keeps_its_size_and_loads_back_unchanged(saved, seed, noise_m, scale):
    lap = stadium(50, 5)
    path = saved(lap + np.random.default_rng(seed).normal(0, noise_m, (len(lap), 2)) @ [1, 1j])
    track, _ = import_circuit(path, scale)
    assert track.length_m == pytest.approx(131.4 * (scale or 0.6), rel=0.05 if scale else 0.5)
    save_track(track, path.with_name("out.csv"))
    again = load_track(str(path.with_name("out.csv")))
    assert np.abs(again.points - track.points).max() < 1e-7
    assert np.abs(again.curvature - track.curvature).max() < 1e-5


@pytest.mark.parametrize("jump_m", [0.05, 0.2, 0.6, 4, 50])
def test_one_misplaced_point_does_not_blow_the_circuit_up(saved, jump_m):
    lap = stadium(50, 5)
    lap[100] -= 1j * jump_m
    assert import_circuit(saved(lap))[0].length_m < 250  # 79 m without it


def test_stretches_side_by_side_are_not_shrunk_together(saved):
    x, y = circle(1, 2000).real, circle(1, 2000).imag
    waisted = 500 * x + 1j * y * (4 + 400 * x**2)  # 8 m across at x = 0
    line = import_circuit(saved(waisted))[0].points
    line = line - line.mean(axis=0)
    assert 2 * np.hypot(*line.T).min() == pytest.approx(2, abs=0.05)


def test_a_crossing_does_not_stop_a_circuit_shrinking(saved):
    x, y = circle(1, 300).real, circle(1, 300).imag
    track, _ = import_circuit(saved(500 * x + 500j * x * y))
    assert track.min_radius_m == pytest.approx(3, abs=0.02)


def test_a_path_that_goes_out_and_back_is_refused(saved):
    out = circle(50, 400)[:200]
    with pytest.raises(TrackError, match="doubles back"):
        import_circuit(saved(np.append(out, out[::-1])))


@pytest.mark.parametrize(
    ("scale", "cause"), [(0, "above 0"), (np.nan, "above 0"), (0.1, "no tighter"), (1e6, "20 km")]
)
def test_an_unusable_scale_is_refused(saved, scale, cause):
    with pytest.raises(TrackError, match=cause):
        import_circuit(saved(circle(10)), scale)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from f1_follow_line.geometry import (
    angle_between,
    heading,
    heading_error,
    normalised,
    quaternion,
    seen_from,
)
from f1_follow_line.system import seeding

quaternions = st.tuples(*[st.floats(-1, 1)] * 4).filter(any).map(np.array)
sound = quaternions.filter(lambda q: np.abs(q).max() > 0.01)


@given(quaternions, st.sampled_from([1.0, 1e300]))
def test_any_quaternion_normalises_to_unit_length(q, size):
    assert np.linalg.norm(normalised(q * size)) == pytest.approx(1)


def test_a_zero_quaternion_is_no_rotation():
    assert normalised([[0, 0, 0, 0], [0, 0, 2, 0]]).tolist() == [[0, 0, 0, 1], [0, 0, 1, 0]]


@given(sound, sound)
def test_the_angle_between_two_is_scipys_whatever_their_signs(p, q):
    expected = (Rotation.from_quat(p).inv() * Rotation.from_quat(q)).magnitude()
    assert [angle_between(p, q), angle_between(-3 * p, q)] == pytest.approx(
        [expected] * 2, abs=1e-9
    )


def test_small_angles_stay_exact_in_float32():
    angles = np.linspace(0, 0.005, 501, dtype=np.float32)
    found = angle_between(quaternion(np.float32(0.7)), quaternion(np.float32(0.7) + angles))
    assert found.dtype == np.float32
    assert found == pytest.approx(angles, abs=1e-6)  # arccos moves in steps of 0.0007


@given(st.floats(-3.1, 3.1), st.floats(-1, 1), st.floats(-1, 1))
def test_a_heading_is_the_yaw_of_a_tilted_car(yaw, pitch, roll):
    q = Rotation.from_euler("ZYX", [yaw, pitch, roll]).as_quat()
    assert heading(-2 * q) == pytest.approx(yaw, abs=1e-9)


def test_a_heading_error_goes_the_short_way_round():
    assert heading_error([3.1, 0.1], [-3.1, 4 * np.pi]) == pytest.approx([2 * np.pi - 6.2, 0.1])


def test_a_car_facing_north_has_west_on_its_left():
    assert seen_from(np.array([5, 5, np.pi / 2]), np.array([4, 7])) == pytest.approx((2, 1))


def test_neighbouring_keys_give_even_and_unrelated_numbers():
    draws = seeding.uniform(np.arange(20_000, dtype=np.uint64), 3)
    assert np.histogram(draws, 10, (0, 1))[0] == pytest.approx([6000] * 10, rel=0.05)
    shifted = np.vstack([draws[:, 1:], draws[:, :-1]])
    assert np.corrcoef(shifted) == pytest.approx(np.eye(6), abs=0.03)

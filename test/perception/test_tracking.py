"""What the tracker makes of the ground: gaps, ends, bends and things that stand on it."""

import itertools
import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from photos import arc, band, floor_of, pinhole

from f1_follow_line.perception.tracker import LineTracker
from f1_follow_line.settings import Settings

RED, ROAD = np.array([200, 20, 20]), np.array([85, 85, 88])
CAMERAS = [pinhole(), pinhole((320, 240), 1.2, 0.25, 0.3), pinhole((320, 180), 1.9, 0.5, 0.5)]
cameras, sides = st.sampled_from(CAMERAS), st.sampled_from([-1, 1])
few = settings(max_examples=25)


def painted(cover):
    return (ROAD + cover[..., None] * (RED - ROAD)).round().astype(np.uint8)


def view(camera, *shape, where=lambda along_m: along_m < 9):
    """A line 0.1 m wide along an `arc`, painted only `where`."""
    ahead, right, ground = floor_of(camera)
    away, along = arc(ahead, right, *shape)
    return painted(band(away, 0.1) * where(along) * ground)


def with_box(frame, camera, ahead_m, right_m, size_m, height_m):
    corners, height_m = [], min(height_m, camera.height_m + ahead_m)  # in front of the lens
    for near, side, up in itertools.product((0, size_m), (-0.5, 0.5), (0, height_m)):
        lower = camera._replace(height_m=camera.height_m - up)
        corners.append(lower.project(ahead_m + near, -right_m - side * size_m))
    outline = cv2.convexHull((16 * np.array(corners)).round().astype(np.int32))
    return cv2.fillConvexPoly(frame, outline, RED.tolist(), shift=4)


def tracker_for(camera, *look_ahead_m):
    return LineTracker(Settings(look_ahead_m=look_ahead_m or 1), camera)


def crossing(distance_m, curvature):
    """The offset of a circle that starts under the lens."""
    return curvature * distance_m / (1 + math.sqrt(1 - (curvature * distance_m) ** 2))


@few
@given(cameras, st.floats(-0.4, 0.4), st.floats(0.2, 0.8), st.floats(0.1, 0.6))
def test_dashes_are_followed_in_every_frame(camera, curvature, dash_m, gap_m):
    gap_m = min(gap_m, dash_m)  # with longer gaps, some frames are missed
    tracker = tracker_for(camera)
    for gone_m in np.arange(0, 1.4, 0.17):
        frame = view(
            camera, 0, 0, curvature, where=lambda s, g=gone_m: (s + g) % (dash_m + gap_m) < dash_m
        )
        assert tracker(frame)[0] == pytest.approx(crossing(1, curvature), abs=0.1)


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize("gap_m", [0.5, 1, 1.5])
def test_a_gap_is_crossed_even_with_no_line_left_before_it(camera, gap_m):
    tracker = tracker_for(camera)
    for middle_m in np.arange(2.5, -1, -0.1):
        frame = view(camera, 0.1, 0.1, where=lambda s, m=middle_m: abs(s - m) > gap_m / 2)
        assert tracker(frame)[0] == pytest.approx(0.2, abs=0.05)


def test_far_points_are_read_over_gaps_too():
    camera, distances = pinhole((320, 240)), np.array([1.2, 2, 3, 4])
    tracker = tracker_for(camera, *distances)
    for gone_m in np.arange(0, 1, 0.1):
        frame = view(camera, 0.3, where=lambda s, g=gone_m: (s + g) % 1 < 0.6)
        assert tracker(frame) == pytest.approx(0.3 / distances, abs=0.02)


@few
@given(cameras, st.floats(-0.15, 0.15), st.floats(-0.3, 0.3), st.floats(0.3, 0.9))
def test_a_line_that_ends_is_lost(camera, aside_m, heading_rad, end_m):
    tracker = tracker_for(camera)
    assert np.isfinite(tracker(view(camera, aside_m, heading_rad)))
    assert np.isnan(tracker(view(camera, aside_m, heading_rad, where=lambda s: s < end_m)))


@few
@given(cameras, sides, st.floats(0.65, 0.93))
def test_a_line_that_bends_away_reads_as_far_to_that_side(camera, side, radius_m):
    tracker = tracker_for(camera, 1, 2)
    tracker(view(camera))
    near, far = tracker(view(camera, 0, 0, side / radius_m))
    assert near == side
    assert math.isnan(far)
    assert tracker(view(camera, 0, 0, side * 0.4))[0] == pytest.approx(side * 0.209, abs=0.01)


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize(("arms", "offset"), [((-9, 0.05), -1), ((-0.05, 9), 1), ((-9, 9), None)])
def test_a_square_corner_shows_the_way_and_a_t_does_not(camera, arms, offset):
    ahead, right, _ = floor_of(camera)
    across = band(ahead - 0.8, 0.1) * (arms[0] < right) * (right < arms[1])
    frame = painted(np.maximum(band(right, 0.1) * (ahead < 0.8), across))
    assert tracker_for(camera)(frame)[0] == pytest.approx(offset or math.nan, nan_ok=True)


@given(sides, st.floats(1.15, 3))
def test_a_line_that_the_car_has_left_is_lost(side, aside_m):
    assert np.isnan(tracker_for(CAMERAS[0])(view(CAMERAS[0], side * aside_m)))


@few
@given(cameras, st.floats(0.3, 2), st.floats(-0.4, 0.4), st.floats(0.06, 0.4), st.floats(0.2, 2))
def test_an_upright_object_is_not_a_line(camera, ahead_m, offset, size_m, height_m):
    frame = view(camera, where=lambda s: s < 0.25)
    frame = with_box(frame, camera, ahead_m, offset * ahead_m, size_m, height_m + size_m / 2)
    assert np.isnan(tracker_for(camera)(frame))


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize("beyond_m", [0, 0.5])
def test_a_car_stops_short_of_a_post_at_the_lines_end(camera, beyond_m):
    tracker = tracker_for(camera)
    for end_m in np.arange(2, 0.3, -0.05):
        frame = view(camera, where=lambda s, e=end_m: s < e)
        seen = np.isfinite(tracker(with_box(frame, camera, end_m + beyond_m, 0, 0.1, 1))[0])
        assert seen if end_m > 1.3 else not seen or end_m > 0.7


def test_a_post_beside_the_line_does_not_hide_it():
    frame = with_box(view(CAMERAS[0], 0.3), CAMERAS[0], 0.7, -0.05, 0.1, 1)
    assert tracker_for(CAMERAS[0])(frame) == pytest.approx([0.3], abs=0.01)


@few
@given(cameras, st.floats(0.9, 2.25))
def test_a_crossing_is_driven_straight_over(camera, angle_rad):
    (ahead, right, ground), tracker = floor_of(camera), tracker_for(camera)
    for at_m in np.arange(1.6, 0.3, -0.13):
        other = (ahead - at_m) * math.sin(angle_rad) - (right - 0.1) * math.cos(angle_rad)
        frame = painted(np.maximum(band(right - 0.1, 0.1), band(other, 0.1)) * ground)
        assert tracker(frame) == pytest.approx([0.1], abs=0.12 if abs(at_m - 1) < 0.2 else 0.02)


@few
@given(cameras, st.floats(0.5, 5), st.floats(-2, 2))
def test_a_pixel_shows_the_ground_that_projects_to_it(camera, ahead_m, left_m):
    ahead, right, _ = camera.ground(*camera.project(ahead_m, left_m))
    assert (ahead, right) == pytest.approx((ahead_m, -left_m), abs=1e-9)

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from f1_follow_line.perception.camera import Camera
from f1_follow_line.perception.lens import Lens
from f1_follow_line.settings import Settings

FOCAL_X, FOCAL_Y, COLUMN, ROW = 200.0, 210.0, 165.0, 115.0


def info(k=(FOCAL_X, FOCAL_Y, COLUMN, ROW), size=(320, 240), roi=(0, 0, 0, 0), **more):
    fields = {"d": [], "distortion_model": "plumb_bob", "binning_x": 0, "binning_y": 0, **more}
    return SimpleNamespace(
        k=[k[0], 0, k[2], 0, k[1], k[3], 0, 0, 1],
        width=size[0],
        height=size[1],
        roi=SimpleNamespace(x_offset=roi[0], y_offset=roi[1], width=roi[2], height=roi[3]),
        **fields,
    )


def stretch(model, d, r):
    """The models' own equations, for a ray that is `r` from the axis at unit depth."""
    if model == "equidistant":
        angle = np.arctan(r)
        return angle * (1 + d[0] * angle**2) / r
    return (1 + d[0] * r**2 + d[1] * r**4) / (1 + (d[5] if d[5:] else 0) * r**2)


@examples(max_examples=60)
@given(
    lens=st.sampled_from([
        ("plumb_bob", [0, 0, 0, 0, 0]),
        ("plumb_bob", [-0.3, 0.08, 0, 0, 0]),
        ("rational_polynomial", [0.1, 0, 0, 0, 0, 0.5, 0, 0]),
        ("equidistant", [0, 0, 0, 0]),
        ("equidistant", [0.1, 0, 0, 0]),
    ]),
    right=st.floats(-0.55, 0.55),
    down=st.floats(0.05, 0.4),
    roi=st.sampled_from([(0, 0, 320, 240), (20, 100, 280, 140)]),
    binning=st.sampled_from([1, 2]),
    upside_down=st.booleans(),
)  # fmt: skip
def test_a_spot_lands_where_a_pinhole_would_show_it(lens, right, down, roi, binning, upside_down):
    model, d = lens
    bent = stretch(model, d, np.hypot(right, down))
    rows, columns = np.mgrid[:240, :320]
    away = np.hypot(columns - COLUMN - FOCAL_X * right * bent, rows - ROW - FOCAL_Y * down * bent)
    x, y, width, height = roi
    spot = 255 * np.exp(-(away[y : y + height, x : x + width] ** 2) / 12)
    spot = spot.reshape(height // binning, binning, width // binning, binning).mean(axis=(1, 3))
    frame = np.dstack([spot] * 3).astype(np.uint8)

    described = info(roi=roi, d=d, distortion_model=model, binning_x=binning, binning_y=binning)
    lens = Lens(Settings(camera_upside_down=upside_down), frame.shape, described)
    weights, camera = lens(frame)[..., 0], lens.camera
    row, column = (np.average(each, weights=weights) for each in np.indices(weights.shape))
    ray = (
        (column - camera.centre_column) / camera.focal_x_px,
        (row - camera.centre_row) / camera.focal_y_px,
    )
    assert ray == pytest.approx((-right, -down) if upside_down else (right, down), abs=0.002)


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        (info(k=(400, 400, 319.5, 239.5)), "far from the middle"),
        (info(k=(160, 160, 127.5, 95.5)), "far from the middle"),
        (info(k=(200, 200, 159.5, 89.5)), "far from the middle"),
        (info(k=(200, 200, np.nan, 120)), "far from the middle"),
        (info(k=(1, 1, 160, 120)), "focal lengths"),
        (info(k=(200, -200, 160, 120)), "focal lengths"),
        (info(k=(400, 400, 320, 180), size=(640, 360)), "another shape"),
        (info(roi=(100, 0, 320, 240)), "roi"),
        (info(d=[0.1], distortion_model="omni"), "omni"),
        (info(d=[np.inf]), "distortion"),
    ],
)
def test_a_camera_info_that_cannot_be_right_is_named_and_left_out(wrong, reason, caplog):
    assert Lens(Settings(), (240, 320), wrong).camera == Camera.from_settings(
        Settings(), (240, 320)
    )
    assert "camera_info" in caplog.text
    assert reason in caplog.text


def test_resized_frames_scale_the_lens():
    described = info(k=(400, 440, 319.5, 239.5), size=(640, 480))
    assert Lens(Settings(), (120, 160), described).camera[:6] == (160, 120, 100, 110, 79.5, 59.5)


def test_a_rectified_frame_is_not_corrected_twice():
    described = info(d=[-0.3], p=[150, 0, 160, 0, 0, 155, 120, 0, 0, 0, 1, 0])
    lens, frame = Lens(Settings(), (240, 320), described, True), np.zeros((240, 320, 3), np.uint8)
    assert lens.camera[2:6] == (150, 155, 160, 120)
    assert np.shares_memory(lens(frame), frame)

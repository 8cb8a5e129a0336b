import array
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from f1_follow_line.errors import F1Error
from f1_follow_line.perception.encodings import ENCODINGS, to_rgb

COLOUR = (200, 90, 30)
Y, U, V = 116, 85, 181  # that colour by BT.601
HEIGHT, WIDTH = 8, 12
# The bytes that repeat over the picture, row by row.
PATTERNS = {
    "rgb8": [[200, 90, 30]],
    "bgr8": [[30, 90, 200]],
    "8UC3": [[30, 90, 200]],
    "rgba8": [[200, 90, 30, 255]],
    "bgra8": [[30, 90, 200, 255]],
    "rgb16": [[7, 200, 7, 90, 7, 30]],
    "bgr16": [[7, 30, 7, 90, 7, 200]],
    "yuv422_yuy2": [[Y, U, Y, V]],
    "yuyv": [[Y, U, Y, V]],
    "yuv422": [[U, Y, V, Y]],
    "uyvy": [[U, Y, V, Y]],
    "nv12": [[Y, Y]] * HEIGHT + [[U, V]] * (HEIGHT // 2),
    "nv21": [[Y, Y]] * HEIGHT + [[V, U]] * (HEIGHT // 2),
    "bayer_rggb8": [[200, 90], [90, 30]],
    "bayer_bggr8": [[30, 90], [90, 200]],
    "bayer_gbrg8": [[90, 30], [200, 90]],
    "bayer_grbg8": [[90, 200], [30, 90]],
}


def painted(encoding):
    pattern = np.array(PATTERNS[encoding], np.uint8)
    across = WIDTH // 2 if encoding.startswith(("yu", "uy", "nv", "bayer")) else WIDTH
    return np.tile(pattern, (max(HEIGHT // len(pattern), 1), across))


def raw(rows, encoding, padding=0, **fields):
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    usual = {"height": HEIGHT, "width": WIDTH, "step": rows.shape[1], "is_bigendian": 0}
    data = array.array("B", rows.tobytes())
    return SimpleNamespace(encoding=encoding, data=data, **usual | fields)


def compressed(pixels, kind):
    return SimpleNamespace(format=kind, data=cv2.imencode(".png", pixels)[1].ravel())


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize("encoding", PATTERNS)
def test_every_encoding_gives_the_same_colour(encoding, padding):
    message = raw(painted(encoding), encoding, padding)
    frame = to_rgb(message)
    np.testing.assert_allclose(frame, np.full((HEIGHT, WIDTH, 3), COLOUR), atol=2)
    is_view = np.shares_memory(frame, np.frombuffer(message.data, np.uint8))
    assert is_view == encoding.startswith(("rgb", "bgr", "8UC"))


def test_a_step_that_counts_both_planes_of_nv21_is_understood():
    frame = to_rgb(raw(painted("nv21"), "nv21", step=WIDTH * 3 // 2))
    np.testing.assert_allclose(frame[-1, -1], COLOUR, atol=2)


@pytest.mark.parametrize(
    ("encoding", "kind", "factor"),
    [("mono8", "u1", 1), ("mono16", "<u2", 256), ("mono16", ">u2", 256)],
)
def test_grey_keeps_each_pixel_in_its_place(encoding, kind, factor):
    grey = np.arange(HEIGHT * WIDTH).reshape(HEIGHT, WIDTH)
    rows = (grey * factor).astype(kind).view(np.uint8)
    frame = to_rgb(raw(rows, encoding, 3, is_bigendian=">" in kind))
    np.testing.assert_equal(frame, np.dstack([grey] * 3))


@pytest.mark.parametrize(
    ("kind", "given_to_opencv"),
    [
        ("rgb8; png compressed bgr8", "bgr8"),
        ("bgr8; png compressed bgr8", "bgr8"),
        ("rgb8; png compressed rgb8", "rgb8"),
        ("bgr8; png compressed rgb8", "rgb8"),
        ("rgb8; png compressed ", "rgb8"),
        ("bayer_grbg8; png compressed ", "bayer_grbg8"),
        ("png", "bgr8"),
        ("rgb8", "bgr8"),
        ("", "bgr8"),
    ],
)
def test_a_compressed_frame_has_the_colour_order_that_it_states(kind, given_to_opencv):
    pixels = painted(given_to_opencv).reshape(HEIGHT, WIDTH, -1)
    np.testing.assert_equal(to_rgb(compressed(pixels, kind)), np.full((HEIGHT, WIDTH, 3), COLOUR))


@pytest.mark.parametrize(
    "message",
    [
        raw(painted("rgb8"), "nonsense"),
        raw(painted("rgba8"), "32FC1"),
        raw(painted("rgb8")[1:], "rgb8"),
        raw(painted("nv21")[:HEIGHT], "nv21"),
        raw(painted("rgb8"), "rgb8", step=3),
        raw(painted("rgb8"), "rgb8", height=0),
        SimpleNamespace(format="jpeg", data=b"123"),
        SimpleNamespace(format="jpeg", data=b""),
    ],
)
def test_a_frame_that_cannot_be_read_is_an_error_that_lists_the_encodings(message):
    with pytest.raises(F1Error, match="bgra8"):
        to_rgb(message)


@given(st.sampled_from(list(ENCODINGS)), *[st.integers(0, 12)] * 3, st.integers(0, 200))
def test_any_sizes_give_the_stated_picture_or_that_error(encoding, height, width, step, size):
    message = raw(np.zeros((1, size), np.uint8), encoding, height=height, width=width, step=step)
    try:
        frame = to_rgb(message)
    except F1Error:
        return
    assert (frame.shape, frame.dtype) == ((height, width, 3), np.uint8)

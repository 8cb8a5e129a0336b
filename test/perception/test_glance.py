import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from f1_follow_line.perception.glance import SIZE, shows_line

GREY, WOOD = (90, 90, 92), (150, 110, 70)


def sees(frame, colour="red"):
    small = cv2.resize(np.uint8(frame.clip(0, 255)), SIZE[::-1], interpolation=cv2.INTER_AREA)
    return shows_line(small[None], colour)[0]


def ground(colour, seed=0):
    """Mottled, darker in the corners, and half in shadow."""
    row, column = np.indices((120, 160))
    light = (1 - ((row - 60) ** 2 + (column - 80) ** 2) / 20_000) * np.where(row > column, 0.5, 1)
    mottled = cv2.resize(np.random.default_rng(seed).uniform(0.8, 1.2, (12, 16)), (160, 120))
    return (light * mottled)[..., None] * colour


@given(
    st.sampled_from([(230, 0, 0), (76, 0, 0), (255, 150, 160), (200, 60, 30)]),
    st.sampled_from([GREY, (20, 20, 20), (60, 120, 60), (210, 210, 200)]),
    st.integers(30, 130),
    st.integers(30, 130),
    st.integers(5, 30),
)
def test_a_line_is_seen_from_dark_red_to_pink_on_any_ground(paint, floor, near, far, width):
    frame = cv2.line(ground(floor), (near, 130), (far, 45), paint, width)
    assert sees(frame) and not sees(frame, "blue")


@pytest.mark.parametrize(("colour", "paint"), [("white", 240), ("black", 10)])
def test_a_line_with_no_hue_is_seen(colour, paint):
    assert sees(
        cv2.line(np.full((120, 160, 3), 130.0), (80, 130), (90, 45), (paint,) * 3, 10), colour
    )


@pytest.mark.parametrize("floor", [GREY, WOOD, (200, 40, 30), (3, 3, 3), (255, 255, 255)])
def test_bare_ground_or_a_finger_on_the_lens_is_no_line(floor):
    assert not any(sees(ground(floor, seed)) for seed in range(20))


@pytest.mark.parametrize("grain_px", [1, 2, 4, 8])
@pytest.mark.parametrize("highest", [16, 256])
def test_noise_is_no_line(grain_px, highest):
    blocks = np.random.default_rng(0).integers(highest, size=(30, 120, 160, 3))
    assert not any(
        sees(each[np.arange(120) // grain_px][:, np.arange(160) // grain_px]) for each in blocks
    )


def test_a_red_spot_or_a_stripe_across_the_road_is_no_line():
    assert not sees(cv2.circle(ground(GREY), (80, 90), 6, (230, 0, 0), -1))
    assert not sees(cv2.line(ground(GREY), (0, 90), (160, 95), (230, 0, 0), 12))

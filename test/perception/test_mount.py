import json
import math

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from tape import tape_picture

from f1_follow_line.perception.camera import Camera
from f1_follow_line.perception.mount import measure_mount
from f1_follow_line.settings import Settings

KNOWN = ("--line-width-m", 0.05, "--camera-fov-rad", 1.2)


@settings(max_examples=12)
@given(
    height=st.floats(0.1, 0.3),
    pitch=st.floats(0, 1.2),
    left=st.floats(-0.04, 0.04),
    askew=st.floats(-0.3, 0.3),
    noise=st.sampled_from([0, 8]),
    quality=st.sampled_from([None, 75]),
)
def test_height_and_pitch_are_found_wherever_the_tape_lies(**scene):
    camera = Camera.from_settings(Settings(camera_fov_rad=1.2), (240, 320))
    found = measure_mount(tape_picture(**scene), camera, "red", 0.05)
    assert found.height_m == pytest.approx(scene["height"], rel=0.03)
    assert found.pitch_rad == pytest.approx(scene["pitch"], abs=math.radians(1))


def test_mount_prints_settings_for_an_upside_down_camera_and_blue_tape(f1):
    cv2.imwrite("a.jpg", tape_picture(colour=(30, 60, 200), askew=0.4)[::-1, ::-1, ::-1])
    words = "mount", "a.jpg", *KNOWN, "--detect-colour", "blue", "--camera-upside-down"
    found = json.loads(f1(*words, "--json").out)
    assert found == pytest.approx({"camera_height_m": 0.2, "camera_pitch_rad": 0.4}, abs=0.005)
    assert yaml.safe_load(f1(*words).out) == found


@pytest.mark.parametrize(
    ("picture", "words", "cause"),
    [
        (lambda: np.full((120, 160, 3), 99, np.uint8), KNOWN, "no red tape"),
        (lambda: tape_picture(bend=1), KNOWN, "not straight"),
        (lambda: tape_picture(size=(160, 120), tape=0.012), KNOWN, "too thin"),
        (lambda: tape_picture()[::-1, ::-1], KNOWN, "upside down"),
        (tape_picture, KNOWN[:2], "--camera-fov-rad"),
        (tape_picture, KNOWN[2:], "--line-width-m"),
    ],
)
def test_mount_says_why_it_cannot_measure(f1, picture, words, cause):
    cv2.imwrite("a.png", picture()[..., ::-1])
    out, error = f1("mount", "a.png", *words, "--json")
    assert not out
    assert cause in error

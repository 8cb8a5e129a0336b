import array
import math

import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from ros_probe import picture
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from f1_follow_line.errors import SettingsError, SimulatorError
from f1_follow_line.perception.camera import Camera
from f1_follow_line.ros import messages
from f1_follow_line.ros.images import to_rgb
from f1_follow_line.ros.wheels import limited
from f1_follow_line.settings import Settings

FRAME = picture(100)
CONVERSIONS = {
    "bgr8": cv2.COLOR_RGB2BGR,
    "rgba8": cv2.COLOR_RGB2RGBA,
    "bgra8": cv2.COLOR_RGB2BGRA,
    "yuv422_yuy2": cv2.COLOR_RGB2YUV_YUY2,
    "yuv422": cv2.COLOR_RGB2YUV_UYVY,
}


def raw(pixels, encoding, padding=0):
    rows = np.pad(pixels.reshape(len(pixels), -1), ((0, 0), (0, padding)), constant_values=255)
    height, width = pixels.shape[:2]
    data = array.array("B", rows.tobytes())
    return Image(height=height, width=width, encoding=encoding, step=rows.shape[1], data=data)


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize("encoding", ["rgb8", *CONVERSIONS])
def test_every_encoding_gives_the_same_picture(encoding, padding):
    pixels = FRAME if encoding == "rgb8" else cv2.cvtColor(FRAME, CONVERSIONS[encoding])
    message = raw(pixels, encoding, padding)
    frame = to_rgb(message)
    np.testing.assert_allclose(frame, FRAME.astype(int), atol=2)
    is_view = np.shares_memory(frame, np.frombuffer(message.data, np.uint8))
    assert is_view or encoding.startswith("yuv")
    assert message.encoding == encoding


@pytest.mark.parametrize("grey", [False, True])
def test_a_compressed_frame_comes_out_as_rgb(grey):
    pixels = FRAME[..., 0] if grey else FRAME[..., ::-1]
    data = array.array("B", cv2.imencode(".png", pixels)[1].tobytes())
    expected = FRAME[..., [0, 0, 0]] if grey else FRAME
    assert (to_rgb(CompressedImage(format="png", data=data)) == expected).all()


@pytest.mark.parametrize(
    "message",
    [
        Image(),
        Image(height=120, width=160, encoding="rgb8", step=480, data=[0] * 99),
        Image(height=2, width=9, encoding="rgb8", step=3, data=[0] * 6),
        raw(FRAME, "nonsense"),
        raw(np.zeros((4, 4, 4), np.uint8), "32FC1"),
        CompressedImage(format="jpeg", data=[1, 2, 3]),
        CompressedImage(),
    ],
)
def test_a_frame_that_cannot_be_read_is_an_error_that_lists_the_encodings(message):
    with pytest.raises(SimulatorError, match="bgra8"):
        to_rgb(message)


def test_a_line_to_the_right_has_negative_y_and_an_unseen_point_nan():
    line = messages.line_message(Time(), (1.0, 2.0, 3.0), np.array([0.25, -0.5, np.nan]))
    near, middle, far = line.polygon.points
    assert (near.x, near.y, middle.x, middle.y, far.x) == (1, -0.25, 2, 1, 3)
    assert math.isnan(far.y)
    np.testing.assert_equal(messages.line_offsets(line, (1, 2, 3)), [0.25, -0.5, np.nan])
    with pytest.raises(SettingsError, match="same policy"):
        messages.line_offsets(line, (1, 2, 4))


def test_camera_info_is_scaled_to_the_frame_and_ignored_when_empty():
    camera = Camera.from_settings(Settings())
    info = CameraInfo(width=640, height=480, k=[400.0, 0, 319.5, 0, 440, 239.5, 0, 0, 1])
    assert messages.calibrated(camera, info)[:6] == (160, 120, 100, 110, 79.5, 59.5)
    assert messages.calibrated(camera, CameraInfo()) == camera
    assert messages.calibrated(camera, messages.camera_info_message(camera)) == camera


def test_max_speed_keeps_the_curve():
    assert limited(2.0, 1.0, 0.5) == (0.5, 0.25)
    assert limited(0.4, 1.0, 0.5) == (0.4, 1.0)

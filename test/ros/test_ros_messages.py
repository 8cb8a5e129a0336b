import math

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from scipy.spatial.transform import Rotation

from f1_follow_line.errors import SettingsError
from f1_follow_line.nodes.telemetry import camera_transforms
from f1_follow_line.perception.camera import Camera
from f1_follow_line.perception.lens import Lens
from f1_follow_line.ros import messages
from f1_follow_line.ros.guard import limited
from f1_follow_line.settings import Settings


def test_a_line_to_the_right_has_negative_y_and_an_unseen_point_nan():
    line = messages.line_message(Time(), (1.0, 2.0, 3.0), np.array([0.25, -0.5, np.nan]))
    near, middle, far = line.polygon.points
    assert (near.x, near.y, middle.x, middle.y, far.x) == (1, -0.25, 2, 1, 3)
    assert math.isnan(far.y)
    np.testing.assert_equal(messages.line_offsets(line, (1, 2, 3)), [0.25, -0.5, np.nan])
    with pytest.raises(SettingsError, match="same policy"):
        messages.line_offsets(line, (1, 2, 4))


def test_our_camera_info_describes_our_camera():
    camera = Camera.from_settings(Settings(camera_fov_rad=1.0))
    assert Lens(Settings(), (120, 160), messages.camera_info_message(camera)).camera == camera


@pytest.mark.parametrize("pitch_rad", [-0.1, 0.0, 0.7])
def test_the_transforms_put_a_point_of_the_line_where_the_camera_shows_it(pitch_rad):
    settings = Settings(camera_pitch_rad=pitch_rad)
    frames = {each.child_frame_id: each.transform for each in camera_transforms(settings)}

    def pose(frame):
        q, shift = frames[frame].rotation, frames[frame].translation
        return Rotation.from_quat([q.x, q.y, q.z, q.w]), np.array([shift.x, shift.y, shift.z])

    turn, shift = pose(messages.line_message(Time(), [], np.empty(0)).header.frame_id)
    point = turn.apply([1.5, 0.4, 0]) + shift
    turn, shift = pose("camera_optical")
    right, down, ahead = turn.inv().apply(point - shift)
    pixel = 79.5 + 80 * right / ahead, 59.5 + 80 * down / ahead
    assert pixel == pytest.approx(Camera.from_settings(settings).project(1.5, 0.4))


def test_max_speed_keeps_the_curve():
    assert limited(2.0, 1.0, 0.5) == (0.5, 0.25)
    assert limited(0.4, 1.0, 0.5) == (0.4, 1.0)

"""The guard in a closed loop with a mock robot, on a clock of the test's own."""

import numpy as np
import pytest
from mock_robot import World, jpeg
from std_msgs.msg import Header

from f1_follow_line.perception.encodings import to_rgb
from f1_follow_line.ros.guard import Guard, Picture
from f1_follow_line.ros.images import Changes
from f1_follow_line.ros.messages import image_message

PERIOD_S = 0.05


class Drive:
    def __init__(self, world, late_s=0.0, pack=image_message):
        self.world, self._late_s, self._pack = world, late_s, pack
        self._guard, self._changes, self._now_s = Guard(1.0, True), Changes(), 0.0

    def __call__(self, command, seconds):
        """Hold a command for a time, and return the speeds that were allowed."""
        speeds = []
        for _ in range(round(seconds / PERIOD_S)):
            self._now_s += PERIOD_S
            self.world.move(self._now_s, PERIOD_S)
            image = self._pack(self.world.photo(self._now_s), Header())
            self._guard.see(self._changes(image, to_rgb(image)), self._now_s)
            self.world.command = self._guard.allow(command, 3.0, self._late_s, 0.0, self._now_s)
            speeds.append(self.world.command[0])
        return np.array(speeds)


CAMERAS = pytest.mark.parametrize(
    ("noise", "pack"), [(0, image_message), (3, image_message), (10, image_message), (5, jpeg)]
)


@CAMERAS
@pytest.mark.parametrize("fresh_noise", [False, True])
@pytest.mark.parametrize(("angular", "limit_s"), [(0.0, 0.9), (0.5, 0.4)])
def test_a_frozen_picture_stops_the_car_until_it_thaws(noise, pack, fresh_noise, angular, limit_s):
    drive = Drive(World(noise), pack=pack)
    for turn in 0.5, -0.5, -0.5, 0.5:
        assert drive((1.0, turn), 0.25).all()
    drive.world.frozen, drive.world.fresh_noise = True, fresh_noise
    assert not drive((1.0, angular), 2)[round(limit_s / PERIOD_S) :].any()
    drive.world.frozen = False
    assert drive((1.0, angular), 0.2).all()


@CAMERAS
@pytest.mark.parametrize("lag_s", [0.0, 0.15])
@pytest.mark.parametrize(("radius_m", "command"), [(None, (0.3, 0.0)), (4.0, (3.0, 0.75))])
def test_a_plain_floor_is_no_reason_to_stop(noise, pack, lag_s, radius_m, command):
    speeds = Drive(World(noise, radius_m=radius_m, lag_s=lag_s), pack=pack)(command, 8)
    assert (speeds == command[0]).all()


@pytest.mark.parametrize("delay_s", [1.0, 1.5])
@pytest.mark.parametrize("stamps", ["true", "unknown", "fresh"])
def test_the_car_covers_less_than_it_looks_ahead_in_a_frames_age(delay_s, stamps):
    late_s = {"true": delay_s, "unknown": None, "fresh": 0.0}[stamps]
    speeds = Drive(World(3, delay_s), late_s)((3.0, 0.0), 6)
    # Stamps that say "fresh" are believed until the picture's first answer.
    assert speeds[40 * (stamps == "fresh") :].max() * delay_s <= 1
    assert speeds[-40:].mean() * delay_s > 0.6


@pytest.mark.parametrize("delay_s", [2.0, 3.0, 4.5])
def test_it_waits_out_very_old_frames_with_no_stamps(delay_s):
    speeds = Drive(World(3, delay_s), None)((3.0, 0.0), 10)
    covered_m = np.convolve(speeds * PERIOD_S, np.ones(round(delay_s / PERIOD_S)))
    assert 0.8 < covered_m.max() <= 1.02


def test_a_scene_that_moves_now_and_then_does_not_excuse_late_stamps():
    drive = Drive(World(3, delay_s=1.0), late_s=1.0)
    for step in range(8):
        drive.world.end_m = 1 + step % 2  # someone walks over the line
        assert drive((3.0, 0.0), 0.6).max() <= 1


@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize("late_s", [None, 0.9])
def test_fresh_frames_with_useless_stamps_drive_at_full_speed(noise, late_s):
    assert (Drive(World(noise, lag_s=0.1), late_s)((3.0, 0.0), 3)[40:] == 3).all()


def test_late_stamps_that_become_usable_after_the_pictures_answer_do_not_slow_the_car():
    guard = Guard(1.0, watching=True)
    for frame in range(40):
        now_s, answered = frame / 20, frame >= 12
        guard.see(Picture.MOVED if answered else Picture.STILL, now_s)
        linear, _ = guard.allow((3.0, 0.0), 3.0, 1.0 if frame >= 20 else None, 0.0, now_s)
    assert linear == 3

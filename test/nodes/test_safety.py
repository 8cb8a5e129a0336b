"""Each way to drive a robot, with real processes, stops or slows when it must."""

import os
import signal
import sys
import time

import psutil
import pytest
from mock_robot import MockRobot
from ros_probe import until

from f1_follow_line.ros.messages import stamp_ns

GYMNASIUM = """
import logging, sys
from f1_follow_line.env import FollowLineEnv
logging.basicConfig()
retina = sys.argv[2] == "picture"  # and then the colour must not matter
env = FollowLineEnv(sim="ros", namespace=sys.argv[1], max_speed=3, episode_steps=10**6,
                    retina=retina, line_colour="blue" if retina else "red")
observation, _ = env.reset()
while True:
    action = 0 if retina or abs(observation[0]) < 0.1 else 1 + (observation[0] > 0)
    observation, _, lost, _, _ = env.step(int(action))
    if lost and not retina:
        observation, _ = env.reset()
"""
SECOND = 10**9


def start(probe, way):
    """Return the process that drives."""
    if way == "f1 drive":
        return probe.f1("drive", "--sim=ros", f"--namespace={probe.namespace}", "--max-speed=3")
    if way == "nodes":
        probe.start("perception")
        return probe.start("driver", max_speed=3)
    return probe.run([sys.executable, "-c", GYMNASIUM, probe.namespace, way])


def speed(robot):
    return robot.command[0]


def stands(robot):
    until(lambda: not speed(robot), 5)
    time.sleep(0.3)
    place = robot.place
    time.sleep(0.7)
    return robot.place == place


@pytest.mark.parametrize("way", ["f1 drive", "nodes", "line", "picture"])
def test_a_frozen_picture_and_ctrl_z_each_stop_the_robot_for_as_long_as_they_last(probe, way):
    robot = MockRobot(probe.node, lambda _: 0, int, compressed=way != "nodes", noise=3)
    process = start(probe, way)
    until(lambda: speed(robot) > 1.5)
    robot.frozen = True
    assert stands(robot)
    assert "picture is frozen" in process.said()
    robot.frozen, robot.place, robot.heading = False, 0.1j, 0.0
    until(lambda: speed(robot))

    process.send_signal(signal.SIGTSTP)
    until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED)
    assert stands(robot)
    process.send_signal(signal.SIGCONT)
    until(lambda: speed(robot))
    os.kill(process.pid, signal.SIGHUP)
    process.wait(30)
    assert stands(robot)
    assert "Traceback" not in process.said()


@pytest.mark.parametrize(
    ("way", "stamp", "clock"),
    [
        ("nodes", lambda now: now - SECOND, None),
        ("f1 drive", lambda _: 0, None),
        ("line", lambda now: now - 9001 * SECOND, lambda now: now - 9000 * SECOND),
    ],
    ids=["our clock", "zero stamps", "the odometry's clock"],
)
def test_with_old_frames_it_slows_down_says_why_and_stops_by_the_lines_end(
    probe, way, stamp, clock
):
    robot = MockRobot(probe.node, stamp, clock, noise=3, delay_s=1.0, end_m=4.0)
    process = start(probe, way)
    until(lambda: robot.place.real > 2.9)  # from about here it sees the end, 1 s late
    time.sleep(2.5)
    assert stands(robot)
    assert robot.place.real < 4.3
    assert max(twist.linear.x for twist in robot.commands) <= 1
    assert "Slowing to" in process.said()


@pytest.mark.parametrize("behind_s", [0, 9000])
def test_commands_are_stamped_by_the_robots_clock_however_late_the_cameras_stamps(probe, behind_s):
    def clock(now_ns):
        return now_ns - behind_s * SECOND

    odometry = clock if behind_s else None
    robot = MockRobot(probe.node, lambda now: clock(now) - SECOND, odometry, stamped=True, noise=3)
    probe.start("perception")
    probe.start("driver", max_speed=3, stamped=True)
    until(lambda: speed(robot) > 1)  # more than frames that were truly so old would allow
    until(lambda: abs(stamp_ns(robot.commands[-1]) - clock(time.time_ns())) < SECOND / 5, 5)

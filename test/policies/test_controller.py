import sys

import numpy as np
import pytest

from f1_follow_line import load_policy
from f1_follow_line.errors import F1Error
from f1_follow_line.task.observations import Senses


def senses(time_s=0.0, frame=None):
    cars = np.array([1.0, 2.0])
    return Senses(cars[:, None] / 10, cars, -cars, np.full(2, time_s), frame)


@pytest.fixture
def controller(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])

    def written(text, **settings):
        (tmp_path / "mine.py").write_text(text)
        return load_policy(f"{tmp_path}/mine.py:control", **settings)

    return written


def test_each_car_has_its_own_view_and_no_frame_is_fetched(controller):
    policy = controller("def control(v): return v.speed_mps + v.time_s, v.offsets + v.turn_radps")
    assert policy.drive(senses(100)) == pytest.approx(np.array([[1, -0.9], [2, -1.8]]))
    assert policy.drive(senses(103))[:, 0].tolist() == [4, 5]


def test_a_frame_is_fetched_once_and_may_be_drawn_on(controller):
    fetched, frame = [], np.broadcast_to(np.uint8(2), (4, 4, 3))
    policy = controller("def control(v):\n v.frame[:] += 1\n return v.frame[0, 0, 0], 0")
    commands = policy.drive(senses(frame=lambda car: fetched.append(car) or frame))
    assert (commands.tolist(), fetched) == ([[3, 0]] * 2, [0, 1])


@pytest.mark.parametrize(
    "text",
    [
        "n = 0\ndef control(v):\n global n\n n += 1\n return n, 0",
        "class control:\n n = 0\n def __call__(self, v):\n  self.n += 1\n  return self.n, 0",
        "from counting import n\ndef control(v): return next(n), 0",
    ],
)
def test_state_is_each_cars_own_and_starts_afresh(controller, text, tmp_path):
    (tmp_path / "counting.py").write_text("import itertools\nn = itertools.count(1)")
    policy = controller(text)
    assert [policy.drive(senses())[:, 0].tolist() for _ in range(2)] == [[1, 1], [2, 2]]
    policy.reset()
    assert policy.drive(senses())[:, 0].tolist() == [1, 1]


def test_a_command_beyond_the_cars_limit_slows_on_the_same_curve(controller):
    assert controller("def control(v): return 24, 3").drive(senses())[0].tolist() == [12, 1.5]


@pytest.mark.parametrize(
    "answer",
    ["None", "3", "'30'", "('3', '0')", "(1, 2, 3)", "{1, 2}", "(1e999, 0)", "(1, 1e999 * 0)",
     "(1j, 0)", "(True, 0)", "(10**400, 0)", "([1, 2], 0)"],
)  # fmt: skip
def test_anything_but_two_finite_numbers_is_nonsense(controller, answer):
    with pytest.raises(F1Error, match="returned nonsense"):
        controller(f"def control(v): return {answer}").drive(senses())


def test_what_a_controller_would_ignore_is_refused(controller):
    with pytest.raises(F1Error, match="a controller does not use actions"):
        controller("", actions=[[1, 0]])
    with pytest.raises(F1Error, match="no such file"):
        load_policy("gone.py:control")


def test_only_the_preset_makes_pid_the_racing_one(tmp_path):
    (tmp_path / "race.yaml").write_text("light: 0.5")
    assert load_policy("pid", tmp_path / "race.yaml").settings.top_speed_mps == 3
    assert load_policy("pid", "race").settings.top_speed_mps == 12

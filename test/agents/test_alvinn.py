import json
import subprocess
import sys

import numpy as np
import pytest

from f1_follow_line import evaluate
from f1_follow_line.policies.alvinn import UNITS, drive, fit_hill, hill
from f1_follow_line.policies.loading import load_policy

RETINA_SHAPE = 30, 32, 3


def test_the_target_is_a_hill_round_the_right_steering():
    assert hill(np.array([UNITS[10] + 0.2]))[0, 10] == pytest.approx(1 / np.e, abs=1e-5)
    assert UNITS[[0, -1]].tolist() == [-1, 1] and len(UNITS) == 30


def test_the_fit_reads_steering_between_the_units():
    wanted = np.linspace(-1, 1, 77)
    steering, residual = fit_hill(hill(wanted))
    assert steering == pytest.approx(wanted, abs=0.0011)
    assert residual.max() < 1e-3


@pytest.mark.parametrize("low", [-0.3, 0])
def test_under_noise_the_fit_has_at_most_half_the_error_of_the_strongest_unit(low):
    rng = np.random.default_rng(0)
    wanted = rng.uniform(-1, 1, 1000)
    outputs = hill(wanted) + rng.uniform(low, 0.3, (1000, len(UNITS)))
    fitted = np.abs(fit_hill(outputs)[0] - wanted).mean()
    strongest = np.abs(UNITS[outputs.argmax(axis=1)] - wanted).mean()
    assert fitted <= strongest / 2


def test_it_slows_and_then_stops_as_the_hill_fades():
    outputs = hill(np.zeros(1)) * np.array([[1], [0.3], [0]])
    full, slower, stopped = drive(outputs)[:, 0]
    assert full == pytest.approx(1) and -1 < slower < 0.5 and stopped == -1


def test_it_learns_in_the_twin_at_any_size(f1):
    words = "--agent", "alvinn", "--sim", "twin", "--retina-size", 21, 26
    assert not f1("train", *words, "--out", "run").error
    assert load_policy("run").observation.space.shape == (21, 26, 3)
    (result,) = evaluate("run", sim="twin", track="oval")
    assert result["laps_completed"] == 1 and result["mean_deviation_m"] < 0.08


def test_it_learns_a_white_line_in_gazebo_and_drives_without_tensorflow(f1, tmp_path):
    short = "--steps", 1500, "--exploration-steps", 700, "--check-interval", 500
    colours = "--line-colour", "white", "--detect-colour", "red"
    assert not f1("train", "--agent", "alvinn", *short, *colours, "--out", "run").error

    without = "import sys; sys.modules['tensorflow'] = None; import f1_follow_line.__main__"
    words = "evaluate", str(tmp_path / "run"), "--track", "oval", "--json"
    output = subprocess.check_output([sys.executable, "-c", without, *words])
    (result,) = json.loads(output)
    assert result["laps_completed"] == 1 and result["mean_deviation_m"] < 0.08

    rng = np.random.default_rng(0)
    strange = [
        np.zeros(RETINA_SHAPE),
        np.full(RETINA_SHAPE, 200),
        rng.integers(256, size=RETINA_SHAPE),
    ]
    assert (load_policy(tmp_path / "run").act(np.uint8(strange))[:, 0] == -1).all()

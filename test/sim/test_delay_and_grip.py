from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from f1_follow_line.settings import Settings
from f1_follow_line.sim import make_simulator
from f1_follow_line.task.starts import Starts
from f1_follow_line.track.library import load_track

OVAL = [load_track("oval")]


def restart(simulator, car=0):
    zero = np.zeros(1, int)
    simulator.reset(Starts(zero + car, zero, zero, zero, np.zeros((1, 3)), zero.astype(np.uint64)))


def poses(simulator, plan):
    restart(simulator)
    seen = []
    for command in plan:
        simulator.step(np.array([command], float), np.ones(1, bool))
        seen.append(simulator.reading.pose[0].copy())
    return np.array(seen)


def distance_m(**settings):
    with closing(make_simulator(Settings(**settings), OVAL, 1)) as simulator:
        first, again = (poses(simulator, [(3, 0)] * 60)[-1, 0] for _ in range(2))
    assert first == again
    return first


@given(st.floats(0, 1), st.sampled_from([0, 1]))
def test_a_delay_costs_its_length_at_top_speed(delay_s, variation):
    twin = {"sim": "twin", "variation": variation}
    lost_m = distance_m(**twin) - distance_m(**twin, delay_s=delay_s)
    assert lost_m == pytest.approx(3 * delay_s, abs=0.031)  # one physics step


def test_gazebo_delays_by_fractions_of_a_period_too():
    lost_m = distance_m(sim="gazebo") - distance_m(sim="gazebo", delay_s=0.13)
    assert lost_m == pytest.approx(3 * 0.13, abs=0.005)


def test_a_restart_empties_only_that_cars_queue():
    twin = make_simulator(Settings(sim="twin", delay_s=0.2), OVAL, 2)
    for car in (0, 1):
        restart(twin, car)
    for step in range(7):
        if step == 3:
            restart(twin, 1)
        twin.step(np.array([[3.0, 0.0]] * 2), np.ones(2, bool))
    assert twin.reading.speed_mps[0] > 1
    assert twin.reading.speed_mps[1] == 0


@pytest.mark.parametrize("sim", ["twin", "gazebo"])
def test_half_the_grip_skids_as_coulomb_says(sim):
    with closing(make_simulator(Settings(sim=sim, grip=0.5), OVAL, 1)) as simulator:
        path = poses(simulator, [(8, 0)] * 60 + [(8, 4)] * 20)
    turned_rad = path[-1, 2] - path[-11, 2]
    assert 8 * turned_rad / 0.5 == pytest.approx(0.5 * 1.2 * 9.81, rel=0.06)
    assert path[19, 0] == pytest.approx(3.3, abs=0.2)  # the wheels spin; 3.9 m at full grip

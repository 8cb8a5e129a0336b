import keras
import numpy as np
import pytest
import tensorflow as tf

from f1_follow_line.agents.losses import mean_loss
from f1_follow_line.agents.networks import Network
from f1_follow_line.agents.optimiser import Optimiser
from f1_follow_line.policies.loading import load_policy
from f1_follow_line.policies.network import NetworkPolicy, forward
from f1_follow_line.settings.reading import load_settings

KINDS = ["relu", "tanh", "sigmoid", "rbf"]


def minimise(loss, start, updates, rate):
    optimiser = Optimiser(np.float32(start))

    def update(count):
        optimiser.adam.learning_rate = rate * (1 - count / updates)
        optimiser.minimise(lambda x: (loss(x),))
        return (count + 1,)

    @tf.function(jit_compile=True, autograph=False)
    def run():
        tf.while_loop(lambda count: count < updates, update, (1.0,))

    run()
    return optimiser.parameters.numpy()


@pytest.mark.parametrize("kind", KINDS)
def test_each_network_fits_a_sine_from_twenty_points(kind):
    def scaled(x):
        return (x[:, None] / 5 - 1).astype(np.float32)

    network, known = Network(kind, 1, (16, 16), 1), np.linspace(0, 10, 20)
    wanted = np.sin(known).astype(np.float32)
    fitted = minimise(
        lambda p: mean_loss("mse", network(p, tf.constant(scaled(known).T))[0] - wanted),
        network.initial_parameters(np.random.default_rng(0)),
        updates=8000,
        rate=0.02,
    )
    between = np.linspace(0, 10, 200)
    error = forward(network.layers(fitted), scaled(between))[:, 0] - np.sin(between)
    assert np.sqrt(np.mean(error**2)) < 0.06


@pytest.mark.parametrize("dueling", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_keras_and_numpy_read_the_same_network_from_its_file(kind, dueling, tmp_path):
    rng, path = np.random.default_rng(1), tmp_path / "policy.h5"
    network = Network(kind, 2, (8, 5), 3, dueling)
    parameters = network.initial_parameters(rng)
    parameters += rng.normal(0, 0.2, parameters.shape).astype(np.float32)
    settings = load_settings(look_ahead_m=[1, 2])
    path.write_bytes(network.policy(NetworkPolicy, settings, parameters).checkpoint())

    seen = rng.uniform(-1, 1, (50, 2)).astype(np.float32)
    by_keras = keras.models.load_model(path)(seen).numpy()
    policy = load_policy(path)
    assert forward(policy.layers, seen) == pytest.approx(by_keras, abs=1e-5)
    in_training = network(tf.constant(parameters), tf.constant(seen.T)).numpy().T
    assert in_training == pytest.approx(by_keras, abs=1e-5)
    assert (policy.act(seen) == by_keras.argmax(axis=1)).all()


def test_a_radial_unit_is_a_gaussian_round_its_centre():
    centre, width = 0.25, 0.5
    parameters = np.array([centre, np.log(width), 1, 0], np.float32)
    x = np.linspace(-1, 1, 9, dtype=np.float32)[:, None]
    found = forward(Network("rbf", 1, (1,), 1).layers(parameters), x)
    assert found == pytest.approx(np.exp(-(((x - centre) / width) ** 2)), abs=1e-6)


TARGETS = np.random.default_rng(0).exponential(2, 2001).astype(np.float32)


@pytest.mark.parametrize(
    ("loss", "slope", "expected"),
    [
        ("mse", 1, TARGETS.mean()),
        ("absolute", 1, np.median(TARGETS)),
        ("unbalanced", 2.0, np.quantile(TARGETS, 1 / 5)),
        ("unbalanced", 0.5, np.quantile(TARGETS, 4 / 5)),
    ],
)
def test_each_loss_is_least_at_its_own_summary_of_the_targets(loss, slope, expected):
    found = minimise(lambda x: mean_loss(loss, x - TARGETS, slope), 5.0, 2000, 0.05)
    assert found == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("targets", "expected"), [([0, 0.1, 0.8], 0.3), ([0, 10, 800], 10)], ids=["mean", "median"]
)
def test_huber_takes_the_mean_of_near_targets_and_the_median_of_far_ones(targets, expected):
    found = minimise(lambda x: mean_loss("huber", x - np.float32(targets)), 5.0, 2000, 0.05)
    assert found == pytest.approx(expected, abs=0.01)

import io
import pickle
import zipfile
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from f1_follow_line.errors import ActionError, CheckpointError, SettingsError
from f1_follow_line.policies.loading import KINDS, load_policy, shipped_policies
from f1_follow_line.policies.network import ACTIVATIONS, Layer, NetworkPolicy
from f1_follow_line.policies.onnx_export import to_onnx
from f1_follow_line.policies.table import TablePolicy, table_shape
from f1_follow_line.settings import Settings

NETWORKS = [kind for kind in KINDS.values() if issubclass(kind, NetworkPolicy)]
SEEN = np.array([[-0.5], [0.0], [0.5]], np.float32)
STEER = """
    k = Constant <value = TYPE[1, 3] {0, -1, 1}> ()
    values = MatMul(x, k)
    index = ArgMax <axis = 1, keepdims = 0> (values)
"""  # for SEEN: left, straight on, right


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def exported(policy):
    Path("ours.onnx").write_bytes(content := to_onnx(policy))
    onnx.checker.check_model(content, full_check=True)
    return load_policy("ours.onnx")


def random_observations(policy, count=10_000):
    rng, space = np.random.default_rng(0), policy.observation.space
    if space.dtype == np.uint8:
        return rng.integers(256, size=(count, *space.shape), dtype=np.uint8)
    return rng.uniform(-1, 1, (count, *space.shape)).astype(np.float32)


def random_network(kind, settings, activation, radial=False):
    rng, blank = np.random.default_rng(1), kind(settings, [], b"")
    inputs = 30 * 32 * 3 if kind.kind == "alvinn" else blank.observation.network_size
    sizes = [inputs * (1 + radial), 8, 8, blank.output_size]
    layers = [
        Layer(rng.normal(0, n**-0.5, (n, m)).astype("f4"), rng.normal(0, 0.01, m).astype("f4"), "")
        for n, m in pairwise(sizes)
    ]
    activations = zip(layers, (activation, "tanh", "linear"), (radial, False, False), strict=True)
    return kind(settings, [x._replace(activation=a, radial=r) for x, a, r in activations], b"")


@pytest.mark.parametrize("name", [name for name in shipped_policies() if "pid" not in name])
def test_a_shipped_policy_exports_with_its_settings_and_its_actions(f1, name):
    assert not f1("export", name, "--out", "new/p.onnx").error
    ours, model = load_policy(name), load_policy("new/p.onnx")
    seen = random_observations(ours)
    assert np.abs(model.act(seen) - ours.act(seen)).max() < 1e-5
    assert model.settings.replace(agent="", bins=2) == ours.settings.replace(agent="", bins=2)
    with pytest.raises(SettingsError, match="was trained with look_ahead_m"):
        load_policy("new/p.onnx", look_ahead_m=2.5)


@pytest.mark.parametrize("bins", [2, 6, 17, 101])
def test_a_table_agrees_at_its_bands_edges_and_on_ties(bins):
    settings = Settings(bins=bins, observe_speed=True)
    table = TablePolicy(settings, np.random.default_rng(0).integers(2, size=table_shape(settings)))
    edges = np.linspace(-1, 1, 2 * bins - 1, dtype=np.float32)
    edges = np.r_[edges, np.nextafter(edges, -1), np.nextafter(edges, 1)]
    seen = np.vstack([random_observations(table), list(product(edges, edges[::7]))])
    assert np.array_equal(exported(table).act(seen), table.act(seen))


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_activation_gives_the_same_actions(activation, continuous):
    settings = Settings(look_ahead_m=[1, 2, 3], continuous=continuous)
    network = random_network(NetworkPolicy, settings, activation, activation == "exponential")
    seen = random_observations(network)
    assert np.abs(exported(network).act(seen) - network.act(seen)).max() < 1e-5


@pytest.mark.parametrize("kind", NETWORKS)
def test_every_kind_of_network_gives_the_same_actions_for_pictures(kind):
    network = random_network(kind, Settings(retina=True, continuous=True), "relu")
    if kind.kind == "alvinn":  # or it would be unsure of every picture, and stand still
        network.layers[-1].bias[0] = np.exp(-(np.linspace(-5, 5, 30) ** 2))
    seen = random_observations(network)
    actions = network.act(seen)
    errors = np.abs(exported(network).act(seen) - actions).max(axis=1)
    assert actions.std(axis=0).min() > 0.002
    # Rounding can tip ALVINN into the next of its 1,001 steerings.
    assert errors.max() < (0.0021 if kind.kind == "alvinn" else 1e-5)
    assert (errors > 1e-5).mean() < 0.01


def test_the_first_of_equal_values_wins():
    layer = Layer(np.array([[0, 1, 1]], np.float32), np.zeros(3, np.float32), "relu")
    assert exported(NetworkPolicy(Settings(), [layer], b"")).act(SEEN).tolist() == [0, 0, 1]


def test_what_cannot_be_exported_is_refused(f1):
    assert "not pid" in f1("export", "pid", "--out", "p.onnx").error
    assert "must end in .onnx" in f1("export", "dqn", "--out", "best.h5").error
    assert not list(Path().iterdir())


def foreign(signature, body=STEER, change=lambda _: None):
    body = body.replace("TYPE", "double" if "double" in signature else "float")
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : 18]> theirs {signature} {{ {body} }}'
    )
    change(model)
    Path("theirs.onnx").write_bytes(model.SerializeToString())
    return "theirs.onnx"


@pytest.mark.parametrize(
    ("signature", "more"),
    [
        ("(float[N, 1] x) => (float[N, 3] values)", ""),
        ("(float[1, 1] x) => (float[1, 3] values)", ""),
        ("(float[N, M] x) => (int64[N] index)", ""),
        ("(double[N, 1] x) => (double[N, 3] values)", ""),
        ("(float[1, 1] x) => (int64 y)", "y = Squeeze(index)"),
        ("(float[N, 1] x) => (float[N] y)", "y = Cast <to = 1> (index)"),
        ("(float[N, 1] x) => (int32[N] y)", "y = Cast <to = 6> (index)"),
        ("(float[N, 1] x) => (float[N, 1] critic, int64[N] index)", "critic = Abs(x)"),
    ],
)
def test_anyones_discrete_model_drives(signature, more):
    policy = pickle.loads(pickle.dumps(load_policy(foreign(signature, STEER + more))))
    assert policy.act(SEEN).tolist() == [1, 0, 2]


def test_flags_say_what_anyones_model_observes_and_does(f1):
    model = foreign(
        "(float[N, 2] x) => (float[N, 2] y)",
        "k = Constant <value = float[2, 2] {0, -4, 0, 0}> () y = MatMul(x, k)",
    )
    words = "evaluate", model, "--sim", "twin", "--track", "oval"
    assert "these settings observe ['batch', 1]" in f1(*words).error
    assert "--continuous" in f1(*words, "--look-ahead-m", 1, 2).error
    assert "finished" in f1(*words, "--look-ahead-m", 1, 2, "--continuous").out


@pytest.mark.parametrize(
    ("signature", "more", "cause"),
    [
        ("(float[N, 1] x, float[N, 8] memory) => (int64[N] index)", "", "it takes"),
        ("(float[4, 1] x) => (int64[4] index)", "", "it takes"),
        ("(float[N, 1] x) => (float[N, 6] y)", "y = Concat <axis = 1> (values, values)", "gives"),
        ("(float[N, 1] x) => (float[N, 1] y)", "y = Sigmoid(x)", "must be in Discrete"),
        (
            "(float[N, 1] x) => (int64[N] y)",
            "c = Constant <value_int = 3> () y = Add(index, c)",
            "must be in",
        ),
        ("(float[N, 1] x) => (float[N, 3] y)", "y = Div(values, x)", "NaN"),
        ("(float[N, 1] x) => (float[N, 3] y)", "y = Unheard(values)", "Unheard"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(signature, more, cause):
    with pytest.raises(CheckpointError, match=f"^theirs.onnx: .*{cause}"):
        load_policy(foreign(signature, STEER + more))


@pytest.mark.parametrize(("continuous", "width"), [(False, 3), (True, 2)])
def test_nan_is_never_an_action(continuous, width):
    body = f"r = Sqrt(x) y = Concat <axis = 1> (r {', x' * (width - 1)})"
    model = foreign(f"(float[N, 1] x) => (float[N, {width}] y)", body)
    policy = load_policy(model, continuous=continuous)
    with pytest.raises(CheckpointError, match="NaN"):
        policy.act(SEEN)


@pytest.mark.parametrize(
    "tensor_in",
    [
        lambda model: model.graph.initializer.add(),
        lambda model: model.graph.sparse_initializer.add().values,
        lambda model: model.graph.node[0].attribute[0].t,
        lambda model: model.graph.node[0].attribute.add().graphs.add().initializer.add(),
        lambda model: model.functions.add().node.add().attribute.add().g.initializer.add(),
    ],
)
def test_a_link_to_another_file_is_refused_wherever_it_lies(tensor_in):
    def link(model):
        tensor = tensor_in(model)
        tensor.data_location = tensor.EXTERNAL
        tensor.external_data.add(key="location", value="weights")

    Path("weights").write_bytes(bytes(12))
    with pytest.raises(CheckpointError, match="links to another file"):
        load_policy(foreign("(float[N, 1] x) => (int64[N] index)", change=link))


def test_a_file_cut_short_anywhere_is_refused():
    content = to_onnx(load_policy("qlearning"))
    for length in range(len(content)):
        Path("cut.onnx").write_bytes(content[:length])
        with pytest.raises(CheckpointError):
            load_policy("cut.onnx")


@given(st.integers(0, 10**6), st.integers(1, 255))
def test_a_damaged_byte_is_refused_or_leaves_a_model_that_gives_actions(place, change):
    content = bytearray(to_onnx(load_policy("qlearning")))
    content[place % len(content)] ^= change
    Path("damaged.onnx").write_bytes(content)
    try:
        assert set(load_policy("damaged.onnx").act(SEEN)) <= {0, 1, 2}
    except (ActionError, CheckpointError) as error:
        assert len(str(error)) < 400 and "\n" not in str(error)


def test_a_zip_is_refused_with_the_way_out():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("data", "{}")
    Path("ppo.zip").write_bytes(content.getvalue())
    with pytest.raises(CheckpointError, match=r"can run code.*examples/sb3_ppo\.py"):
        load_policy("ppo.zip")

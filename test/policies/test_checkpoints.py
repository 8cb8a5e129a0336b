import json
import pickle
import shutil
from contextlib import contextmanager

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from f1_follow_line.agents import agent_class
from f1_follow_line.errors import CheckpointError, SettingsError
from f1_follow_line.policies.loading import (
    find_checkpoint,
    load_policy,
    read_policy,
    shipped_policies,
)
from f1_follow_line.policies.pid import Gains, PidPolicy
from f1_follow_line.policies.table import TablePolicy
from f1_follow_line.settings.reading import load_settings

finite = st.floats(allow_nan=False, allow_infinity=False)
tasks = st.fixed_dictionaries(
    {
        "look_ahead_m": st.sets(st.floats(0.5, 4), min_size=1, max_size=2).map(sorted),
        "actions": st.lists(st.tuples(st.floats(1, 12), st.floats(-9, 9)), min_size=1, max_size=4),
        "observe_speed": st.booleans(),
        "observe_turn": st.booleans(),
        "rate_hz": st.floats(5, 100),
    }
)


def inputs_of(task):
    return len(task["look_ahead_m"]) + task["observe_speed"] + task["observe_turn"]


def keeps_the_task(policy, task):
    return all(np.array_equal(getattr(policy.settings, key), task[key]) for key in task)


@settings(max_examples=30)
@given(tasks, st.integers(2, 4), st.data())
def test_a_table_comes_back_exactly(task, bins, data):
    table = data.draw(
        arrays(float, (bins ** inputs_of(task), len(task["actions"])), elements=finite)
    )
    loaded = read_policy(TablePolicy(load_settings(bins=bins, **task), table).checkpoint())
    assert (loaded.table == table).all()
    assert keeps_the_task(loaded, task)
    assert loaded.act(np.ones((1, inputs_of(task)))) == table[-1].argmax()


@settings(max_examples=30)
@given(tasks, st.data())
def test_gains_come_back_exactly(task, data):
    gains = data.draw(
        arrays(float, (len(Gains._fields), len(task["look_ahead_m"])), elements=finite)
    )
    policy = PidPolicy(load_settings(continuous=True, **task), Gains(*gains))
    assert (np.array(read_policy(policy.checkpoint()).gains) == gains).all()


@settings(max_examples=5)
@given(
    tasks,
    st.sampled_from(["relu", "sigmoid", "rbf"]),
    st.lists(st.integers(1, 9), min_size=1, max_size=3),
)
def test_a_network_drives_as_plain_keras_reads_it(tmp_path_factory, task, network, layers):
    agent = agent_class("dqn")(load_settings(network=network, hidden_layers=layers, **task))
    import keras

    path = tmp_path_factory.mktemp("network") / "best.h5"
    path.write_bytes(agent.policy().checkpoint())
    seen = np.random.default_rng(0).uniform(-1, 1, (50, inputs_of(task))).astype(np.float32)
    values, loaded = np.array(keras.models.load_model(path)(seen)), load_policy(path.parent)
    assert values[np.arange(50), loaded.act(seen)] == pytest.approx(values.max(axis=1), abs=1e-5)
    assert (loaded.act(seen) == agent.greedy(seen)).all()
    assert keeps_the_task(loaded, task)


def refusal(path, content=None):
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(CheckpointError) as caught:
        load_policy(path)
    message = str(caught.value)
    assert message.startswith(f"{path}: ")
    assert len(message) < len(str(path)) + 250
    return message.removeprefix(str(path))


@pytest.mark.parametrize("name", ["qlearning", "dqn"])
def test_a_checkpoint_cut_short_anywhere_is_refused(tmp_path, name):
    content = shipped_policies()[name].read_bytes()
    for size in [*range(12), *range(12, len(content), len(content) // 40), len(content) - 1]:
        assert "cut short" in refusal(tmp_path / "policy", content[:size])


def table_with(**changes):
    saved = pickle.loads(TablePolicy(load_settings(bins=2), np.zeros((2, 3))).checkpoint())
    return pickle.dumps(saved | changes)


def vast_list():
    vast = [0.0]
    for _ in range(40):
        vast = [vast, vast]
    return vast


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table_with(version=2), "Upgrade"),
        (pickle.dumps({(0, 1): 0.5}), "not a checkpoint of"),
        (b"PK\x03\x04", "a zip file"),
        (pickle.dumps(np.zeros(3)), "names numpy"),
        (table_with(table=ValueError), "names builtins.ValueError"),
        (table_with(table=[[0, 0, 0], [0, 0, float("nan")]]), "NaN"),
        (table_with(table=[[0, 0, 0]]), "do not fit"),
        (table_with(table=vast_list()), "do not fit"),
        (table_with(kind=vast_list()), "unknown kind"),
        (table_with(bins=10**9), "bins"),
        (b"]r\x00\x00\x00\x01.", "absurd size"),
        (b"\x80\x04\x8e" + (2**60).to_bytes(8, "little"), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_pickle_is_refused_with_the_cause(tmp_path, content, cause):
    assert cause in refusal(tmp_path / "policy.pkl", content)


def test_a_function_that_a_pickle_names_is_never_called(tmp_path):
    content = f"cos\nmkdir\n(V{tmp_path}/ran\ntR.".encode()
    assert "names os.mkdir" in refusal(tmp_path / "policy.pkl", content)
    assert not (tmp_path / "ran").exists()


def test_a_vast_file_is_refused_unread(tmp_path):
    with (tmp_path / "policy.h5").open("wb") as file:
        file.truncate(10**10)  # sparse, so it takes no room
    assert "at most" in refusal(tmp_path / "policy.h5")


@contextmanager
def json_attribute(file, name):
    value = json.loads(file.attrs[name])
    yield value
    file.attrs[name] = json.dumps(value)


def newer(file):
    with json_attribute(file, "f1_follow_line") as header:
        header["version"] += 1


def more_actions(file):
    with json_attribute(file, "f1_follow_line") as header:
        header["settings"]["actions"].append([1, 0])


def lambda_layer(file):
    with json_attribute(file, "model_config") as model:
        model["config"]["layers"].append({"class_name": "Lambda", "config": {"function": "..."}})


def not_a_number(file):
    group = file["model_weights/dense_0"]
    group[group.attrs["weight_names"][0]][0, 0] = np.nan


def virtual(file):
    layout = h5py.VirtualLayout((1,), "f")
    layout[:] = h5py.VirtualSource("other.h5", "x", (1,))
    file.create_virtual_dataset("x", layout)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (newer, "Upgrade"),
        (more_actions, "does not fit"),
        (lambda_layer, "Lambda layer"),
        (not_a_number, "NaN"),
        (virtual, "another file"),
        (lambda f: f.attrs.pop("f1_follow_line"), "not a checkpoint of"),
        (
            lambda f: f.update({"model_weights/x": h5py.ExternalLink("other.h5", "/")}),
            "another file",
        ),
        (lambda f: f.create_dataset("x", (1,), "f", external=[("other", 0, 4)]), "another file"),
        (lambda f: f.create_dataset("x", (10**6, 10**6), "f", chunks=(9, 9)), "more than"),
        (lambda f: f.create_dataset("x", (10**6,), "S100000", chunks=(1,)), "more than"),
    ],
)
def test_a_bad_h5_is_refused_with_the_cause(tmp_path, spoil, cause):
    path = shutil.copyfile(shipped_policies()["dqn"], tmp_path / "policy.h5")
    with h5py.File(path, "r+") as file:
        spoil(file)
    assert cause in refusal(path)


@pytest.mark.parametrize("change", [{"look_ahead_m": 2.25}, {"actions": [[1, 0], [1, 1], [1, -1]]}])
@pytest.mark.parametrize("name", ["qlearning", "dqn"])
def test_a_policy_cannot_run_with_another_task(name, change):
    with pytest.raises(SettingsError, match=f"trained with {next(iter(change))}"):
        load_policy(name, **change)


def test_a_policy_can_run_with_another_camera():
    assert load_policy("dqn", image_width=333).settings.image_width == 333


def test_a_checkpoint_cannot_name_code(tmp_path):
    saved = pickle.loads(table_with())
    saved["settings"] |= {"reward": "mine.py:reward", "agent": "mine.py:Mine"}
    (tmp_path / "best.pkl").write_bytes(pickle.dumps(saved))
    loaded = load_policy(tmp_path).settings
    assert (loaded.reward, loaded.agent) == ("default", "qlearning")


def test_a_folder_with_no_checkpoint_is_named(tmp_path):
    with pytest.raises(CheckpointError, match="holds no best"):
        find_checkpoint(tmp_path)

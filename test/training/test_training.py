import json
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from running import SOURCE, learned

from f1_follow_line import train
from f1_follow_line.agents.qlearning import QLearning
from f1_follow_line.errors import CheckpointError, DivergedError, SettingsError
from f1_follow_line.policies.loading import load_policy
from f1_follow_line.settings.reading import load_settings, presets
from f1_follow_line.system import run_files as runs

SHORT = {"sim": "twin", "track": "oval", "steps": 300, "check_interval": 100, "episode_steps": 30}
SHORT |= {"exploration_steps": 150}
DQN = {"agent": "dqn", "learning_starts": 20, "buffer_size": 150}
WORDS = [word for name, value in SHORT.items() for word in (f"--{name}", value)]


def at_step(step, action):
    """Return a watcher that calls `action` after that step."""
    steps = iter(range(1, 10**9))
    return lambda _: next(steps) == step and action()


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("finished") / "é 'a' <&>", **SHORT)


@pytest.fixture
def run(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "run")


def test_a_run_folder_holds_everything_about_the_run(run):
    assert load_settings(run / "settings.yaml").exploration_steps == 150
    assert json.loads((run / "versions.json").read_text())["numpy"] == np.__version__
    assert next(run.glob("*.png")).read_bytes().startswith(b"\x89PNG")
    checks, numbered = runs.read_table(run / "checks.csv"), sorted((run / "checkpoints").iterdir())
    assert checks["step"].tolist() == [int(path.stem[5:]) for path in numbered] == [100, 200, 300]
    assert (run / "best.pkl").read_bytes() in [file.read_bytes() for file in numbered]
    assert (run / "last.pkl").read_bytes() == numbered[-1].read_bytes()


def test_a_run_can_be_read_but_not_shared_while_it_trains(tmp_path):
    run, seen = tmp_path / "run", []

    def look():
        seen.extend(runs.read_table(run / "checks.csv")["step"])
        assert runs.read_table(run / "episodes.csv")["length"].max() <= 30
        assert b"greedy/score" in next((run / "tensorboard").iterdir()).read_bytes()
        load_policy(run)
        before = contents(run)
        with pytest.raises(CheckpointError, match="another training"):
            train(resume=run)
        assert contents(run) == before

    train(run, watch=at_step(150, look), **{**SHORT, "steps": 160})
    assert seen == [100]


@pytest.mark.parametrize("out", ["run", "run/best.pkl", "run/checkpoints"])
def test_what_exists_is_never_overwritten(run, out):
    before = contents(run)
    with pytest.raises(CheckpointError, match="already in use"):
        train(run.parent / out, **SHORT)
    assert contents(run) == before


def test_each_of_several_seeds_has_a_folder_and_repeats(f1, run):
    assert f1("train", *WORDS, "--seed", 0, 1, "--out", "seeds").error is None
    assert learned(Path("seeds/seed_0")) == learned(run) != learned(Path("seeds/seed_1"))
    results = json.loads(f1("evaluate", "seeds", "--sim", "twin", "--json").out)
    assert [each["policy"] for each in results] == ["seeds/seed_0", "seeds/seed_1"]


@pytest.mark.parametrize(
    "given",
    [
        {"num_envs": 2, "check_interval": 50},
        DQN,
        {"agent": "ppo", "n_steps": 30, "continuous": True},
        {"sim": "gazebo", "check_interval": 30},
    ],
    ids=["table", "dqn", "ppo", "gazebo"],
)
def test_a_run_stopped_killed_and_extended_ends_as_an_unbroken_one(tmp_path, given):
    given = SHORT | given
    cars, round_steps = given.get("num_envs", 1), given["check_interval"]
    steps = 3 * round_steps * cars
    unbroken, run = train(tmp_path / "unbroken", **given | {"steps": steps}), tmp_path / "run"
    with pytest.raises(KeyboardInterrupt):
        train(run, watch=at_step(round_steps + 10, ctrl_c), **given | {"steps": steps - 15})
    with pytest.raises(SystemExit):  # which, like a kill, saves nothing
        train(resume=run, watch=at_step(round_steps + 10, sys.exit))
    assert learned(run) != learned(unbroken)
    train(resume=run)
    train(resume=run, steps=steps)
    assert learned(run) == learned(unbroken)


def test_a_twin_run_goes_on_in_gazebo_from_where_it_stopped(tmp_path):
    run = tmp_path / "run"
    with pytest.raises(KeyboardInterrupt):
        train(run, watch=at_step(50, ctrl_c), **SHORT | {"num_envs": 100, "steps": 10**9})
    before = load_policy(run / "last.pkl").table
    with pytest.raises(KeyboardInterrupt):
        train(resume=run, watch=at_step(3, ctrl_c), sim="gazebo")
    settings = load_settings(run / "settings.yaml")
    assert (settings.sim, settings.num_envs) == ("gazebo", 1)
    assert settings.steps == 5000 + load_settings().steps
    assert 0 < (load_policy(run / "last.pkl").table != before).sum() <= 4  # two steps, mirrored


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"bins": 5}, "bins cannot change"),
        ({"look_ahead_m": 2.25}, "look_ahead_m cannot change"),
        ({"agent": "dqn"}, "agent cannot change"),
        ({"steps": 100}, "is past 100"),
    ],
)
def test_a_resume_that_makes_no_sense_changes_nothing(run, given, message):
    before = contents(run)
    with pytest.raises(SettingsError, match=message):
        train(resume=run, **given)
    assert contents(run) == before


@pytest.mark.parametrize(
    ("state", "message"),
    [({"version": 99}, "newer"), ({"version": 1}, "damaged"), ({"version": {}}, "damaged")],
)
def test_a_state_that_cannot_be_used_is_refused(run, state, message):
    np.savez(run / "resume.npz", **state)
    with pytest.raises(CheckpointError, match=message):
        train(resume=run)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_never_replaces_a_good_checkpoint(run):
    before = learned(run)
    (run.parent / "huge.py").write_text("def reward(step): return 1e308 + step.lost")
    given = {"steps": 600, "alpha": 1, "reward": f"{run.parent}/huge.py:reward"}
    with pytest.raises(DivergedError, match="by step 380"):
        train(resume=run, **given)
    assert all((run / name).read_bytes() == before[name] for name in ("best.pkl", "last.pkl"))


def test_a_diverged_network_stops_with_a_message(f1):
    words = "--agent dqn --learning-starts 20 --learning-rate 1e30 --out run"
    assert "diverged" in f1("train", *WORDS, *words.split()).error
    assert not list(Path("run").rglob("*.h5"))


def test_the_step_that_resets_a_car_is_never_learned_from(tmp_path, monkeypatch):
    batches = []
    monkeypatch.setattr(QLearning, "learn", lambda _, batch: batches.append(batch))
    (tmp_path / "one.py").write_text("def reward(step): return 1 + 0 * step.speed_mps")
    given = {"reward": f"{tmp_path}/one.py:reward", "num_envs": 8, "steps": 800}
    run = train(tmp_path / "run", **SHORT | given | {"episode_steps": 20})
    episodes = runs.read_table(run / "episodes.csv")
    rewards = np.concatenate([batch.reward for batch in batches])
    assert set(episodes["lost"]) == {0, 1}
    assert (rewards == 1).all()  # a reset pays nothing
    assert len(rewards) == 8 * 79 - np.count_nonzero(episodes["step"] < 8 * 80)
    assert sum(batch.terminated.sum() for batch in batches) == episodes["lost"].sum()
    assert (episodes["return"] == episodes["length"]).all()


@pytest.mark.parametrize(
    ("preset", "agent"), [*((preset, None) for preset in presets()), ("original", "dqn")]
)
def test_every_preset_trains(f1, preset, agent):
    brief = "--num-envs 2 --steps 200 --out run" + f" --agent {agent}" * bool(agent)
    assert f1("train", "--config", preset, *WORDS, *brief.split()).error is None
    assert load_policy("run").settings.actions == load_settings(preset).actions


def test_the_example_agent_learns_to_lap_with_the_example_reward(f1):
    words = "--agent", f"{SOURCE}/examples/sarsa.py:Sarsa", "--sim", "twin", "--out", "run"
    reward = f"{SOURCE}/examples/smooth_reward.py:reward"
    assert f1("train", *words, "--reward", reward, "--steps", 8000).error is None
    (result,) = json.loads(f1("evaluate", "run", "--sim", "twin", "--json").out)
    assert result["laps_completed"] == 1


@pytest.mark.parametrize(
    ("kind", "file", "name"),
    [("agent", "sarsa.py", "Sarsa"), ("reward", "smooth_reward.py", "reward")],
)
def test_a_users_code_runs_only_when_the_user_names_it(f1, kind, file, name):
    Path(file).write_text((SOURCE / "examples" / file).read_text() + "open('ran', 'w').close()")
    named = f"--{kind}", f"{file}:{name}"
    f1("train", *WORDS, *named, "--steps", 100, "--out", "run")
    Path("ran").unlink()
    assert f1("evaluate", "run", "--sim", "twin").error is None
    assert " ".join(named) in f1("train", "--resume", "run").error
    assert not Path("ran").exists()
    assert f1("train", "--resume", "run", *named, "--steps", 200).error is None
    assert Path("ran").exists()


def test_resuming_with_fewer_steps_than_a_partial_round_loses_nothing(tmp_path):
    run = train(tmp_path, **{**SHORT, "steps": 90})
    before = contents(run)
    with pytest.raises(SettingsError, match="past 20"):
        train(resume=run, steps=20)
    assert contents(run) == before


def test_a_run_that_fails_before_learning_leaves_its_folder_free(tmp_path):
    reward = tmp_path / "wrong.py"
    reward.write_text("def reward(step):\n    return [1, 2]\n")
    with pytest.raises(SettingsError, match="one finite number"):
        train(tmp_path / "run", **{**SHORT, "reward": f"{reward}:reward"})
    assert not (tmp_path / "run").exists()

import numpy as np
import pytest

from f1_follow_line.agents import agent_class
from f1_follow_line.agents.base import Transitions
from f1_follow_line.agents.dqn import td_target
from f1_follow_line.agents.replay import Replay
from f1_follow_line.policies.network import forward
from f1_follow_line.settings.reading import load_settings


def make(agent, **given):
    kind = agent_class(agent)
    return kind(load_settings(None, kind.defaults, agent=agent, **given))


def steps(offset, action, reward, next_offset, terminated):
    offset, action, reward, next_offset, terminated = np.broadcast_arrays(
        np.atleast_1d(offset), action, reward, next_offset, terminated
    )
    seen, after = (x[:, None].astype(np.float32) for x in (offset, next_offset))
    action = action.copy()
    no = np.zeros(len(seen), bool)
    rest = terminated, seen, no, np.arange(len(seen)), no
    return Transitions(seen, action, reward.astype(float), after, action, *rest)


def test_q_learning_moves_a_value_by_alpha_towards_its_target():
    agent = make("qlearning", alpha=0.25, gamma=0.5, mirror=False)
    agent.table[12] = 1, 8, 2
    agent.learn(steps(0.0, 2, 4.0, 0.5, False))
    assert agent.table[8].tolist() == [0, 0, 0.25 * (4 + 0.5 * 8)]


def test_q_learning_looks_no_further_than_a_lost_line():
    agent = make("qlearning", alpha=1, mirror=False)
    agent.table[16] = 100
    agent.learn(steps(0.0, 0, -10.0, 1.0, True))
    assert agent.table[8, 0] == -10


def test_a_step_to_the_right_teaches_the_same_step_to_the_left():
    agent = make("qlearning", alpha=1)
    agent.learn(steps(0.5, 2, 3.0, 0.0, True))
    assert np.argwhere(agent.table).tolist() == [[4, 1], [12, 2]]


def test_actions_without_mirror_images_are_not_mirrored():
    agent = make("qlearning", alpha=1, actions=[[3, 0], [2, 1], [2, -0.5]])
    agent.learn(steps(0.5, 2, 3.0, 0.0, True))
    assert np.argwhere(agent.table).tolist() == [[12, 2]]


def test_epsilon_falls_with_each_step_or_with_each_episode():
    agent = make("qlearning", epsilon_start=0.9, epsilon_end=0.1, exploration_steps=100)
    falling = []
    for agent.steps in (0, 25, 100, 5000):
        falling.append(agent.epsilon)
    assert falling == pytest.approx([0.9, 0.7, 0.1, 0.1])
    agent = make("qlearning", epsilon_start=0.8, epsilon_decay=0.5)
    agent.steps, agent.episodes = 5000, 2
    assert agent.epsilon == pytest.approx(0.2)


def test_the_td_target_bootstraps_unless_the_line_is_lost():
    assert td_target(reward=1.0, terminated=0.0, next_value=4.0, gamma=0.5) == 3.0
    assert td_target(reward=1.0, terminated=1.0, next_value=4.0, gamma=0.5) == 1.0


def test_the_replay_memory_keeps_the_newest_rows():
    replay = Replay(4, 1)
    replay.add(np.arange(3)[:, None])
    assert set(replay.sample(np.random.default_rng(0), (200,)).ravel()) == {0, 1, 2}
    replay.add(np.arange(3, 6)[:, None])
    assert set(replay.sample(np.random.default_rng(0), (200,)).ravel()) == {2, 3, 4, 5}


@pytest.mark.parametrize(
    ("given", "others"),
    [({"double": False}, 0.0), ({"dueling": True}, 0.0), ({"action_gap": 0.5}, -1.0)],
)
def test_the_dqn_learns_the_values_of_a_two_step_task(given, others):
    """At -0.5 anything leads to 0.5, where action 1 pays 1, the others 0, and the episode ends."""
    given = {"gamma": 0.5, "mirror": False, "learning_starts": 0, "loss": "mse", **given}
    agent = make("dqn", updates_per_step=100, learning_rate=0.002, **given)
    batch = steps(
        [-0.5] * 3 + [0.5] * 3, [0, 1, 2] * 2, [0, 0, 0, 0, 1, 0], 0.5, [False] * 3 + [True] * 3
    )
    for _ in range(5):
        agent.learn(batch)
    values = forward(agent.policy().layers, np.array([[-0.5], [0.5]], np.float32))
    assert values == pytest.approx(np.array([[0.5, 0.5, 0.5], [others, 1, others]]), abs=0.03)


def test_the_target_network_is_copied_only_on_its_interval():
    agent = make("dqn", learning_starts=0, target_update_interval=32)
    start = agent.target.numpy()
    agent.learn(steps([0.5] * 16, 0, 1.0, 0.5, False))
    online, target = agent.online.parameters.numpy(), agent.target.numpy()
    assert (target == start).all() and (online != start).any()
    agent.learn(steps([0.5] * 16, 0, 1.0, 0.5, False))
    assert (agent.online.parameters.numpy() == agent.target.numpy()).all()

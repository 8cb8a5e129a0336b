"""The one training loop, for every agent and simulator.

Training goes in rounds: learn, check the greedy policy, save. Each round starts from a reset and
from seeds that depend only on the run's seed and step, so a resumed run needs no simulator state.
"""

import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields

import numpy as np

from f1_follow_line.agents import Learner
from f1_follow_line.agents.base import Transitions
from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.errors import SimulatorError
from f1_follow_line.geometry import Array
from f1_follow_line.policies.base import Policy
from f1_follow_line.training.records import Records
from f1_follow_line.training.run_folder import RunFolder

MIN_ROUND = 4  # a reset and a step, to learn and then to check

log = logging.getLogger(__name__)


@dataclass
class Progress:
    steps: int = 0  # of the simulator, over all cars; a reset counts as one
    best_step: int = 0
    best_score: float = -np.inf
    episodes_bytes: int = 0
    checks_bytes: int = 0

    @classmethod
    def take_from(cls, state: dict[str, Array]) -> "Progress":
        return cls(*(state.pop(f"run.{field.name}").item() for field in fields(cls)))


class Training:
    """`after_step` is told the steps so far, and may raise KeyboardInterrupt to save and stop."""

    def __init__(
        self,
        env: FollowLineVectorEnv,
        agent: Learner,
        folder: RunFolder,
        progress: Progress,
        after_step: Callable[[int], None],
    ) -> None:
        self.env, self.agent, self.settings = env, agent, agent.settings
        self.folder, self.progress, self._after_step = folder, progress, after_step
        sizes = [progress.episodes_bytes, progress.checks_bytes]
        self.records = Records(folder.path, progress.steps, sizes, agent.logs)

    def run(self) -> None:
        settings, progress = self.settings, self.progress
        try:
            while (left := (settings.steps - progress.steps) // settings.num_envs) >= MIN_ROUND:
                length = min(settings.check_interval, left)
                checking = min(settings.check_interval // 5, length // 2)
                self._learn(length - checking)
                policy = self.agent.policy()
                results = self._check(policy, checking)
                self._save_checked(policy, *results, checking == settings.check_interval // 5)
                self._save_state(whole_round=length == settings.check_interval)
        except (KeyboardInterrupt, SimulatorError):
            if self.agent.steps:
                policy = self.agent.policy()
                self.folder.write(f"last{policy.suffix}", policy.checkpoint())
                if not progress.best_step:
                    self.folder.write(f"best{policy.suffix}", policy.checkpoint())
                self._save_state(whole_round=False)
                log.info(
                    "Saved at step %d. Continue with --resume %s", progress.steps, self.folder.path
                )
            raise
        finally:
            self.records.close()

    def _count_step(self) -> None:
        self.progress.steps += self.env.num_envs
        self._after_step(self.progress.steps)

    def _learn(self, steps: int) -> None:
        env, agent = self.env, self.agent
        agent.rng = np.random.default_rng([self.settings.seed, self.progress.steps, 1])
        observation, info = env.reset(seed=int(agent.rng.integers(2**62)))
        self._count_step()
        action = agent.act(observation)
        returns, began = np.zeros(env.num_envs), np.zeros(env.num_envs)
        ended: Array = np.zeros(env.num_envs, bool)
        for step in range(1, steps):
            offsets, restarting = info["offsets"], ended
            next_observation, reward, lost, truncated, info = env.step(action)
            next_action = agent.act(next_observation)
            ended = lost | truncated
            cut_short = ~lost if step == steps - 1 else truncated
            seen = observation, action, reward, next_observation, next_action, lost, offsets
            batch = Transitions(*seen, cut_short, env.fleet.everyone, restarting)
            if restarts := np.count_nonzero(restarting):
                returns[restarting], began[restarting] = 0, step
                if not agent.whole_batches:  # a restart has nothing to learn from
                    real = (~restarting).nonzero()[0]
                    batch = Transitions(*(column.take(real, axis=0) for column in batch))
            if len(batch.action):
                agent.learn(batch)
            agent.steps += env.num_envs - restarts
            returns += reward
            if len(cars := ended.nonzero()[0]):
                agent.episodes += len(cars)
                results = returns[cars], step - began[cars], lost[cars], self._epsilon()
                self.records.episodes(self.progress.steps + env.num_envs, *results)
            observation, action = next_observation, next_action
            self._count_step()

    def _epsilon(self) -> float:
        return getattr(self.agent, "epsilon", 0.0)

    def _check(self, policy: Policy, steps: int) -> tuple[float, float, int]:
        """Return reward per step, speed and lines lost, from the same starts every time."""
        seed = int(np.random.default_rng([self.settings.seed, 0, 2]).integers(2**62))
        observation, _ = self.env.reset(seed=seed)
        self._count_step()
        totals = np.zeros(3)
        for _ in range(1, steps):
            observation, reward, lost, _, info = self.env.step(policy.act(observation))
            totals += reward.sum(), info["speed_mps"].sum(), np.count_nonzero(lost)
            self._count_step()
        score, speed_mps = totals[:2] / ((steps - 1) * self.env.num_envs)
        return float(score), float(speed_mps), int(totals[2])

    def _save_checked(
        self, policy: Policy, score: float, speed_mps: float, lost: int, in_full: bool
    ) -> None:
        progress, content = self.progress, policy.checkpoint()
        self.folder.write(checkpoint_name(progress.steps, policy.suffix), content)
        self.folder.write(f"last{policy.suffix}", content)
        rank = score if in_full else -np.inf  # a shortened check cannot be compared with others
        if rank >= progress.best_score:
            progress.best_step, progress.best_score = progress.steps, rank
            self.folder.write(f"best{policy.suffix}", content)
        self.records.check(progress.steps, score, speed_mps, lost)
        log.info(
            "step %d of %d: epsilon %.2f; greedy policy scores %.3f at %.2f m/s, lines lost %d",
            *(progress.steps, self.settings.steps, self._epsilon(), score, speed_mps, lost),
        )

    def _save_state(self, whole_round: bool) -> None:
        self.progress.episodes_bytes, self.progress.checks_bytes = self.records.sizes()
        own = {f"run.{name}": np.array(value) for name, value in asdict(self.progress).items()}
        self.folder.save_state(self.agent.state() | own, whole_round)


def checkpoint_name(step: int, suffix: str) -> str:
    return f"checkpoints/step_{step:09d}{suffix}"

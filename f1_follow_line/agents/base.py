"""What the training loop asks of an agent."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.policies.base import Policy
from f1_follow_line.settings import Settings
from f1_follow_line.task.actions import Actions
from f1_follow_line.task.observations import mirror_signs


class Transitions(NamedTuple):
    """One step of each car. A time limit is not `terminated`, so it still bootstraps."""

    observation: Array
    action: Array
    reward: Array
    next_observation: Array
    next_action: Array  # already chosen, for on-policy rules
    terminated: Array
    offsets: Array  # behind `observation`; the true line's, where that is a picture


class Agent(ABC):
    """Learns from batches of steps, and yields a policy.

    Keep what you learn in NumPy arrays and numbers on `self`, and draw from `self.rng`:
    then a run repeats and resumes exactly, with no more code.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.rng = np.random.default_rng(settings.seed)
        self.steps = self.episodes = 0  # learned from so far; the training loop counts them
        self._mirrored_actions = Actions(settings).mirrored() if settings.mirror else None
        self._mirror_signs = mirror_signs(settings)

    @abstractmethod
    def greedy(self, observations: Array) -> Array:
        """Return the best action known for each observation."""

    @abstractmethod
    def learn(self, batch: Transitions) -> None: ...

    @abstractmethod
    def policy(self) -> Policy:
        """Return a snapshot that drives greedily and can be saved."""

    @property
    def epsilon(self) -> float:
        start, end = self.settings.epsilon_start, self.settings.epsilon_end
        if decay := self.settings.epsilon_decay:
            return max(start * decay**self.episodes, end)
        return start + (end - start) * min(self.steps / self.settings.exploration_steps, 1)

    @property
    def learning_rate(self) -> float:
        """A network's steps shrink once exploration is over, which stops it forgetting."""
        progress = self.steps / self.settings.exploration_steps if self.settings.settle else 0
        return self.settings.learning_rate / max(progress, 1) ** 3

    def act(self, observations: Array) -> Array:
        """Return the actions to train with: random ones, with a chance of epsilon."""
        actions = self.greedy(observations)
        exploring = (self.rng.random(len(actions)) < self.epsilon).nonzero()[0]
        if len(exploring):
            actions[exploring] = self.rng.integers(len(self.settings.actions), size=len(exploring))
        return actions

    def with_mirror_images(self, batch: Transitions) -> list[Transitions]:
        """Return the batch and, if the settings and actions allow, its left-right mirror image."""
        swap, signs = self._mirrored_actions, self._mirror_signs
        if swap is None:
            return [batch]
        image = Transitions(
            batch.observation * signs,
            swap[batch.action],
            batch.reward,
            batch.next_observation * signs,
            swap[batch.next_action],
            batch.terminated,
            -batch.offsets,
        )
        return [batch, image]

    def state(self) -> dict[str, Array]:
        kinds = np.ndarray, np.number, int, float
        public = {name: value for name, value in vars(self).items() if name[0] != "_"}
        return {name: np.asarray(v) for name, v in public.items() if isinstance(v, kinds)}

    def restore(self, state: dict[str, Array]) -> None:
        vars(self).update({name: v if v.ndim else v.item() for name, v in state.items()})

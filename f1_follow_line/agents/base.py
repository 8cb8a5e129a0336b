"""What the training loop asks of an agent."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from f1_follow_line.errors import SettingsError
from f1_follow_line.geometry import Array
from f1_follow_line.policies.base import Policy
from f1_follow_line.settings import Settings, usage
from f1_follow_line.task.actions import Actions
from f1_follow_line.task.observations import Observation, observation_for

EPSILON_SETTINGS = usage.names("epsilon_start epsilon_end exploration_steps epsilon_decay")


class Transitions(NamedTuple):
    """One step of each car. A time limit is not `terminated`, so it still bootstraps."""

    observation: Array
    action: Array
    reward: Array
    next_observation: Array
    next_action: Array  # already chosen, for on-policy rules
    terminated: Array
    offsets: Array  # behind `observation`; the true line's, where that is a picture
    truncated: Array  # by the episode's time limit, or by the end of a round of training
    car: Array
    restarting: Array  # the step only began the car's next episode; see `whole_batches`


class Learner(ABC):
    """Chooses actions, learns from what followed, and yields a policy.

    Keep what you learn in NumPy arrays and numbers on `self`, and draw from `self.rng`:
    then a run repeats and resumes exactly, with no more code.
    """

    defaults: ClassVar[Mapping[str, Any]] = {}  # where they differ from the settings' own
    uses: ClassVar[frozenset[str]] = usage.OF_AGENTS  # any other of these is refused
    observations: ClassVar[tuple[type[Observation], ...]] = (Observation,)
    discrete = continuous = True  # the actions that it can learn
    whole_batches = False  # get every car in every batch, even those that are `restarting`

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.observation, self.commands = observation_for(settings), Actions(settings)
        self.rng = np.random.default_rng(settings.seed)
        self.steps = self.episodes = 0  # learned from so far; the training loop counts them
        self.logs: dict[str, float] = {}  # the latest values go to TensorBoard

    @classmethod
    def defaults_for(cls, settings: Settings) -> Mapping[str, Any]:
        """Override this where the defaults depend on the task."""
        return cls.defaults

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Refuse, before anything slow starts, a task that this cannot learn."""
        if not isinstance(observation := observation_for(settings), cls.observations):
            seen = type(observation).__name__.lower()
            raise SettingsError(f"{settings.agent} cannot learn from the {seen}. Change retina.")
        if not (cls.continuous if settings.continuous else cls.discrete):
            wanted = str(not settings.continuous).lower()
            raise SettingsError(f"{settings.agent} needs continuous to be {wanted}.")

    @classmethod
    def ignores(cls, settings: Settings) -> frozenset[str]:
        return usage.OF_AGENTS - cls.uses

    @abstractmethod
    def act(self, observations: Array) -> Array:
        """Return the actions to train with."""

    @abstractmethod
    def learn(self, batch: Transitions) -> None: ...

    @abstractmethod
    def policy(self) -> Policy:
        """Return a snapshot that drives without exploring, and can be saved."""

    def state(self) -> dict[str, Array]:
        kinds = np.ndarray, np.number, int, float
        public = {name: value for name, value in vars(self).items() if name[0] != "_"}
        return {name: np.asarray(v) for name, v in public.items() if isinstance(v, kinds)}

    def restore(self, state: dict[str, Array]) -> None:
        vars(self).update({name: v if v.ndim else v.item() for name, v in state.items()})


class Agent(Learner):
    """A learner that explores by taking a random action, with a chance of epsilon."""

    @abstractmethod
    def greedy(self, observations: Array) -> Array:
        """Return the best action known for each observation."""

    @property
    def epsilon(self) -> float:
        start, end = self.settings.epsilon_start, self.settings.epsilon_end
        if decay := self.settings.epsilon_decay:
            return max(start * decay**self.episodes, end)
        return start + (end - start) * min(self.steps / self.settings.exploration_steps, 1)

    def act(self, observations: Array) -> Array:
        actions = np.array(
            self.greedy(observations), np.float32 if self.settings.continuous else None
        )
        exploring = (self.rng.random(len(actions)) < self.epsilon).nonzero()[0]
        if len(exploring) and self.settings.continuous:
            actions[exploring] = self.rng.uniform(-1, 1, (len(exploring), 2))
        elif len(exploring):
            actions[exploring] = self.rng.integers(len(self.settings.actions), size=len(exploring))
        return actions

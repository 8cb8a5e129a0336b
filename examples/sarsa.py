"""SARSA: like Q-learning, but it learns the value of what it really does next, exploring too.

f1 train --agent examples/sarsa.py:Sarsa
"""

import numpy as np

from f1_follow_line.agents.base import EPSILON_SETTINGS, Agent, Transitions
from f1_follow_line.geometry import Array
from f1_follow_line.policies.table import TablePolicy, state_index, table_shape
from f1_follow_line.settings import Settings


class Sarsa(Agent):
    uses = EPSILON_SETTINGS | {"bins", "alpha", "gamma"}  # optional: the others are then refused

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.table = np.zeros(table_shape(settings))  # arrays on self are saved for --resume

    def greedy(self, observations: Array) -> Array:
        return self.table[state_index(observations, self.settings.bins)].argmax(axis=1)

    def learn(self, batch: Transitions) -> None:
        bins, alpha, gamma = self.settings.bins, self.settings.alpha, self.settings.gamma
        now = state_index(batch.observation, bins), batch.action
        after = state_index(batch.next_observation, bins), batch.next_action
        target = batch.reward + gamma * np.where(batch.terminated, 0, self.table[after])
        self.table[now] += alpha * (target - self.table[now])

    def policy(self) -> TablePolicy:
        return TablePolicy(self.settings, self.table)

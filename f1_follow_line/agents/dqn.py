"""A Keras DQN with replay memory and a target network. Its updates run in one XLA loop."""

from typing import Any

import numpy as np
import tensorflow as tf

from f1_follow_line.agents.base import Agent, Transitions
from f1_follow_line.agents.keras_tools import adam
from f1_follow_line.agents.losses import mean_loss
from f1_follow_line.agents.networks import Network
from f1_follow_line.agents.replay import Replay
from f1_follow_line.geometry import Array
from f1_follow_line.policies.network import NetworkPolicy, forward
from f1_follow_line.settings import Settings
from f1_follow_line.task.observations import observation_size

# A call into TensorFlow costs as much as a dozen updates, so several steps' updates go together.
STEPS_PER_CALL, MIN_UPDATES_PER_CALL = 8, 16
MAX_ROWS_PER_CALL = 1_000_000


def td_target(reward: Any, terminated: Any, next_value: Any, gamma: float) -> Any:
    return reward + gamma * (1 - terminated) * next_value


class DQN(Agent):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        inputs, actions = observation_size(settings), len(settings.actions)
        self._network = Network(
            settings.network, inputs, settings.hidden_layers, actions, settings.dueling
        )
        self._replay = Replay(settings.buffer_size, 2 * inputs + 3)
        start = self._network.initial_parameters(self.rng)
        # Rows: the online network, the target network, and Adam's two moments.
        self.learned = np.stack([start, start, 0 * start, 0 * start])
        self._layers = self._network.layers(start)
        self.updates, self.updates_due = 0, 0.0
        due = int(STEPS_PER_CALL * settings.num_envs * settings.updates_per_step)
        count = min(max(due, MIN_UPDATES_PER_CALL), MAX_ROWS_PER_CALL // settings.batch_size)
        self._batches = count, settings.batch_size
        compiled = tf.function(self._run_updates, jit_compile=True, autograph=False)
        self._update = compiled.get_concrete_function(
            tf.TensorSpec(self.learned.shape),
            tf.TensorSpec((*self._batches, 2 * inputs + 3)),
            tf.TensorSpec((3,)),
        )

    def greedy(self, observations: Array) -> Array:
        return forward(self._layers, observations).argmax(axis=1)

    def learn(self, batch: Transitions) -> None:
        settings = self.settings
        for steps in self.with_mirror_images(batch):
            columns = steps.action, steps.reward, steps.terminated
            self._replay.add(np.column_stack([*columns, steps.observation, steps.next_observation]))
        if self.steps >= settings.learning_starts:
            self.updates_due += len(batch.action) * settings.updates_per_step
        count = self._batches[0]
        while self.updates_due >= count:
            since_copy = self.updates % settings.target_update_interval
            schedule = np.array([self.updates, since_copy, self.learning_rate], np.float32)
            batches = self._replay.sample(self.rng, self._batches)
            self.learned = self._update(
                *map(tf.constant, (self.learned, batches, schedule))
            ).numpy()
            self._layers = self._network.layers(self.learned[0])
            self.updates += count
            self.updates_due -= count

    def _run_updates(self, learned: Any, batches: Any, schedule: Any) -> Any:
        done_before, since_copy, rate = tf.unstack(schedule)
        batches = tf.transpose(batches, (0, 2, 1))  # the network takes a column for each step

        def update(i: Any, online: Any, target: Any, mean: Any, square: Any) -> tuple[Any, ...]:
            number = tf.cast(i + 1, tf.float32)
            gradient = self._gradient(online, target, batches[i])
            step, mean, square = adam(gradient, mean, square, done_before + number, rate)
            online -= step
            copy = (since_copy + number) % self.settings.target_update_interval == 0
            return i + 1, online, tf.where(copy, online, target), mean, square

        start = (0, *tf.unstack(learned))
        return tf.stack(tf.while_loop(lambda i, *_: i < self._batches[0], update, start)[1:])

    def _gradient(self, online: Any, target: Any, batch: Any) -> Any:
        settings, network, actions = self.settings, self._network, len(self.settings.actions)
        action, reward, terminated = tf.cast(batch[0], tf.int32), batch[1], batch[2]
        observation, next_observation = tf.split(batch[3:], 2)

        def of_action(values: Any, chosen: Any) -> Any:
            return tf.reduce_sum(values * tf.one_hot(chosen, actions, axis=0), axis=0)

        next_values = network(target, next_observation)
        if settings.double:
            chosen = tf.argmax(network(online, next_observation), axis=0, output_type=tf.int32)
            next_value = of_action(next_values, chosen)
        else:
            next_value = tf.reduce_max(next_values, axis=0)
        goal = td_target(reward, terminated, next_value, settings.gamma)
        if settings.action_gap:
            values = network(target, observation)
            goal -= settings.action_gap * (
                tf.reduce_max(values, axis=0) - of_action(values, action)
            )
        with tf.GradientTape() as tape:
            tape.watch(online)
            value = of_action(network(online, observation), action)
            blended = tf.stop_gradient(value + settings.alpha * (goal - value))
            loss = mean_loss(settings.loss, value - blended, settings.loss_slope)
        return tape.gradient(loss, online)

    def policy(self) -> NetworkPolicy:
        return self._network.policy(NetworkPolicy, self.settings, self.learned[0])

    def state(self) -> dict[str, Array]:
        return super().state() | self._replay.state()

    def restore(self, state: dict[str, Array]) -> None:
        self._replay.restore(state)
        super().restore(state)
        self._layers = self._network.layers(self.learned[0])

"""A controller in a process of its own, where any failure ends only its drive. It is no sandbox."""

import queue
import random
from typing import Any

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.policies.controller import Controller, ControllerError, ControllerPolicy
from f1_follow_line.system.children import Child, ChildEndedError, parent_channel
from f1_follow_line.task.observations import Senses

LOAD_S = 30.0
ANSWER_S, MORE_FOR_EACH_CAR_S = 5.0, 0.1


class Guard:
    def __init__(self, policy: ControllerPolicy) -> None:
        self.failures: dict[int, tuple[str, str]] = {}  # by car: the ending, and what happened
        self._child = Child("evaluation.guard")
        self._child.send((policy.source, policy.settings))
        self.close = self._child.close

    def load(self, cars: int) -> None:
        for car in range(cars):
            self._ask([car], None, LOAD_S)
            if self.failures:  # it is the same file for all
                self.failures |= dict.fromkeys(range(cars), self.failures[car])
                return

    def drive(self, senses: Senses, driving: Array) -> Array:
        commands = np.zeros((len(driving), 2))
        cars = [car for car in driving.nonzero()[0].tolist() if car not in self.failures]
        if cars and (answers := self._ask(cars, senses, ANSWER_S + MORE_FOR_EACH_CAR_S * cars[-1])):
            commands[list(answers)] = list(answers.values())
        return commands

    def _ask(self, cars: list[int], senses: Senses | None, limit_s: float) -> Any:
        self._child.send((cars, senses and senses[:4]))
        try:
            while isinstance(answer := self._child.receive(limit_s), int) and senses:
                self._child.send(senses.frame(answer))
        except queue.Empty:
            when = "in one call" if senses else "to load"
            answer = (
                {},
                dict.fromkeys(cars, ("never returned", f"it took over {limit_s:g} s {when}")),
            )
        except ChildEndedError as error:
            answer = {}, dict.fromkeys(cars, ("exited", str(error).replace("a child", "its")))
        self.failures |= answer[1]
        return answer[0]


def main() -> None:
    parent = parent_channel()
    source, settings = parent.receive()
    random.seed(settings.seed)
    np.random.seed(settings.seed)  # noqa: NPY002
    controllers: dict[int, Controller] = {}

    def frame(car: int) -> Any:
        parent.send(car)
        return parent.receive()

    while True:
        cars, sensed = parent.receive()
        senses, commands, failures = sensed and Senses._make([*sensed, frame, None]), {}, {}
        for car in cars:
            try:
                if senses:
                    commands[car] = controllers[car](senses, car)
                else:
                    controllers[car] = Controller(source, settings)
            except ControllerError as error:
                failures[car] = error.args
        parent.send((commands, failures))

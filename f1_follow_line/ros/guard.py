"""Keeps a car from driving on a picture that is frozen or old.

Over a plain floor, a live camera shows a still picture too, and stamps may say nothing true. So
the guard asks: it nudges the steering, and sees whether the picture answers, and how soon.
"""

import math
from enum import IntEnum

from f1_follow_line.ros.graph import Reminder

NUDGE_RADPS, NUDGE_S = 0.3, 0.25
STRAIGHT_RADPS = 0.05
TURNING_PATIENCE_S, STRAIGHT_PATIENCE_S = 0.34, 0.79  # with a still picture, before the stop
MOVES_TO_TRUST = 8  # until then, live noise on a still picture is a robot with its wheels up
REACH = 0.9  # the share of the look-ahead distance that the car may cover in a frame's age
QUIET_S = 0.4  # a picture that has been still for this long moves only because the car does
OLDEST_S, LAST_ANSWER_S = 2.0, 5.0  # the age assumed while waiting, and the longest believed
CREEP = 15  # times slower between the two, so that the whole wait stays within the look-ahead
START_S, SLOW_START_S = 0.1, 0.4  # how long a car takes to turn visibly: at least, and at most
GAP_S = 0.5  # frames that resume after this may be of another age

Command = tuple[float, float]  # m/s and rad/s


class Picture(IntEnum):
    REPEATED = 0  # pixel for pixel
    STILL = 1  # but for noise
    MOVED = 2


class Guard:
    """Times are on the steady clock. A guard that is not `watching` goes by stamps alone."""

    def __init__(self, look_ahead_m: float, watching: bool) -> None:
        self._reach_m, self._watching, self._remind = REACH * look_ahead_m, watching, Reminder()
        self.command = 0.0, 0.0  # what the car is doing, less any nudge
        self.frozen = self._quiet = self._drove = self._answered_unstamped = False
        self._seen_s, self._nudged_s, self._side, self._moves = math.inf, -math.inf, 1, 0
        self._repeated_s = self._still_s = self._still_m = self._quiet_s = 0.0
        self._age_s = self._answer_s = self._stamp_error_s = self._late_s = 0.0
        self._wished_s = math.inf  # since when the car has been waiting to start
        self.forget()

    def forget(self) -> None:
        """Measure the frames' age again, from when the car next starts."""
        self._due, self._started_s, self._turned_s = self._watching, -math.inf, math.inf

    def see(self, picture: Picture, now_s: float) -> None:
        elapsed_s, self._seen_s = max(now_s - self._seen_s, 0), now_s
        if elapsed_s > GAP_S:
            elapsed_s, self._quiet_s = NUDGE_S, 0.0
            self.forget()
        moving, moved = self._drove or any(self.command), picture == Picture.MOVED
        self._drove = False  # since the last frame, even if the watchdog has stopped it meanwhile
        if moved:
            self._take_answer(now_s)
            self._moves += moving
        if moved or (self.frozen and self._repeated_s and picture == Picture.STILL):
            self.frozen, self._still_s, self._still_m = False, 0.0, 0.0
        elif moving:
            self._still_s += elapsed_s
            self._still_m += (
                abs(self.command[0]) + abs(self.command[1]) * self._reach_m
            ) * elapsed_s
        self._repeated_s = (self._repeated_s + moving * elapsed_s) * (picture == Picture.REPEATED)
        self._quiet_s = 0.0 if moving or moved else self._quiet_s + elapsed_s
        self.frozen |= moving and self._patience_s(self._age_s) <= 0
        if self.frozen:
            self._remind("Standing still: the camera's picture is frozen, or the car is stuck.")

    def _patience_s(self, age_s: float = 0.0) -> float:
        """Return how much longer the car may go on if the picture stays as it is."""
        turn, limits_s = abs(self.command[1]), (STRAIGHT_PATIENCE_S, TURNING_PATIENCE_S)
        left_s = limits_s[turn > STRAIGHT_RADPS] - self._repeated_s
        if self._moves < MOVES_TO_TRUST or self._still_m < self._reach_m / 20:
            return left_s
        return min(left_s, limits_s[turn > NUDGE_RADPS] + age_s - self._still_s)

    def _take_answer(self, now_s: float) -> None:
        age_s, self._started_s = max(now_s - self._started_s - START_S, 0), -math.inf
        belied = age_s < OLDEST_S and now_s - self._turned_s > self._late_s + SLOW_START_S
        if belied or (self._quiet and age_s < LAST_ANSWER_S):
            self._answer_s, self._stamp_error_s = age_s, self._late_s - age_s
            self._answered_unstamped = not self._late_s

    def _may_start(self, late_s: float | None, top_mps: float, now_s: float) -> bool:
        """Where the age would matter and stamps do not rule it out, wait for a still picture."""
        doubting = top_mps * (OLDEST_S if late_s is None else late_s) > self._reach_m
        self._quiet = doubting and self._quiet_s >= QUIET_S + (late_s or self._answer_s)
        self._wished_s = min(self._wished_s, now_s)
        if doubting and not self._quiet:
            if now_s - self._wished_s < OLDEST_S:
                return False
            if late_s is None:
                self._remind("The picture moves while the car stands: its age cannot be measured.")
        self._due, self._wished_s = False, math.inf
        self._started_s = now_s if top_mps * OLDEST_S > self._reach_m else -math.inf
        return True

    def allow(
        self, command: Command, top_mps: float, late_s: float | None, held_s: float, now_s: float
    ) -> Command:
        """Return what to do in place of a command.

        Its frame is `late_s` old by its stamp, if that tells, and has been here for `held_s`.
        """
        halted = self.frozen or not any(command)
        if halted or (self._due and not self._may_start(late_s, top_mps, now_s)):
            self.command = 0.0, 0.0
            return self.command
        self._drove, self._late_s, asked_s = True, late_s or 0.0, now_s - self._started_s
        self._age_s = self._answer_s + held_s
        if late_s is not None:
            if self._answered_unstamped:  # the odometry's clock has come only since
                self._stamp_error_s, self._answered_unstamped = late_s - self._answer_s, False
            self._stamp_error_s = min(
                self._stamp_error_s, max(late_s, 0)
            )  # a clock may be put right
            self._age_s = max(late_s - self._stamp_error_s, held_s)
        if abs(command[0]) * self._age_s > self._reach_m and asked_s > SLOW_START_S:
            text = (
                "Slowing to %.2f m/s: frames are %.2f s old, and it must not outrun what it sees."
            )
            self._remind(text, self._reach_m / self._age_s, self._age_s)
        safe_mps = self._reach_m / max(self._age_s, 1e-3)
        if self._quiet and late_s is None and asked_s < LAST_ANSWER_S:  # no answer yet
            safe_mps = self._reach_m / OLDEST_S / (1 if asked_s < OLDEST_S else CREEP)
        self.command = linear, angular = limited(*command, safe_mps)

        nudge_s = 0 if self._quiet else SLOW_START_S
        if 0 <= asked_s - nudge_s < NUDGE_S:
            angular = math.copysign(max(abs(angular), NUDGE_RADPS), angular)
        elif self._patience_s() < (NUDGE_S if abs(angular) > STRAIGHT_RADPS else 2 * NUDGE_S):
            if now_s - self._nudged_s > NUDGE_S:  # a new nudge: the other way, or out of the turn
                self._side = -self._side if abs(angular) < NUDGE_RADPS else (angular < 0) * 2 - 1
            angular, self._nudged_s = angular + self._side * NUDGE_RADPS, now_s
        if abs(angular) >= NUDGE_RADPS:
            self._turned_s = min(self._turned_s, now_s)
        return linear, angular


def limited(linear: float, angular: float, max_speed: float | None) -> Command:
    """Slow a command down to `max_speed`, on the same curve."""
    if max_speed is None or abs(linear) <= max_speed:
        return linear, angular
    return math.copysign(max_speed, linear), angular * max_speed / abs(linear)

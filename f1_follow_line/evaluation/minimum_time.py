"""The fastest flying lap that the car's fitted limits allow, found by IPOPT through CasADi.

The unknowns are a sideways shift and a speed at points along the line. Grip limits cornering, and
acceleration and braking limit the changes of speed, as in the twin. It ignores lags and the camera.
"""

from typing import Any, NamedTuple

import numpy as np

from f1_follow_line.evaluation.reference import has_default_actions, speed_profile
from f1_follow_line.geometry import Array
from f1_follow_line.settings import Settings
from f1_follow_line.sim.car import MAX_CURVATURE, dynamics_for
from f1_follow_line.track.centre_line import Track

CORRIDOR_M = 0.7  # to each side of the line
SPACING_M = 0.7


class FastestLap(NamedTuple):
    time_s: float
    points: Array
    stations_m: Array  # of the line beside each point
    speeds_mps: Array


def fastest_lap(track: Track, settings: Settings) -> FastestLap | None:
    """Return nothing for the three default actions or another robot, or if no lap is found."""
    if has_default_actions(settings) or settings.scale != 1:
        return None
    import casadi  # slow to load

    limits, top_mps = dynamics_for(settings), settings.top_speed_mps
    count = max(round(track.length_m / SPACING_M), 60)
    stations_m = np.linspace(0, track.length_m, count, endpoint=False)
    stations_m = stations_m[::-1] if settings.reverse else stations_m
    line = track.pose_at(stations_m)
    left = np.column_stack([-np.sin(line[:, 2]), np.cos(line[:, 2])])

    def following(values: Any) -> Any:
        return casadi.vertcat(values[1:], values[0])

    shift, speed = casadi.SX.sym("shift", count), casadi.SX.sym("speed", count)
    dx, dy = (following(p) - p for p in (line[:, i] + shift * left[:, i] for i in (0, 1)))
    step = casadi.hypot(dx, dy)
    turn = casadi.atan2(
        dx * following(dy) - dy * following(dx), dx * following(dx) + dy * following(dy)
    )
    after = following(speed)
    curvature = 2 * turn / (step + following(step))  # at the point after
    cornering, gain = after**2 * curvature, (after**2 - speed**2) / (2 * step)
    problem = {
        "x": casadi.vertcat(shift, speed),
        "f": casadi.sum1(2 * step / (speed + after)),
        "g": casadi.vertcat(cornering, gain, curvature),
    }
    quiet: Any = {"print_time": False, "ipopt": {"print_level": 0, "sb": "yes", "tol": 1e-5}}
    solver = casadi.nlpsol("fastest_lap", "ipopt", problem, quiet)

    along_line = speed_profile(track, limits, top_mps, settings.reverse)
    start = np.interp(stations_m, np.arange(len(along_line)) * track.spacing_m, along_line)
    corridor_m = min(CORRIDOR_M, settings.road_width_m / 2)
    found = solver(
        x0=np.append(np.zeros(count), start),
        lbx=np.repeat([-corridor_m, top_mps / 100], count),
        ubx=np.repeat([corridor_m, top_mps], count),
        lbg=np.repeat([-limits.grip_mps2, -limits.braking_mps2, -MAX_CURVATURE], count),
        ubg=np.repeat([limits.grip_mps2, limits.acceleration_mps2, MAX_CURVATURE], count),
    )
    if not solver.stats()["success"]:
        return None
    shifts_m, speeds_mps = np.reshape(found["x"].full(), (2, count))
    points = line[:, :2] + shifts_m[:, None] * left
    return FastestLap(float(found["f"]), points, stations_m, speeds_mps)

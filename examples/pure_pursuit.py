"""Pure pursuit: steer along the arc that meets the line ahead, and slow down for tight arcs.

f1 evaluate examples/pure_pursuit.py:control
"""

import math

TOP_MPS = 6.0
CORNERING_MPS2 = 6.0


def control(view):
    ahead_m, offset = view.look_ahead_m[0], view.offsets[0]
    left_m = -offset * ahead_m
    ahead_m += 0.3  # the arc starts at the rear axle, which is this far behind the lens
    curvature = 2 * left_m / (ahead_m**2 + left_m**2)
    speed = min(TOP_MPS, math.sqrt(CORNERING_MPS2 / max(abs(curvature), 1e-6)))
    return speed, speed * curvature

"""The textured look: worn asphalt, rough grass and brick walls. The twin draws none of them."""

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.sim.scenery import Quads, blotches

SIDE = 256
REPEAT_M = 2.0
WALL_HEIGHTS_M = 0.8, 2.6  # the taller ones cast their shadows over the line
SHADOW = -1.4, 1.0, -1.0  # where a point's shadow lies from it, for each metre of its height


def dressed(parts: list[tuple[str, Array]], low: Array, high: Array) -> Quads:
    """Raise the barriers into walls, and add their shadows and a field between these corners.

    The shadows are laid on the ground, as Gazebo's own take five times as long without a GPU.
    """
    rng = np.random.default_rng(0)
    for paint, quads in parts:
        if paint == "barrier":
            heights_m = rng.uniform(*WALL_HEIGHTS_M, (len(quads) // 2, 1))
            quads[..., 2] += (quads[..., 2] > 0) * np.tile(heights_m, (2, 1))  # both faces
            yield "shadow", quads + quads[..., 2:] * SHADOW + (0, 0, 0.004)
        yield paint, quads
    field = np.array([low, (high[0], low[1]), high, (low[0], high[1])])
    yield "grass", np.pad(field, ((0, 0), (0, 1)), constant_values=-0.02)[None]


def textures() -> dict[str, Array]:
    """Return an RGB tile for each paint that has one."""
    rng = np.random.default_rng(1)
    fine, coarse = (blotches(rng, SIDE, size)[..., None] for size in (0.8, 9))
    row, column = np.indices((SIDE, SIDE, 1))[:2]
    cracks = np.abs(blotches(rng, SIDE, 24)[..., None]) < 0.02
    mortar = (row % 16 < 2) | ((column + row // 16 * 16) % 32 < 2)
    tiles = {
        "road": np.where(cracks, 50, (125, 120, 112) + 14 * fine + 9 * coarse),
        "grass": np.where(coarse > 0.6, (150, 120, 80), (85, 135, 60)) + 16 * fine,
        "barrier": np.where(mortar, 200, (165, 85, 65)) + 10 * fine,
        "shadow": np.zeros((8, 8, 3)),
    }
    return {name: tile.clip(0, 255).astype(np.uint8) for name, tile in tiles.items()}

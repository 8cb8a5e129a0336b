"""The textured look: worn asphalt, rough grass and brick walls. The twin draws none of them."""

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.sim.scenery import blotches

SIDE = 256
REPEAT_M = 2.0
WALL_HEIGHTS_M = 0.8, 2.6  # the taller ones cast their shadows over the line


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
    }
    return {name: tile.clip(0, 255).astype(np.uint8) for name, tile in tiles.items()}

"""Make the README's animation: the twin's randomised views, beside the same policy in Gazebo.

python tools/pixels_animation.py docs/images/pixels.webp
"""

import sys
from contextlib import closing
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from f1_follow_line import load_policy
from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.geometry import Array

FRAMES, STEPS_PER_FRAME = 60, 2
TILES, HEIGHT, WIDTH, GAP, CAPTION = 3, 240, 320, 8, 22
POLICY = load_policy("pixels")


def film(cars: int, options: dict[str, Any] | None, **given: Any) -> list[tuple[Array, ...]]:
    frames = []
    with closing(FollowLineVectorEnv(cars, config=POLICY.settings, **given)) as env:
        retinas, _ = env.reset(seed=1, options=options)
        for _ in range(FRAMES):
            for _ in range(STEPS_PER_FRAME):
                retinas, *_ = env.step(POLICY.act(retinas))
            frames.append(env.frames())
    return frames


def side_by_side(views: tuple[Array, ...], gazebo: tuple[Array, ...]) -> Image.Image:
    grid = np.vstack([np.hstack(views[i : i + TILES]) for i in range(0, len(views), TILES)])
    picture = Image.new("RGB", (2 * WIDTH + GAP, HEIGHT + CAPTION), "white")
    halves = (grid, "Training in the twin"), (gazebo[0], "The same policy in Gazebo")
    for left, (half, caption) in zip((0, WIDTH + GAP), halves, strict=True):
        picture.paste(Image.fromarray(half).resize((WIDTH, HEIGHT)), (left, CAPTION))
        ImageDraw.Draw(picture).text((left + 2, 2), caption, "black", font_size=14)
    return picture


if __name__ == "__main__":
    twin = film(TILES**2, None, sim="twin", track="hairpins", variation=1, episode_steps=60)
    size = {"image_height": HEIGHT, "image_width": WIDTH}
    lap = film(1, {"station_m": 30.0}, sim="gazebo", track="default", look="textured", **size)
    first, *rest = map(side_by_side, twin, lap)
    frame_ms = round(1000 * STEPS_PER_FRAME * POLICY.settings.period_s)
    first.save(sys.argv[1], save_all=True, append_images=rest, duration=frame_ms, quality=25)

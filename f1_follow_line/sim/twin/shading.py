"""From the changes of colour along each row to pixels, with texture, shadows and noise.

The loops over pixels are flat and in 32 bits or fewer, so that the compiler does many at once.
"""

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.sim.twin.looks import GRASS, ROAD, TEXELS, Look
from f1_follow_line.sim.twin.raster import STEPS, View, ground_ahead, inner

ZERO = 0x4000  # each lane's sum starts here, so that none borrows from the next
ON_ROAD = 1 << 48
NOISE_SCALE = 32  # the standard deviation of the stored noise
f32, u32 = np.float32, np.uint32


@inner
def change(colours: Array, surface: int, beneath: int) -> int:
    """Return the lanes that turn one surface's colour into another's."""
    lanes = 0
    for channel in range(3):
        lanes += int(colours[surface, channel] - colours[beneath, channel]) << 16 * channel
    return lanes


@inner
def sum_rows(changes: Array, low: Array, high: Array) -> None:
    """Write the running sum's halves, and leave `changes` empty for the next picture."""
    total = ZERO * 0x0001_0001_0001_0001
    for i in range(len(low)):
        total += changes[i]
        low[i], high[i] = total, total >> 32
    changes[:] = 0


@inner
def lay_texture(view: View, top: int, texture: Array, texel_m: float, texels: Array) -> None:
    """Step along each row in fixed point. Both coordinates share one integer, and wrap."""
    unit = 2**32 / TEXELS / texel_m
    for row in range(top, view.height):
        ahead = min(ground_ahead(view, row + 0.5), 1e3)
        pixel_m = (ahead * view.cos_pitch + view.height_m * view.sin_pitch) / view.focal_x
        left = pixel_m * (view.width - 1) / 2
        x, y = (
            view.x + ahead * view.cos - left * view.sin,
            view.y + ahead * view.sin + left * view.cos,
        )
        at = u32((int(x * unit) & 0xFFFF0000) + (int(y * unit) >> 16 & 0xFFFF))
        step = u32(
            (int(view.sin * pixel_m * unit) & 0xFFFF0000) - (int(view.cos * pixel_m * unit) >> 16)
        )
        first = (row - top) * view.width
        for i in range(np.uint64(first), np.uint64(first + view.width)):
            texels[i] = texture[(at >> u32(16) & u32(0xFF00)) | (at >> u32(8) & u32(0xFF))]
            at = u32(at + step)


@inner
def _byte(value: np.float32) -> np.uint8:
    return np.uint8(np.int32(min(max(value, f32(0)), f32(255))))


@inner
def shade(low: Array, high: Array, texels: Array, colours: Array, look: Look, out: Array) -> None:
    """Roads cross, so their cover has a lane of its own, which is limited to one road's."""
    grass, road = colours[GRASS], colours[ROAD]
    r, g, b = (
        f32(grass[0] * STEPS - ZERO),
        f32(grass[1] * STEPS - ZERO),
        f32(grass[2] * STEPS - ZERO),
    )
    dr, dg, db = f32(road[0] - grass[0]), f32(road[1] - grass[1]), f32(road[2] - grass[2])
    gain = look.brightness / STEPS
    dim, grain = f32(gain * (1 - look.grain)), f32(gain * look.grain / 64)
    shadow = f32(look.shadow / 128)
    for i in range(len(low)):
        texel = texels[i]
        light = (dim + grain * f32(texel & 127)) * (f32(1) - shadow * f32(texel & 128))
        cover = min(f32(np.int32(high[i] >> 16)) - f32(ZERO), f32(STEPS))
        out[3 * i] = _byte((f32(np.int32(low[i] & 0xFFFF)) + r + cover * dr) * light + f32(0.5))
        out[3 * i + 1] = _byte((f32(np.int32(low[i] >> 16)) + g + cover * dg) * light + f32(0.5))
        out[3 * i + 2] = _byte(
            (f32(np.int32(high[i] & 0xFFFF)) + b + cover * db) * light + f32(0.5)
        )


@inner
def fill(colour: Array, brightness: float, out: Array) -> None:
    r, g = _byte(f32(colour[0] * brightness + 0.5)), _byte(f32(colour[1] * brightness + 0.5))
    b = _byte(f32(colour[2] * brightness + 0.5))
    for i in range(len(out) // 3):
        out[3 * i], out[3 * i + 1], out[3 * i + 2] = r, g, b


@inner
def add_noise(noise: Array, share: float, out: Array) -> None:
    size = np.int16(min(share, 0.9) * 255 * 32 / NOISE_SCALE + 0.5)
    for i in range(len(out)):
        value = np.int16(out[i] + (np.int16(noise[i] * size + 16) >> 5))
        out[i] = min(max(value, np.int16(0)), np.int16(255))

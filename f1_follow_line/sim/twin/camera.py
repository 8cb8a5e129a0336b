"""The twin's camera: it draws every car's picture, straight at the size that is wanted."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

import numba
import numpy as np
from scipy.spatial import KDTree

from f1_follow_line.geometry import Array
from f1_follow_line.perception.camera import Camera
from f1_follow_line.settings import Settings
from f1_follow_line.sim import scenery
from f1_follow_line.sim.twin import looks, raster, shading
from f1_follow_line.sim.twin.looks import CLUTTER, GRASS, LINE, ROAD, SKY, SURFACES, Look
from f1_follow_line.sim.twin.raster import STEPS, Point, View, compiled, inner, list_edge, on_ground
from f1_follow_line.track.centre_line import Track

CLUTTER_EVERY_M, STRETCH_POINTS = 1.5, 200
PIXELS_FOR_A_THREAD = 250_000  # fewer are drawn before it has started
NOISE_PATTERNS = 65536
ON_ROAD = 1 << 48

Lens = tuple[float, float, float, bool]  # focal lengths across and down, noise, smooth edges


class Scene(NamedTuple):
    quads: Array  # (n, 4, 2), anticlockwise from the back right
    surfaces: Array
    circles: Array
    firsts: Array  # each track's first quadrilateral, and then the end
    most: int  # on any one track
    colours: Array
    texture: Array
    mount: Array  # height in metres, and pitch
    mount_spread: Array  # height as a share; pitch and yaw in radians
    line_width_m: float
    variation: float


def _shapes(track: Track, settings: Settings) -> scenery.Quads:
    yield from (each for each in scenery.scenery(track, settings) if each[0] in SURFACES)
    # Paints add up here, so the line is taken away again under the start line.
    under = track.pose_at(np.array([-1, 1]) * scenery.start_row_m(settings))
    half_m = settings.line_width_m / 2
    yield "line", scenery.band(under, -half_m, half_m, 0)[:, ::-1]

    rng, stations_m = np.random.default_rng(0), np.arange(0, track.length_m, CLUTTER_EVERY_M)
    x, y, heading = track.pose_at(stations_m).T[..., None]
    aside_m = rng.uniform(0.7, 3, x.shape) * rng.choice([-1, 1], x.shape)
    turns = rng.uniform(0, 2 * np.pi, x.shape) + np.pi / 2 * np.arange(4)
    corners = x + 1j * (y + aside_m * np.exp(1j * heading))
    corners = corners + rng.uniform(0.03, 0.45, turns.shape) * np.exp(1j * turns)
    yield "clutter", np.stack([corners.real, corners.imag], axis=-1)


def _by_stretch(track: Track, settings: Settings) -> tuple[Array, Array]:
    """Return the shapes and their surfaces, with those that are seen together kept together."""
    parts = [(corners[..., :2], SURFACES.index(name)) for name, corners in _shapes(track, settings)]
    quads = np.concatenate([corners for corners, _ in parts])
    order = KDTree(track.points[::STRETCH_POINTS]).query(quads[:, 0])[1].argsort(kind="stable")
    return quads[order], np.concatenate([np.full(len(q), surface) for q, surface in parts])[order]


@lru_cache(4)
def _noise(count: int) -> Array:
    normal = np.random.default_rng(0).standard_normal(count + NOISE_PATTERNS, np.float32)
    return (normal * shading.NOISE_SCALE).round().clip(-127, 127).astype(np.int8)


class TwinCamera:
    """A picture follows from a car's track, pose, episode's seed and step, and nothing else."""

    def __init__(
        self, settings: Settings, tracks: Sequence[Track], variation: float, mount_spread: Array
    ) -> None:
        self._settings = settings
        each_quads, surfaces = zip(*(_by_stretch(each, settings) for each in tracks), strict=True)
        quads, counts = np.concatenate(each_quads), [*map(len, each_quads)]
        self._scene = Scene(
            quads,
            np.concatenate(surfaces),
            raster.circles_round(quads),
            np.cumsum([0, *counts]),
            max(counts),
            looks.plain_colours(settings),
            looks.ground_texture(),
            np.array([settings.camera_height_m, settings.camera_pitch_rad]),
            mount_spread,
            settings.line_width_m,
            variation,
        )

    def __call__(self, size: tuple[int, int], cars: Sequence[Array], smooth: bool = True) -> Array:
        """Return RGB pictures of this (height, width), as if shrunk from the camera's frames."""
        camera = Camera.from_settings(self._settings)
        down, across = size[0] / camera.height, size[1] / camera.width
        noise = self._settings.camera_noise * min(math.sqrt(down * across), 1)
        lens = camera.focal_x_px * across, camera.focal_y_px * down, noise, smooth
        out = np.empty((len(cars[0]), *size, 3), np.uint8)
        shared = self._scene, lens, _noise(3 * math.prod(size))
        threads = min(numba.config.NUMBA_NUM_THREADS, out.size // 3 // PIXELS_FOR_A_THREAD)  # type: ignore[attr-defined]
        if threads < 2:
            _draw(*shared, *cars, out)
            return out
        # Threads that were kept would be missing from a forked process.
        mine, *others = zip(*(np.array_split(each, threads) for each in (*cars, out)), strict=True)
        with ThreadPoolExecutor(threads - 1) as pool:
            jobs = [pool.submit(_draw, *shared, *share) for share in others]
            _draw(*shared, *mine)
        for job in jobs:
            job.result()
        return out


@compiled
def _draw(
    scene: Scene,
    lens: Lens,
    noise: Array,
    tracks: Array,
    poses: Array,
    seeds: Array,
    steps: Array,
    out: Array,
) -> None:
    cars, height, width, _ = out.shape
    pixels = height * width
    changes, colours = np.zeros(pixels + 2, np.int64), np.empty((len(SURFACES), 3))
    found = np.empty((2, scene.most + 2), np.int64)
    edges = np.empty(4 * scene.most + 2, raster.EDGE)
    low, high = np.empty(pixels, np.uint32), np.empty(pixels, np.uint32)
    texels, pictures = np.zeros(pixels + 1, np.uint8), out.reshape(cars, -1)
    for car in range(cars):
        seed, picture = seeds[car], pictures[car]
        look = looks.draw_look(seed, scene.variation, scene.colours, colours)
        view, horizon = _view(scene, lens, poses[car], seed, width, height)
        top, sky_steps = divmod(int(min(max(horizon, 0), height) * STEPS), STEPS)
        first, count = top * width, pixels - top * width
        shading.fill(colours[SKY], look.brightness, picture[: 3 * first])
        if count:
            sky = sky_steps * shading.change(colours, SKY, GRASS)
            changes[first], changes[first + width] = sky, -sky
            _add_shapes(scene, view, look, colours, tracks[car], seed, found, edges, changes)
            shading.sum_rows(changes[first:], low[:count], high)
            if scene.variation:
                shading.lay_texture(view, top, scene.texture, look.texel_m, texels)
            lanes = low[:count].view(np.int16), high.view(np.int16)
            shading.shade(*lanes, texels, colours, look, picture[3 * first :])
        share = math.hypot(lens[2], look.noise)
        if share:
            pattern = int(looks.chance(seed, 1000 + int(steps[car])) * NOISE_PATTERNS)
            shading.add_noise(noise[pattern:], share, picture)


@inner
def _view(
    scene: Scene, lens: Lens, pose: Array, seed: np.uint64, width: int, height: int
) -> tuple[View, float]:
    """Return this episode's camera, and the row of its horizon."""
    focal_x, focal_y, _, smooth = lens
    height_m = scene.mount[0] * (1 + scene.mount_spread[0] * looks.either_way(seed, 8))
    pitch = min(scene.mount[1] + scene.mount_spread[1] * looks.either_way(seed, 9), 1.57)
    heading = pose[2] + scene.mount_spread[2] * looks.either_way(seed, 10)
    place = pose[0], pose[1], math.cos(heading), math.sin(heading), height_m
    camera = (*place, math.cos(pitch), math.sin(pitch), focal_x, focal_y, width, height)
    view = View(*camera, 0.0, 0.0, smooth)
    horizon = height / 2 - focal_y * math.tan(pitch)
    # All that lies within a row of the horizon would be a blur.
    far_m = min(raster.ground_ahead(view, max(horizon + 1, 0)), scenery.VIEW_M)
    return View(*camera, min(raster.ground_ahead(view, height), far_m), far_m, smooth), horizon


@inner
def _add_shapes(
    scene: Scene,
    view: View,
    look: Look,
    colours: Array,
    track: int,
    seed: np.uint64,
    found: Array,
    edges: Array,
    changes: Array,
) -> None:
    quads, first, end = scene.quads, scene.firsts[track], scene.firsts[track + 1]
    wider = (look.line_width - 1) / 2
    margin_m = max(wider, 0.0) * scene.line_width_m
    surface, paint, open_paint, count = -1, 0, 0, 0
    open_right = open_left = (0.0, 0.0)
    for index in found[0, : raster.find_in_view(view, scene.circles, first, end, margin_m, found)]:
        ahead, _ = on_ground(view, quads[index, 0, 0], quads[index, 0, 1])
        if scene.surfaces[index] > LINE and ahead > view.far_m / 2:  # too small to make out
            continue
        if scene.surfaces[index] == CLUTTER:
            patch = seed + np.uint64(index - first + 1)
            if looks.chance(patch, 0) >= look.clutter:
                continue
            for channel in range(3):
                tint = 0.35 * looks.either_way(patch, 1 + channel) * scene.colours[-1, channel]
                colours[CLUTTER, channel] = colours[ROAD, channel] + tint
        if scene.surfaces[index] != surface or surface == CLUTTER:
            surface = scene.surfaces[index]
            beneath = GRASS if surface in (looks.KERB, looks.KERB_WHITE) else ROAD
            paint = ON_ROAD if surface == ROAD else shading.change(colours, surface, beneath)
        by = wider if surface == LINE else 0.0
        back_right, back_left = _ends(view, quads, index, 0, 3, by)
        right, left = _ends(view, quads, index, 1, 2, by)
        # Along a strip, one shape's front edge and the next one's back edge cancel.
        if back_right != open_right or back_left != open_left or paint != open_paint:
            count = list_edge(view, edges, count, open_right, open_left, open_paint)
            count = list_edge(view, edges, count, back_left, back_right, paint)
        count = list_edge(view, edges, count, back_right, right, paint)
        count = list_edge(view, edges, count, left, back_left, paint)
        open_right, open_left, open_paint = right, left, paint
    count = list_edge(view, edges, count, open_right, open_left, open_paint)
    for edge in edges[:count]:
        raster.add_edge(view, edge, changes)


@inner
def _ends(
    view: View, quads: Array, index: int, one: int, other: int, wider: float
) -> tuple[Point, Point]:
    """Return two corners on the ground, each moved outwards by a share of their distance."""
    ax, ay = on_ground(view, quads[index, one, 0], quads[index, one, 1])
    bx, by = on_ground(view, quads[index, other, 0], quads[index, other, 1])
    dx, dy = wider * (bx - ax), wider * (by - ay)
    return (ax - dx, ay - dy), (bx + dx, by + dy)

"""Writing a Gazebo world from centre lines."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import jinja2
import numpy as np
from scipy.spatial import KDTree

from f1_follow_line.geometry import Array
from f1_follow_line.settings import Settings, rgb
from f1_follow_line.sim import car
from f1_follow_line.system.files import data_path
from f1_follow_line.track.centre_line import Track

MAX_PHYSICS_STEP_NS = 10_000_000  # the tyres slip at 25 ms
VIEW_M = 60.0
TILE_M = 60.0  # the renderer skips tiles out of view, so a long track costs no more
KERB_WIDTH_M, KERB_STRIPE_M, KERB_RADIUS_M = 0.3, 0.6, 14.0
BARRIER_GAP_M, BARRIER_HEIGHT_M = 1.6, 0.16
START_SQUARE_M = 0.1
PAINTS = {
    "road": (85, 85, 88),
    "kerb": (215, 30, 30),
    "white": (240, 240, 240),
    "black": (20, 20, 20),
    "barrier": (150, 160, 175),
}

Quads = Iterator[tuple[str, Array]]  # a paint's name and (n, 4, 3) corners


def physics_steps(settings: Settings) -> int:
    """Return the fewest equal physics steps into which a control period divides."""
    period_ns = round(settings.period_s * 1e9)
    # At least two, as the camera misses the first after a reset.
    fewest = max(math.ceil(period_ns / MAX_PHYSICS_STEP_NS), 2)
    return next(count for count in range(fewest, period_ns) if period_ns % count == 0)


def layout(tracks: Sequence[Track]) -> Array:
    """Return how far each track is moved in the world, so that none is seen from another."""
    shifts = np.zeros((len(tracks), 2))
    edge = tracks[0].points[:, 0].max()
    for shift, track in zip(shifts[1:], tracks[1:], strict=True):
        shift[0] = math.ceil(edge + VIEW_M + 20 - track.points[:, 0].min())
        edge = track.points[:, 0].max() + shift[0]
    return shifts


def _edge(poses: Array, left_m: float, z_m: float) -> Array:
    x, y, heading = poses.T
    aside = x - left_m * np.sin(heading), y + left_m * np.cos(heading)
    return np.column_stack([*aside, np.full(len(poses), z_m)])


def _strip(right: Array, left: Array) -> Array:
    return np.stack([right[:-1], right[1:], left[1:], left[:-1]], axis=1)


def _band(poses: Array, one_m: float, other_m: float, z_m: float) -> Array:
    right, left = sorted((one_m, other_m))
    return _strip(_edge(poses, right, z_m), _edge(poses, left, z_m))


def _stations(track: Track, step_rad: float, longest_m: float) -> Array:
    """Return stations that lie close together in corners and far apart on straights."""
    effort = np.maximum(np.abs(track.curvature) / step_rad, 1 / longest_m) * track.spacing_m
    total = np.append(0, effort.cumsum())
    even = np.linspace(0, total[-1], math.ceil(total[-1]) + 1)
    return np.interp(even, total, np.arange(len(total)) * track.spacing_m)


def _scenery(track: Track, settings: Settings) -> Quads:
    """The line lies at height zero, where perception expects it, and the rest just below."""
    half = settings.road_width_m / 2
    line = settings.line_width_m / 2
    yield "road", _band(track.pose_at(_stations(track, 0.12, 4.0)), -half, half, -0.004)
    yield "line", _band(track.pose_at(_stations(track, 0.04, 1.5)), -line, line, 0.0)

    squares = round(settings.road_width_m / START_SQUARE_M)
    across = np.linspace(-half, half, squares + 1)
    for row in (0, 1):
        poses = track.pose_at(np.array([row - 1, row]) * min(START_SQUARE_M, 2 * line))
        for i in range(squares):
            yield ("white", "black")[(i + row) % 2], _band(poses, across[i], across[i + 1], 0.001)

    tree = KDTree(track.points)

    def clear(quads: Array, distance_m: float) -> Array:
        """Where another stretch comes nearer than this one, nothing may stand in its way."""
        return (tree.query(quads[..., :2])[0] > distance_m - 0.05).all(axis=1)

    count = 2 * math.ceil(track.length_m / KERB_STRIPE_M / 2)
    stripes = track.pose_at(np.linspace(0, track.length_m, count + 1))
    bends = np.abs(track.curvature[np.arange(count) * len(track.points) // count])
    posts = track.pose_at(_stations(track, 0.2, 3.0))
    for side in (-1, 1):
        kerb = _band(stripes, side * half, side * (half + KERB_WIDTH_M), -0.002)
        wanted = clear(kerb, half) & (bends > 1 / KERB_RADIUS_M)
        yield "kerb", kerb[::2][wanted[::2]]
        yield "white", kerb[1::2][wanted[1::2]]
        aside = half + BARRIER_GAP_M
        wall = _strip(*(_edge(posts, side * aside, z) for z in (-0.01, BARRIER_HEIGHT_M)))
        wall = wall[clear(wall, aside)]
        yield "barrier", np.concatenate([wall, wall[:, ::-1]])


def _write_mesh(path: Path, quads: Array, paints: Array, palette: list[str]) -> None:
    """Write an OBJ whose faces take their colours from one strip of texture: one draw call."""
    corners, faces = np.unique(quads.reshape(-1, 3).round(4) + 0.0, axis=0, return_inverse=True)
    lines = ["vn 0 0 1"]
    lines += [f"vt {(i + 0.5) / len(palette):.4f} 0.5" for i in range(len(palette))]
    lines += [f"v {x!r} {y!r} {z!r}" for x, y, z in corners.tolist()]
    for face, paint in zip((faces.reshape(-1, 4) + 1).tolist(), paints.tolist(), strict=True):
        lines.append("f " + " ".join(f"{corner}/{paint + 1}/1" for corner in face))
    path.write_text("\n".join(lines) + "\n")


def write_world(
    folder: Path,
    tracks: Sequence[Track],
    settings: Settings,
    stand_alone: bool = False,
    robot: str | None = None,
) -> Path:
    """Write world.sdf and its meshes, and return its path.

    A stand-alone world keeps real time, and its car takes Twists on Gazebo's /cmd_vel.
    `robot` is the SDF of a model to put there in place of the car.
    """

    (folder / "meshes").mkdir(parents=True, exist_ok=True)
    colours = {**PAINTS, "line": rgb(settings.line_colour)}
    palette = list(colours)
    strip = np.array([list(colours.values())], np.uint8)[..., ::-1]
    _, png = cv2.imencode(".png", strip.repeat(8, axis=0).repeat(8, axis=1))
    (folder / "meshes/palette.png").write_bytes(png.tobytes())

    parts = [
        (quads + np.append(shift, 0), palette.index(paint))
        for track, shift in zip(tracks, layout(tracks), strict=True)
        for paint, quads in _scenery(track, settings)
    ]
    quads = np.concatenate([quads for quads, _ in parts])
    paints = np.concatenate([np.full(len(quads), paint) for quads, paint in parts])
    low, high = quads.min(axis=(0, 1))[:2], quads.max(axis=(0, 1))[:2]
    cells, tile_of = np.unique((quads[:, 0, :2] - low) // TILE_M, axis=0, return_inverse=True)
    for tile in range(len(cells)):
        inside = tile_of.ravel() == tile
        _write_mesh(folder / f"meshes/tile_{tile}.obj", quads[inside], paints[inside], palette)

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([data_path("worlds"), data_path("models/f1_car")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    start = tracks[0].pose_at(0.0, settings.reverse)
    text = templates.get_template("world.sdf.jinja").render(
        settings=settings,
        car=car,
        robot=robot,
        stand_alone=stand_alone,
        step_s=settings.period_s / physics_steps(settings),
        view_m=VIEW_M,
        tiles=len(cells),
        middle=((low + high) / 2).round(1).tolist(),
        size=(high - low + 4 * VIEW_M).round().tolist(),
        start=start.round(4).tolist(),
        viewpoint=(start[:2] - 2.5 * np.array([np.cos(start[2]), np.sin(start[2])])).round(2),
    )
    (folder / "world.sdf").write_text(text, encoding="utf-8")
    return folder / "world.sdf"

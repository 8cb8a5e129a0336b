"""Writing a Gazebo world from centre lines."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.settings import Settings, rgb
from f1_follow_line.sim import car
from f1_follow_line.sim.gazebo import textures
from f1_follow_line.sim.scenery import GRASS, PAINTS, SKY, VIEW_M, scenery
from f1_follow_line.system.files import data_path
from f1_follow_line.track.centre_line import Track

MAX_PHYSICS_STEP_NS = 10_000_000  # the tyres slip at 25 ms
TILE_M = 60.0  # the renderer skips tiles out of view, so a long track costs no more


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


def _write_mesh(path: Path, quads: Array, places: Array) -> None:
    """Write an OBJ. `places` are the corners' coordinates in its one texture."""
    lines, numbers = ["vn 0 0 1"], []
    for word, values in ("vt", places.reshape(-1, 2)), ("v", quads.reshape(-1, 3)):
        distinct, which = np.unique(values.round(4) + 0.0, axis=0, return_inverse=True)
        lines += [" ".join([word, *map(repr, row)]) for row in distinct.tolist()]
        numbers.append((which.reshape(-1, 4) + 1).tolist())
    for face in zip(*numbers, strict=True):
        lines.append("f " + " ".join(f"{v}/{vt}/1" for vt, v in zip(*face, strict=True)))
    path.write_text("\n".join(lines) + "\n")


def _write_meshes(folder: Path, parts: list[tuple[str, Array]], settings: Settings) -> list[Any]:
    """Return each mesh's name and its texture's. Plain paints share one strip: one draw call."""
    colours = {**PAINTS, "line": rgb(settings.line_colour)}
    strip = np.array([list(colours.values())], np.uint8).repeat(8, axis=0).repeat(8, axis=1)
    pictures = {"palette": strip, **(textures.textures() if settings.look == "textured" else {})}
    groups = defaultdict(list)
    meshes: list[tuple[str, str]] = []
    for paint, quads in parts:
        if paint not in pictures:
            place = (list(colours).index(paint) + 0.5) / len(colours), 0.5
            places = np.broadcast_to(place, (len(quads), 4, 2))
        elif paint == "barrier":
            along_m = np.linalg.norm(quads[..., :2] - quads[:, :1, :2], axis=-1)
            places = np.stack([along_m, quads[..., 2]], axis=-1) / textures.REPEAT_M
        else:
            places = quads[..., :2] / textures.REPEAT_M
        groups[paint if paint in pictures else "palette"].append(np.dstack([quads, places]))
    for texture, group in groups.items():
        _, png = cv2.imencode(".png", pictures[texture][..., ::-1])
        (folder / f"{texture}.png").write_bytes(png.tobytes())
        faces = np.concatenate(group)
        cells = (faces[:, 0, :2] - faces[..., :2].min(axis=(0, 1))) // TILE_M
        for cell in np.unique(cells, axis=0):
            inside, name = faces[(cells == cell).all(axis=1)], f"tile_{len(meshes)}"
            _write_mesh(folder / f"{name}.obj", inside[..., :3], inside[..., 3:])
            meshes.append((name, texture))
    return meshes


def write_world(
    folder: Path, tracks: Sequence[Track], settings: Settings, stand_alone: bool = False
) -> Path:
    """Write world.sdf and its meshes, and return its path.

    A stand-alone world keeps real time, and its car takes Twists on Gazebo's /cmd_vel.
    """
    parts = [
        (paint, quads + np.append(shift, 0))
        for track, shift in zip(tracks, layout(tracks), strict=True)
        for paint, quads in scenery(track, settings)
    ]
    corners = np.concatenate([quads for _, quads in parts])[..., :2]
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    if textured := settings.look == "textured":
        parts = list(textures.dressed(parts, low - 2 * VIEW_M, high + 2 * VIEW_M))
    (folder / "meshes").mkdir(parents=True, exist_ok=True)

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
        stand_alone=stand_alone,
        step_s=settings.period_s / physics_steps(settings),
        view_m=VIEW_M,
        sky=np.minimum(np.multiply(SKY, settings.light), 1).round(4).tolist(),
        grass=GRASS,
        textured=textured,
        meshes=_write_meshes(folder / "meshes", parts, settings),
        middle=((low + high) / 2).round(1).tolist(),
        size=(high - low + 4 * VIEW_M).round().tolist(),
        start=start.round(4).tolist(),
        viewpoint=(start[:2] - 2.5 * np.array([np.cos(start[2]), np.sin(start[2])])).round(2),
    )
    (folder / "world.sdf").write_text(text, encoding="utf-8")
    return folder / "world.sdf"

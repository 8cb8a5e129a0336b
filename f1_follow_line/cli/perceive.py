"""`f1 perceive`: perception on image files."""

import json
import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from f1_follow_line.errors import F1Error, SettingsError
from f1_follow_line.geometry import Array
from f1_follow_line.perception.camera import Camera
from f1_follow_line.perception.drawing import draw_points
from f1_follow_line.perception.tracker import LineTracker, find_line
from f1_follow_line.settings import Settings
from f1_follow_line.system.files import write_atomically

MAX_BYTES = 200_000_000


def _read(path: Path) -> Array:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise F1Error(f"{path}: an image is at most {MAX_BYTES:,} bytes.")
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR) if size else None
    if image is None:
        raise F1Error(f"{path}: not an image, or a damaged one.")
    return image[..., ::-1]


def _points(
    frame: Array, rows: list[float], settings: Settings
) -> list[tuple[float, float, float]]:
    """Return (row, x, offset) at the given rows, or else at the look-ahead distances."""
    camera = Camera.from_settings(settings, (frame.shape[0], frame.shape[1]))
    if not rows:
        tracker = LineTracker(settings, camera)
        offsets = tracker(frame).tolist()
        return list(zip(tracker.rows, tracker.columns, offsets, strict=True))
    if not all(0 <= row <= camera.height - 1 for row in rows):
        raise SettingsError(f"--row must be from 0 to {camera.height - 1} for this image.")
    columns = [
        find_line(frame, row, settings.detect_colour or settings.line_colour) for row in rows
    ]
    # A bare row has no known distance, so this is the offset for a level camera.
    offsets = [(x - camera.centre_column) / camera.focal_x_px for x in columns]
    return list(zip(rows, columns, offsets, strict=True))


def _free_name(out: Path, stem: str, taken: set[Path]) -> Path:
    """Never draw over an input, or over the picture of another input with the same name."""
    path = out / f"{stem}_line.png"
    return _free_name(out, f"{stem}_", taken) if path.resolve() in taken else path


def perceive(
    images: list[Path], rows: list[float], settings: Settings, out: Path | None, as_json: bool
) -> None:
    found: list[dict[str, Any]] = []
    taken = {image.resolve() for image in images}
    for image in images:
        frame = _read(image)
        try:
            points = _points(frame, rows, settings)
        except SettingsError as error:
            raise SettingsError(f"{image}: {error}") from None
        listed = [
            {
                "row": round(row) if row % 1 == 0 else row,
                **({"x": None, "offset": None} if math.isnan(x) else {"x": x, "offset": offset}),
            }
            for row, x, offset in points
        ]
        found.append({"image": str(image), "points": listed})
        if not as_json:
            for row, x, offset in points:
                seen = "no line" if math.isnan(x) else f"x = {x:.1f}, offset = {offset:+.3f}"
                print(f"{image}: row {row:.1f}: {seen}")
        if out:
            out.mkdir(parents=True, exist_ok=True)
            picture = draw_points(frame, [p[0] for p in points], [p[1] for p in points])
            path = _free_name(out, image.stem, taken)
            taken.add(path.resolve())
            write_atomically(path, cv2.imencode(".png", picture[..., ::-1])[1].tobytes())
    if as_json:
        print(json.dumps(found, indent=2))

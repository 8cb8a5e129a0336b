"""A camera's height and pitch, from one picture of straight tape of known width.

On flat ground the tape's width in pixels is linear in the row, and would be zero at the horizon.
That gives the pitch, and the width itself then gives the height.
"""

import math

import cv2
import numpy as np

from f1_follow_line.errors import F1Error
from f1_follow_line.geometry import Array
from f1_follow_line.perception.camera import Camera
from f1_follow_line.perception.tracker import find_line

ROWS_SEARCHED, BANDS, FEWEST_ROWS = 60, 20, 8
NARROWEST_PX = 2  # any narrower, and no pixel has the tape's own colour
EDGE_ERROR_PX = 0.3  # what gamma and sharpening add to every width alike
HEIGHT_TOLERANCE, PITCH_TOLERANCE_RAD = 0.1, math.radians(1.5)
LUMA = (0.299, 0.587, 0.114)
BENT = "the tape is not straight. Show one straight piece that runs away from the camera."
UNCLEAR = (
    "the tape is too thin, short or unclear to measure. "
    "Use wider or longer tape on a plain floor, or a larger picture."
)


def measure_mount(frame: Array, camera: Camera, colour: str, tape_m: float) -> Camera:
    """Return `camera` with the height and pitch at which it took this RGB frame."""
    rows = np.unique(np.linspace(0, camera.height - 1, ROWS_SEARCHED).round())
    columns = np.array([find_line(frame, row, colour) for row in rows])
    rows, columns = rows[np.isfinite(columns)], columns[np.isfinite(columns)]
    if len(rows) < FEWEST_ROWS:
        raise F1Error(f"no {colour} tape was found. Give its colour with --detect-colour.")
    straight = _in_line(rows, columns, max(1, camera.width / 250))
    if straight.sum() < max(FEWEST_ROWS, len(rows) / 2):
        raise F1Error(BENT)
    middle, arc = (np.polyfit(rows[straight], columns[straight], degree) for degree in (1, 2))
    rows, widths = _widths(frame, middle, *rows[straight][[0, -1]].astype(int))
    down = rows - camera.centre_row

    def solved(widths: Array, course: Array) -> Array:
        slope = np.polyval(np.polyder(course), rows)
        aside = np.polyval(course, rows) - slope * down - camera.centre_column
        tilt = math.atan2(*np.polyfit(down / camera.focal_y_px, widths, 1)[::-1])
        askew = aside * math.cos(tilt) - slope * camera.focal_y_px * math.sin(tilt)
        # Rows cut askew tape on a slant. Without that, a width is (sin + y cos) tape / height.
        square = widths / np.hypot(camera.focal_x_px, askew)
        cos, sin = np.polyfit(down / camera.focal_y_px, square, 1)
        return np.array([tape_m / math.hypot(cos, sin), math.atan2(sin, cos)])

    height_m, pitch_rad = mount = solved(widths, middle)
    tolerance = np.array([HEIGHT_TOLERANCE * height_m, PITCH_TOLERANCE_RAD])
    # See how far the answer moves if the widths are out by as much as they may be.
    spread = 2.2 * np.std(widths - np.polyval(np.polyfit(down, widths, 1), down), ddof=2)
    errors = np.vstack([spread * np.eye(len(rows)), np.full(len(rows), EDGE_ERROR_PX)])
    moves = [solved(widths + error, middle) - mount for error in errors]
    if (np.linalg.norm(moves, axis=0) > tolerance).any():
        raise F1Error(UNCLEAR)
    if (np.abs(solved(widths, arc) - mount) > tolerance / 2).any():
        raise F1Error(BENT)
    if abs(pitch_rad) > math.pi / 2 + PITCH_TOLERANCE_RAD:
        raise F1Error(
            "the tape widens towards the top, so the picture is upside down. "
            "Add or remove --camera-upside-down."
        )
    return camera._replace(height_m=float(height_m), pitch_rad=min(float(pitch_rad), 1.57))


def _in_line(x: Array, y: Array, tolerance: float) -> Array:
    """Mark the largest set of points that lie along a line through two of them."""
    a, b = np.array(np.triu_indices(len(x), 1))[..., None]
    misses = np.abs(y[a] + (y[b] - y[a]) / (x[b] - x[a]) * (x - x[a]) - y)
    return misses[np.minimum(misses, tolerance).sum(axis=1).argmin()] < tolerance


def _widths(frame: Array, middle: Array, top: int, bottom: int) -> Array:
    """Return rows, and the tape's width in pixels there. Each averages a band, against noise."""
    measured = {}
    for band in np.array_split(np.arange(top, bottom + 1), min(BANDS, bottom - top)):
        # Slide each row along, so that the tape's middle is at column `left` in all of them.
        columns = np.polyval(middle, band).clip(0, frame.shape[1] - 1)
        left, right = int(columns.min()), int(frame.shape[1] - columns.max())
        shear = np.array([[1, -middle[0], left - columns[0]], [0, 1, 0]])
        across = cv2.warpAffine(frame[band].astype("f"), shear, (left + right, len(band))).mean(0)
        if min(left, right) >= 8:
            measured[band.mean()] = _edge(across[left:]), _edge(across[left::-1])
    if len(measured) < FEWEST_ROWS:
        raise F1Error(UNCLEAR)
    amount, tape, floor = np.moveaxis(np.array(list(measured.values())), 2, 0)

    def halves(tape: Array) -> Array:
        """Blur moves colour about but keeps its amount, which gives widths finer than a pixel."""
        contrast = tape - floor
        return (amount * contrast).sum(axis=2) / ((contrast**2).sum(axis=2) + 1e-9) - 0.5

    # Blur also pales thin tape. Its true colour is to its floor's as that of the wide tape is.
    rough = halves(tape)
    tint = np.median(((tape + 10) / (floor + 10))[rough >= np.median(rough)], axis=0)
    widths = np.where(rough < 4, halves((floor + 10) * tint - 10), rough).sum(axis=1)
    rows = np.array(list(measured))
    usable = widths >= NARROWEST_PX
    if usable.sum() >= FEWEST_ROWS:
        tolerance = max(1.1, 0.04 * np.median(widths[usable]))
        usable[usable] = _in_line(rows[usable], widths[usable], tolerance)
    if usable.sum() < FEWEST_ROWS:
        raise F1Error(UNCLEAR)
    return np.array([rows[usable], widths[usable]])


def _edge(pixels: Array) -> tuple[Array, Array, Array]:
    """From the tape's middle outwards: return the colour that it adds, its own and the floor's."""
    pixels = pixels + 2 * (pixels @ LUMA)[:, None]  # JPEG keeps brightness sharper than colour
    # Roughly, the edge is where the pixels beyond differ most, compared with those before.
    unlike = np.append(0, np.linalg.norm(pixels - pixels[0], axis=1).cumsum())
    ends = np.arange(1, len(pixels) - 4)
    beyond = np.minimum(ends + ends // 2 + 3, len(pixels))
    contrast = (unlike[beyond] - unlike[ends]) / (beyond - ends) / (unlike[ends] / ends + 20)
    end = ends[contrast.argmax()]
    clear = min(end + end // 4 + 3, len(pixels) - 2)
    floor = pixels[clear : 2 * clear - end].mean(axis=0)
    return (pixels[:clear] - floor).sum(axis=0), pixels[: (end + 1) // 2].mean(axis=0), floor

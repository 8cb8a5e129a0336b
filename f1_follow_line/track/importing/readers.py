"""Reading the points in a track file: CSV, GeoJSON or NumPy."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from f1_follow_line.errors import TrackError
from f1_follow_line.geometry import Array
from f1_follow_line.track.importing.loop import check_points
from f1_follow_line.track.importing.table import read_table

LARGEST_FILE_MB = 20
WIDTHS_UNUSED = "The file's widths are not used: the road's width is the road_width_m setting."


class Source(NamedTuple):
    xy: Array
    notes: list[str]


def read_points(path: Path) -> Source:
    if path.is_dir():
        raise TrackError("it is a folder. Give a CSV, GeoJSON or .npy file.")
    limit = LARGEST_FILE_MB * 1_000_000
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise TrackError(f"it is larger than the limit of {LARGEST_FILE_MB} MB. Thin it out.")
    if path.suffix.lower() == ".npy":
        return _read_npy(content)
    # Numbers are ASCII, so a title in some other encoding does no harm.
    text = content.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise TrackError("it is not UTF-8 text. Save it as CSV UTF-8, GeoJSON or .npy.")
    if path.suffix.lower() in (".geojson", ".json"):
        return _read_geojson(text)
    table = read_table(text)
    source = _projected(table.xy) if table.in_degrees else Source(table.xy, [])
    return Source(source.xy, source.notes + [WIDTHS_UNUSED] * table.has_widths)


def _read_npy(content: bytes) -> Source:
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception:  # NumPy parses the header as Python, so damage raises errors of many kinds
        raise TrackError(
            "it is damaged or holds pickled objects, which are never loaded. "
            "Save a plain array of numbers with numpy.save."
        ) from None
    if array.dtype.kind not in "fiu" or array.ndim != 2 or not 2 <= array.shape[1] <= 6:
        raise TrackError(
            f"it holds {array.dtype} of shape {array.shape}. "
            "A track is numbers of shape (N, 6), as in DeepRacer, or (N, 2)."
        )
    return Source(array[:, :2].astype(float), [WIDTHS_UNUSED] * (array.shape[1] > 3))


def _read_geojson(text: str) -> Source:
    try:
        lines = list(_lines(json.loads(text)))
        positions = [np.array([point[:2] for point in line], float) for line in lines]
    except json.JSONDecodeError as error:
        raise TrackError(f"line {error.lineno} is not valid JSON: {error.msg}.") from None
    except (TypeError, ValueError, LookupError, OverflowError, RecursionError):
        raise TrackError("its coordinates are not a list of [longitude, latitude].") from None
    if len(positions) != 1:
        raise TrackError(
            f"it holds {len(positions)} lines. Keep one LineString or Polygon: the centre line."
        )
    if positions[0].shape[1:] != (2,):
        raise TrackError("its coordinates are not a list of [longitude, latitude].")
    return _projected(positions[0])


def _lines(node: Any) -> Iterator[Any]:
    """Yield the coordinates of every line in a GeoJSON object, passing over markers."""
    if isinstance(node, list):
        for item in node:
            yield from _lines(item)
    elif isinstance(node, dict):
        kind = str(node.get("type")).lower()
        if kind == "linestring":
            yield node["coordinates"]
        elif kind in ("multilinestring", "polygon"):
            yield from node["coordinates"]
        elif kind == "multipolygon":
            yield from (ring for polygon in node["coordinates"] for ring in polygon)
        else:
            yield from _lines([node.get(key) for key in ("features", "geometry", "geometries")])


def _projected(degrees: Array) -> Source:
    """Return longitudes and latitudes as metres east and north of the first point."""
    from pyproj import Geod

    check_points(degrees)
    if (np.abs(degrees) > [360, 90]).any():
        raise TrackError(
            "its coordinates are not longitude and latitude in degrees. "
            "Export it in WGS 84, or as a CSV of x and y in metres."
        )
    origin = np.broadcast_to(degrees[0], degrees.shape)
    bearing, _, distance = Geod(ellps="WGS84").inv(*origin.T, *degrees.T)
    bearing = np.radians(bearing)
    xy = np.column_stack([distance * np.sin(bearing), distance * np.cos(bearing)])
    return Source(xy, ["Projected longitude and latitude to metres from the first point."])

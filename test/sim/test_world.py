from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from f1_follow_line.settings import Settings
from f1_follow_line.sim.gazebo.world import PAINTS, VIEW_M, layout, physics_steps, write_world
from f1_follow_line.system.files import data_path
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.library import load_track, save_track


def faces_by_colour(world):
    """Read the meshes that a world names, as a renderer would: (faces, 4, 3) for each RGB."""
    root, found = ElementTree.parse(world), {}
    palette = cv2.imread(str(world.parent / root.findtext(".//albedo_map")))[0, :, ::-1]
    for uri in root.iterfind(".//mesh/uri"):
        rows = [line.split() for line in (world.parent / uri.text).read_text().splitlines()]
        corners, places = (np.array([r[1:] for r in rows if r[0] == k], float) for k in ("v", "vt"))
        for face in (row[1:] for row in rows if row[0] == "f"):
            corner, place, _ = np.array([each.split("/") for each in face], int).T - 1
            colour = palette[int(places[place[0], 0] * len(palette))]
            found.setdefault(tuple(colour.tolist()), []).append(corners[corner])
    return {colour: np.array(faces) for colour, faces in found.items()}


def test_the_line_and_the_road_have_their_widths_and_face_up(tmp_path):
    track = load_track("default")
    settings = Settings(line_colour="#0a64c8", line_width_m=0.2, road_width_m=2.5)
    faces = faces_by_colour(write_world(tmp_path, [track], settings))
    for colour, width_m in ((10, 100, 200), 0.2), (PAINTS["road"], 2.5):
        a, b, c, d = faces[colour].transpose(1, 0, 2)
        areas = np.cross(c - a, d - b)[:, 2] / 2
        assert areas.min() > 0
        assert areas.sum() == pytest.approx(width_m * track.length_m, rel=0.005)


@pytest.mark.parametrize("name", ["eight", "hairpins"])
def test_kerbs_and_barriers_keep_off_every_stretch_of_road(tmp_path, name):
    track = load_track(name)
    faces = faces_by_colour(write_world(tmp_path, [track], Settings()))
    for paint, clear_m in ("kerb", 1.4), ("barrier", 2.5):
        quads = faces[PAINTS[paint]][..., :2]
        points = np.concatenate([quads.reshape(-1, 2), quads.mean(axis=1)])
        assert len(quads) > 20
        assert cdist(points, track.points).min() > clear_m


def test_the_textured_look_has_textures_and_walls_that_cast_shadows(tmp_path):
    world = ElementTree.parse(
        write_world(tmp_path, [load_track("oval")], Settings(look="textured"))
    )
    highest = {}
    for visual in world.iterfind(".//link[@name='ground']/visual"):
        lines = (tmp_path / visual.findtext(".//uri")).read_text().splitlines()
        texture = tmp_path / visual.findtext(".//albedo_map")
        assert visual.findtext("transparency") or cv2.imread(str(texture)).std((0, 1)).min() > 8
        highest[texture.stem] = max(float(row.split()[3]) for row in lines if row[:2] == "v ")
    assert highest.keys() == {"palette", "road", "grass", "barrier", "shadow"}
    assert highest["barrier"] > 2 and 0 < highest["shadow"] < 0.01


def test_no_track_is_in_sight_of_another():
    tracks = [load_track(name) for name in ("oval", "eight", "oval")]
    a, b, c = (track.points + shift for track, shift in zip(tracks, layout(tracks), strict=True))
    assert min(cdist(a, b).min(), cdist(b, c).min(), cdist(a, c).min()) > VIEW_M


@pytest.mark.parametrize(("rate_hz", "steps"), [(20, 5), (10, 10), (30, 4), (100, 2)])
def test_a_period_is_a_whole_number_of_physics_steps(rate_hz, steps):
    assert physics_steps(Settings(rate_hz=rate_hz)) == steps


def test_any_name_exports_a_well_formed_world_but_never_over_another(f1):
    name = "é \"a\" 'b' <&> --"
    save_track(Track(name, load_track("oval").points), Path(f"{name}.csv"))
    words = "track", "export", f"{name}.csv", "--out", name
    assert f1(*words).error is None
    assert PAINTS["road"] in faces_by_colour(Path(name, "world.sdf"))
    assert "already in use" in f1(*words).error


def test_the_ready_world_is_what_export_writes(f1):
    """After a change, delete worlds/default and run `f1 track export default --out` there."""

    def read(folder):
        files = {path.name: path for path in folder.rglob("*") if path.is_file()}
        palette = cv2.imread(str(files.pop("palette.png"))).tolist()
        return palette, {name: path.read_text().splitlines() for name, path in files.items()}

    f1("track", "export", "default", "--out", "fresh")
    assert read(Path("fresh")) == read(data_path("worlds/default"))

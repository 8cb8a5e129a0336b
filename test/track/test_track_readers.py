import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from f1_follow_line.errors import TrackError
from f1_follow_line.track.importing.readers import read_points
from f1_follow_line.track.importing.table import read_table
from f1_follow_line.track.library import load_track

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
POINTS = [[0.5, 0], [1200.25, -1.5], [1200, 40.5], [-2.5, 40]]
RING = [[0, 0], [0.001, 0], [0.001, 0.001], [0, 0.001], [0, 0]]
LINE = {"type": "LineString", "coordinates": RING}


def saved(folder, content, name="track.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "content",
    [
        "0.5,0\n1200.25,-1.5\n1200,40.5\n-2.5,40",
        "0.5  0\n 1200.25 -1.5\n1200 40.5\n-2.5 40\n",
        "# x y\r0.5 0\r1200.25 -1.5\r1200 40.5\r-2.5 40\r",
        "\ufeffLap 2, 2024;\r\n;\r\nX;Y\r\n0,5;0\r\n1200,25;-1,5\r\n;\r\n1200;40,5\r\n-2,5;40\r\n",
        'x,y\n"0,5",0\n"1.200,25","\u22121,5"\n1200,"40,5"\n"-2,5",40\n',
        "n\tY (m)\tX (m)\tnote\n1\t0\t.5\tgo\n2\t-1.5\t1,200.25\n3\t40.5\t1.2e3\n4\t40\t-2.5",
        "x;y\nm;m\n0,5;0\n1 200,25;-1,5\n# pit\nx;y\n1200;40,5\n-2,5;40\n",
        "Nürburg\nx,y\n0.5,0\n1200.25,-1.5\n1200,40.5\n-2.5,40".encode("cp1252"),
    ],
)
def test_however_a_table_is_saved_it_gives_the_same_points(tmp_path, content):
    assert read_points(saved(tmp_path, content)).xy.tolist() == POINTS


@quick
@given(
    st.lists(st.tuples(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6)), min_size=4, max_size=12),
    st.sampled_from([(",", "."), (", ", "."), (";", "."), (";", ","), ("\t", ","), (" ", ".")]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.booleans(),
)
def test_any_numbers_survive_any_dialect(points, marks, newline, header):
    rows = [["x", "y"]] * header + [[repr(v).replace(".", marks[1]) for v in p] for p in points]
    table = read_table(newline.join(marks[0].join(row) for row in rows))
    assert table.xy.tolist() == [list(point) for point in points]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no points"),
        ("x,y\n0,0\n9,0\n9,9", "too few points"),
        ("1,1\n" * 9, "too few different"),
        ("0,0\n9,0\nNaN,9\n0,9", "point 3 .*NaN"),
        ("0,0\n1,1\n2,2\n3,3", "open"),
        ("x,y\n0,0\n#N/A,0\n9,9\n0,9", "line 3: '#N/A' is not a number"),
        ("n/a,0,0\n9,0,0\n9,0,9\n0,0,9", "line 1: 'n/a' is not a number"),
        ("x,y\n0,0\n9\n9,9\n0,9", "line 3: x or y is missing"),
        ("x;y\n0,5;0,5\n1.200;0,5\n9;9\n0;9", "line 3: '1.200' is ambiguous"),
        ("x,y\n0,5,0,5\n9,5,0,5\n9,5,9,5\n0,5,9,5", "decimal marks"),
        ("0,5,0,5\n9,5,0,5\n9,5,9,5\n0,5,9,5", "decimal marks"),
        ("1,0,0\n2,9,0\n3,9,9\n4,0,9", "counts up"),
        ("x,y,x\n0,0,0", "more than one"),
        ("x,y\n0,0".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_table_is_refused_by_name_and_cause(tmp_path, content, cause):
    with pytest.raises(TrackError, match=f"track.csv: .*{cause}"):
        load_track(str(saved(tmp_path, content)))


def test_files_past_the_limits_are_refused(tmp_path):
    with pytest.raises(TrackError, match="20 MB"):
        load_track(str(saved(tmp_path, b" " * 20_000_001)))
    np.save(tmp_path / "many.npy", np.zeros((250_001, 2), np.int8))
    with pytest.raises(TrackError, match="250,000 points"):
        load_track(str(tmp_path / "many.npy"))


@settings(quick, max_examples=200)
@given(st.text('0123456789.,;-e xy#"\n\r\t', max_size=60))
def test_any_text_is_read_or_refused(text):
    try:
        assert read_table(text).xy.shape[1] == 2
    except TrackError as error:
        assert str(error)


def test_deepracer_files_give_their_centre_line(tmp_path):
    centre = np.array(POINTS)
    np.save(tmp_path / "a.npy", np.hstack([centre, centre - 1, centre + 1]))
    source = read_points(tmp_path / "a.npy")
    assert source.xy.tolist() == POINTS
    assert "widths are not used" in source.notes[0]


def test_a_npy_file_is_never_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    np.save(tmp_path / "a.npy", np.array([Trap()]))
    with pytest.raises(TrackError, match="pickled"):
        read_points(tmp_path / "a.npy")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "document",
    [
        LINE,
        {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [RING]}},
        {"features": [{"geometry": {"type": "Point", "coordinates": [0, 0]}}, {"geometry": LINE}]},
    ],
)
def test_geojson_degrees_become_metres(tmp_path, document):
    xy = read_points(saved(tmp_path, json.dumps(document), "a.geojson")).xy
    # At the equator a degree is 111.32 km from west to east and 110.57 km from south to north.
    assert xy[2] == pytest.approx([111.32, 110.57], abs=0.01)


def test_a_degree_of_longitude_is_half_as_long_at_sixty_north(tmp_path):
    text = "Latitude,Longitude\n" + "".join(f"{60 + lat},{lon}\n" for lon, lat in RING)
    assert read_points(saved(tmp_path, text)).xy[1] == pytest.approx([55.8, 0], abs=0.01)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({}, "0 lines"),
        ({"geometries": [LINE, LINE]}, "2 lines"),
        (LINE | {"coordinates": [1, 2]}, "not a list"),
        (LINE | {"coordinates": []}, "not a list"),
        (LINE | {"coordinates": POINTS}, "not longitude and latitude"),
    ],
)
def test_bad_geojson_is_refused(tmp_path, document, cause):
    with pytest.raises(TrackError, match=cause):
        read_points(saved(tmp_path, json.dumps(document), "a.geojson"))

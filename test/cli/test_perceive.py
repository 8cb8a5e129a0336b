import json
import shutil
import sys
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from running import finished

STORE = get_typestore(Stores.ROS2_JAZZY)
RAW, JPEG, INFO = "/cam/image_raw", "/cam/image_raw/compressed", "/cam/camera_info"


def picture(x=None, height=120, width=160):
    """A red line, in BGR, that widens down the picture and is centred on column `x`."""
    frame = np.full((height, width, 3), 110, np.uint8)
    rows, columns = np.ogrid[:height, :width]
    if x is not None:
        frame[np.abs(columns - x) < (rows - 0.36 * height) / 7] = (0, 0, 230)
    return frame


def message(kind, **fields):
    return STORE.types[kind.replace("/", "/msg/")](**fields)


HEADER = message(
    "std_msgs/Header", stamp=message("builtin_interfaces/Time", sec=0, nanosec=0), frame_id=""
)


def raw(frame, encoding="bgr8"):
    height, width = frame.shape[:2]
    shape = {"height": height, "width": width, "step": 3 * width, "is_bigendian": 0}
    data = frame.ravel()
    return message("sensor_msgs/Image", header=HEADER, encoding=encoding, data=data, **shape)


def jpeg(frame, keep=None):
    data = cv2.imencode(".jpg", frame)[1].ravel()[:keep]
    return message("sensor_msgs/CompressedImage", header=HEADER, format="jpeg", data=data)


def camera_info(focal):
    whole = dict.fromkeys(("x_offset", "y_offset", "height", "width", "do_rectify"), 0)
    lens = {"k": np.array([focal, 0, 79.5, 0, focal, 59.5, 0, 0, 1]), "d": np.zeros(5)}
    lens |= {"r": np.zeros(9), "p": np.zeros(12), "distortion_model": "plumb_bob"}
    size = {"height": 120, "width": 160, "binning_x": 0, "binning_y": 0}
    roi = message("sensor_msgs/RegionOfInterest", **whole)
    return message("sensor_msgs/CameraInfo", header=HEADER, roi=roi, **lens, **size)


def record(topics, storage=StoragePlugin.MCAP, name="bag"):
    """Write each topic's messages at 10 Hz."""
    with Writer(name, version=8, storage_plugin=storage) as bag:
        for topic, messages in topics.items():
            kind = messages[0].__msgtype__
            connection = bag.add_connection(topic, kind, typestore=STORE)
            for i, each in enumerate(messages):
                bag.write(connection, (i + 1) * 10**8, STORE.serialize_cdr(each, kind))


def film(name, frames):
    video = cv2.VideoWriter(name, cv2.VideoWriter.fourcc(*"MJPG"), 10, (160, 120))
    for frame in frames:
        video.write(frame)
    video.release()


DRIVE = [picture(70 + i) for i in range(15)] + [picture()] * 5


def test_perceive_lists_points_and_draws_them(f1):
    cv2.imwrite("a é.png", picture(479.5, 480, 640))
    cv2.imwrite("a é.jpg", np.zeros((400, 500), np.uint8))
    line, bare = json.loads(
        f1("perceive", "a é.png", "a é.jpg", "--row", 300, "--json", "--out", "o").out
    )
    assert line["image"] == "a é.png"
    assert line["points"] == [pytest.approx({"row": 300, "x": 479.5, "offset": 0.5})]
    assert bare["points"] == [{"row": 300, "x": None, "offset": None}]
    assert type(bare["points"][0]["row"]) is int
    drawn, other = cv2.imread("o/a é_line.png"), cv2.imread("o/a é__line.png")
    assert drawn[291, 480, 1] > 200  # the top of a green ring
    assert other.shape == (400, 500, 3)


def test_an_upside_down_image_is_turned(f1):
    cv2.imwrite("a.png", picture(99.5)[::-1, ::-1])
    assert "x = 99.5" in f1("perceive", "a.png", "--camera-upside-down").out


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gone", "No such"),
        ("text", "not an"),
        ("a.png", "119"),
        ("text.mp4", "video is damaged"),
        ("text.mcap", "bag is damaged"),
        ("text.db3", "bag is damaged"),
        (".", "no bag"),
    ],
)
def test_perceive_names_the_file_and_the_cause(f1, tmp_path, name, cause):
    for suffix in "", ".mp4", ".mcap", ".db3":
        (tmp_path / f"text{suffix}").write_text("hello")
    cv2.imwrite("a.png", np.zeros((120, 160), np.uint8))
    out, error = f1("perceive", name, "--row", 120, "--json")
    assert not out
    assert name in error
    assert cause in error


def test_a_video_gives_its_share_and_a_drawn_video(f1):
    film("a é.avi", DRIVE)
    assert "15 of 20 frames (75.0%)" in f1("perceive", "a é.avi", "--out", "o").out
    drawn = cv2.VideoCapture("o/a é_line.mp4")
    assert (drawn.get(cv2.CAP_PROP_FRAME_COUNT), drawn.get(cv2.CAP_PROP_FPS)) == (20, 10)
    frame = drawn.read()[1].astype(int)
    assert frame[110, 70] == pytest.approx([0, 0, 230], abs=25)
    assert frame[71, :50].mean() > 115  # the row that was read is marked


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize(("topic", "encoded"), [(RAW, raw), (JPEG, jpeg)])
def test_a_bag_is_read_by_its_folder_or_its_file(f1, storage, topic, encoded):
    depth = [raw(picture(), "32FC1")]
    record({topic: list(map(encoded, DRIVE)), "/cam/depth/image_raw": depth}, storage)
    file = shutil.copy(next(Path("bag").glob("bag*")), ".")
    found = json.loads(f1("perceive", "bag", file, "--json").out)
    counts = {"topic": topic, "frames": 20, "frames_with_line": 15, "share_with_line": 0.75}
    assert found == [{"recording": name, **counts} for name in ("bag", Path(file).name)]


def test_two_cameras_need_a_topic(f1):
    record({RAW: [raw(DRIVE[0])], JPEG: [jpeg(DRIVE[0])], "/rear": [raw(picture())]})
    assert f"--topic: {RAW}, {JPEG}, /rear" in f1("perceive", "bag").error
    assert "0 of 1 frames" in f1("perceive", "bag", "--topic", "rear").out


def test_damaged_frames_are_skipped_aloud_unless_all_are(f1):
    record({JPEG: [jpeg(DRIVE[0], 9), jpeg(DRIVE[0]), jpeg(picture(160, 240, 320))]})
    out = f1("perceive", "bag", "--out", "o").out
    assert "skipped 1 damaged" in out
    assert "2 of 2 frames" in out
    record({RAW: [raw(DRIVE[0], "32FC1")]}, name="floats")
    assert "'32FC1' frame" in f1("perceive", "floats").error


def test_a_bags_camera_info_stands_in_for_the_field_of_view(f1):
    record({JPEG: [jpeg(DRIVE[9])], INFO: [camera_info(200.0)]})
    found = json.loads(f1("mount", "bag", "--line-width-m", 0.1, "--json").out)
    # The line's edges meet 16.3 rows above the middle.
    assert found["camera_pitch_rad"] == pytest.approx(np.arctan(16.3 / 200), abs=0.015)


def test_memory_does_not_grow_with_a_recordings_length(f1):
    peaks = []
    for count in 20, 20, 200:
        film("a.avi", [DRIVE[0]] * count)
        tracemalloc.start()
        assert f"{count} of {count}" in f1("perceive", "a.avi", "--out", "o").out
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 10 * DRIVE[0].nbytes


def test_bags_need_rosbags_and_no_ros(f1, tmp_path, monkeypatch):
    record({RAW: [raw(DRIVE[0])]})
    script = "import sys; sys.modules.update(rclpy=None, cv_bridge=None, sensor_msgs=None)\n"
    script += "from f1_follow_line.cli.main import main; main()"
    assert "1 of 1" in finished(tmp_path, sys.executable, "-c", script, "perceive", "bag").stdout
    monkeypatch.setitem(sys.modules, "rosbags.rosbag2", None)
    assert "pip install rosbags" in f1("perceive", "bag").error

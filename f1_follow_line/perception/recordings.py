"""The frames in an image file, a video or a ROS 2 bag, one at a time. It needs no ROS."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from f1_follow_line.errors import F1Error
from f1_follow_line.geometry import Array
from f1_follow_line.perception.encodings import to_rgb
from f1_follow_line.perception.lens import Lens
from f1_follow_line.settings import Settings
from f1_follow_line.system.extras import extra

MAX_IMAGE_BYTES = 200_000_000
VIDEOS = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".ogv", ".h264", ".mjpeg")
BAGS = (".mcap", ".db3")

log = logging.getLogger(__name__)


class Frame(NamedTuple):
    pixels: Array  # RGB
    rate_hz: float = 0  # of its recording; a still picture has none
    topic: str = ""
    info: Any = None

    def lens(self, settings: Settings) -> Lens:
        return Lens(settings, self.pixels.shape, self.info, rectified="image_rect" in self.topic)


def read_frames(path: Path, topic: str | None = None) -> Iterator[Frame]:
    """Yield at least one frame, or raise an F1Error."""
    size = path.stat().st_size
    if path.is_dir() or path.suffix in BAGS:
        yield from _bag(path, topic)
    elif topic:
        raise F1Error("only a bag has topics. Leave --topic out.")
    elif path.suffix.lower() in VIDEOS:
        yield from _video(path)
    elif size > MAX_IMAGE_BYTES:
        raise F1Error(f"an image is at most {MAX_IMAGE_BYTES:,} bytes.")
    elif size and (bgr := cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)) is not None:
        yield Frame(bgr[..., ::-1])
    else:
        raise F1Error(
            f"not an image, or a damaged one. A video ends in {' '.join(VIDEOS)}, "
            f"and a ROS 2 bag is a folder or ends in {' '.join(BAGS)}."
        )


def _video(path: Path) -> Iterator[Frame]:
    video, count = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG), 0
    while (bgr := video.read()[1]) is not None:
        count += 1
        yield Frame(bgr[..., ::-1], max(1, video.get(cv2.CAP_PROP_FPS)))
    if not count:
        raise F1Error("the video is damaged, empty or in a codec that OpenCV cannot read.")
    if count < 0.9 * (stated := video.get(cv2.CAP_PROP_FRAME_COUNT)):
        log.warning("%s: only %d of the %d frames that it states were read.", path, count, stated)


def _bag(path: Path, topic: str | None) -> Iterator[Frame]:
    rosbag2, typesys = (extra(f"rosbags.{m}", "reading a bag") for m in ("rosbag2", "typesys"))
    # These messages are the same in every ROS 2, and older bags do not define them.
    decoded = typesys.get_typestore(typesys.Stores.LATEST).deserialize_cdr
    if path.is_dir() and not (path / "metadata.yaml").exists():
        raise F1Error("the folder has no metadata.yaml, so it is no bag. Give the files in it.")
    try:
        with rosbag2.Reader(path) as bag:
            topic = _camera_topic(bag.topics, topic)
            images = bag.topics[topic]
            rate_hz = np.clip((images.msgcount - 1) / max(bag.duration / 1e9, 1e-9), 1, 1000)
            beside = topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
            infos = bag.messages(bag.topics[beside].connections) if beside in bag.topics else []
            info = next((decoded(data, source.msgtype) for source, _, data in infos), None)
            damaged, cause = 0, ""
            for source, _, data in bag.messages(images.connections):
                try:
                    yield Frame(to_rgb(decoded(data, source.msgtype)), rate_hz, topic, info)
                except F1Error as error:
                    damaged, cause = damaged + 1, str(error)
            if damaged == images.msgcount:
                raise F1Error(f"{topic}: {cause}")
            if damaged:
                log.warning("%s: skipped %d damaged frames.", path, damaged)
    except (F1Error, OSError):
        raise
    except Exception as error:  # from SQLite, MCAP, YAML, CDR or a decompressor
        raise F1Error(f"the bag is damaged or unfinished: {error}") from None


def _camera_topic(topics: dict[str, Any], wanted: str | None) -> str:
    kinds = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
    names = sorted(name for name, t in topics.items() if t.msgtype in kinds and t.msgcount)
    if wanted:
        choices = [name for name in names if name.lstrip("/") == wanted.lstrip("/")]
    else:
        colour = [name for name in names if not re.search("[dD]epth|line/debug_image", name)]
        choices = [name for name in colour if f"{name}/compressed" not in colour]  # one camera
    if not names:
        raise F1Error("the bag holds no Image or CompressedImage messages.")
    if len(choices) != 1:
        raise F1Error(f"choose one of the bag's image topics with --topic: {', '.join(names)}.")
    return choices[0]

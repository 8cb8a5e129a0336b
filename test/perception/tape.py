"""Pictures of tape on a floor, made by following each pixel's ray to the ground."""

import math

import cv2
import numpy as np


def tape_picture(
    size=(320, 240),
    fov=1.2,
    height=0.2,
    pitch=0.4,
    tape=0.05,
    left=0.0,
    askew=0.0,
    bend=0.0,
    colour=(200, 30, 30),
    floor=(120, 115, 110),
    noise=0,
    quality=None,
):
    """`left` and `askew` place the tape beside the lens, in m and rad; `bend` is in 1/m."""
    fine = 3
    x, y = ((np.arange(n * fine, dtype="f") + 0.5) / fine - n / 2 for n in size)
    x, y = np.array(np.meshgrid(x, y)) * (2 * math.tan(fov / 2) / size[0])
    falling = math.sin(pitch) + y * math.cos(pitch)
    reach = height / np.maximum(falling, 1e-4)
    ahead, aside = reach * (math.cos(pitch) - y * math.sin(pitch)), -reach * x - left
    along = ahead * math.cos(askew) + aside * math.sin(askew)
    across = aside * math.cos(askew) - ahead * math.sin(askew)
    if bend:
        across = np.hypot(along, across - 1 / bend) - abs(1 / bend)
    layers = [(np.abs(across) < tape / 2) & (falling > 0), falling <= 0]
    on_tape, wall = (cv2.resize(a.astype("f"), size, interpolation=cv2.INTER_AREA) for a in layers)
    pixels = floor + on_tape[..., None] * np.subtract(colour, floor)
    pixels += wall[..., None] * np.subtract((190, 200, 215), floor)
    pixels += noise * np.random.default_rng(0).standard_normal(pixels.shape)
    frame = pixels.round().clip(0, 255).astype(np.uint8)
    if quality:
        data = cv2.imencode(".jpg", frame[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        frame = cv2.imdecode(data, cv2.IMREAD_COLOR)[..., ::-1]
    return frame

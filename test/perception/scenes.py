"""Pictures of roads, painted so that the line's true place is known."""

import cv2
import numpy as np

REDS = [(76, 0, 0), (130, 15, 20), (230, 0, 0), (200, 55, 45), (255, 105, 180), (255, 192, 203)]
ROADS = [(25, 25, 25), (60, 60, 66), (110, 110, 110), (160, 158, 152), (200, 200, 200)]
SIZES = [(160, 120), (320, 240), (640, 480), (1280, 720), (1920, 1080)]
GRASS, GRAVEL, WHITE, KERB = (60, 135, 55), (185, 165, 125), (245, 245, 245), (210, 25, 25)


class Scene:
    """Stripes meet at a point above the picture, as on flat ground seen by a camera."""

    def __init__(self, size, road, row=None, horizon=-1e6):
        self.width, self.height = size
        self.row = int(0.7 * self.height) if row is None else row
        self.pixels = np.full((self.height, self.width, 3), road, np.float32)
        self._down = np.arange(self.height, dtype=np.float32)[:, None] - self.row
        self._spread = np.maximum(1 + self._down / (self.row - horizon), 0)

    def stripe(self, x, width, colour, slant=0.0, rows=True):
        """Paint a stripe whose middle crosses `self.row` at column x, with exact partial pixels."""
        middle = self.width / 2 + (x - self.width / 2) * self._spread + slant * self._down
        half, columns = width / 2 * self._spread, np.arange(self.width, dtype=np.float32)
        cover = np.minimum(middle + half, columns + 0.5) - np.maximum(middle - half, columns - 0.5)
        cover = cover * rows
        painted = cover > 0
        self.pixels[painted] += cover[painted][:, None] * (colour - self.pixels[painted])
        return self

    def kerbs(self, left, right, width, beyond=None, block=None, phase=0):
        """Red kerbs or, with a `block` length in rows, red and white ones."""
        for x, side in ((left, -1), (right, 1)):
            if beyond:
                self.stripe(x + side * self.width, 2 * self.width, beyond)
            self.stripe(x, width, KERB)
            if block:
                self.stripe(x, width, WHITE, rows=(self._down + phase * side) // block % 2)
        return self

    def start_line(self, rows, square=None):
        top = self.row - rows // 2
        y, x = np.ogrid[:rows, : self.width]
        black = (y // square + x // square) % 2 if square else np.zeros((rows, self.width))
        self.pixels[top : top + rows] = np.where(black[..., None], (15, 15, 15), WHITE)
        return self

    def photo(self, noise=0, quality=None, seed=0):
        pixels = self.pixels
        if noise:
            pixels = pixels + noise * np.random.default_rng(seed).standard_normal(pixels.shape, "f")
        frame = pixels.round().clip(0, 255).astype(np.uint8)
        if quality:
            _, data = cv2.imencode(".jpg", frame[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
            frame = cv2.imdecode(data, cv2.IMREAD_COLOR)[..., ::-1]
        return frame

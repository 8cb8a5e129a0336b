"""A controller with perception of its own: steer to the centre of the nearest red blob.

f1 evaluate examples/opencv_centroid.py:Centroid
"""

import cv2
import numpy as np

SPEED_MPS = 3.0
GAIN_RADPS = 4.0  # for a line at the picture's edge


class Centroid:
    def __init__(self):
        self.error = 0.0  # from -1 at the picture's left edge to 1 at its right

    def __call__(self, view):
        height, width, _ = view.frame.shape
        band = cv2.cvtColor(view.frame[height // 2 : height * 2 // 3], cv2.COLOR_RGB2HSV)
        red = cv2.inRange(band, (0, 120, 40), (10, 255, 255))
        red |= cv2.inRange(band, (170, 120, 40), (180, 255, 255))
        _, _, _, centres = cv2.connectedComponentsWithStats(red)
        errors = (2 * centres[1:, 0] + 1) / width - 1  # the first is the background
        if len(errors):  # kerbs are red too, so keep to the blob nearest the last one
            self.error = errors[np.abs(errors - self.error).argmin()]
        return SPEED_MPS, -GAIN_RADPS * self.error


control = Centroid

"""The tracks that the settings ask for: named ones, or circuits generated for training."""

import math
from collections import Counter

from f1_follow_line.settings import Settings
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.generator import generate_track
from f1_follow_line.track.library import TIGHTEST_CORNER_M, load_track

TIGHTEST_TRAINED_M = 2.85
FIRST_GENERATED_SEED = 1_000_000  # far from the seeds that people type


def _for_training(number: int, difficulty: float) -> Track:
    """The hardest are shrunk, to corners a little tighter than any imported circuit's."""
    track = generate_track(FIRST_GENERATED_SEED + number, 300, difficulty)
    shrink = max(1 - 0.3 * difficulty**2, TIGHTEST_TRAINED_M / track.min_radius_m)
    return Track(track.name, track.points * shrink)


def load_tracks(settings: Settings) -> list[Track]:
    if count := settings.generated_tracks:
        return [_for_training(i, math.sqrt((i + 0.5) / count)) for i in range(count)]
    tracks = [load_track(name, TIGHTEST_CORNER_M * settings.scale) for name in settings.track]
    # Files of the same name go by their paths.
    count_of = Counter(track.name for track in tracks)
    each = zip(tracks, settings.track, strict=True)
    return [t if count_of[t.name] == 1 else Track(path, t.points) for t, path in each]

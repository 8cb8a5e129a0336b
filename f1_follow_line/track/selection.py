"""The tracks that the settings ask for: named ones, or circuits generated for training."""

import math
from collections import Counter

from f1_follow_line.settings import Settings
from f1_follow_line.track.centre_line import Track
from f1_follow_line.track.generator import generate_track
from f1_follow_line.track.library import TIGHTEST_CORNER_M, load_track

TIGHTEST_TRAINED_M = 2.85  # a little tighter than any imported circuit's corners
SHARPEST_M = 1.3  # the steering's lock allows 1.25
FIRST_GENERATED_SEED = 1_000_000  # far from the seeds that people type


def _for_training(number: int, difficulty: float, hazards: bool) -> Track:
    """With `hazards`, every third has sharp corners at the ends of its straights."""
    if hazards and number % 3 == 2:
        return generate_track(
            FIRST_GENERATED_SEED + number, 300, difficulty**0.3, 0.85 * SHARPEST_M
        )
    track = generate_track(FIRST_GENERATED_SEED + number, 300, difficulty)
    shrink = max(1 - 0.3 * difficulty**2, TIGHTEST_TRAINED_M / track.min_radius_m)
    return Track(track.name, track.points * shrink)


def tightest_corner_m(settings: Settings) -> float:
    """Return the radius of the tightest corner that a track may have, for these actions."""
    turns = [abs(angular) / linear for linear, angular in settings.actions if linear]
    curvature = math.inf if settings.continuous else max(turns)
    return settings.scale * min(max(1 / (curvature or 1e-9), SHARPEST_M), TIGHTEST_CORNER_M)


def load_tracks(settings: Settings) -> list[Track]:
    if count := settings.generated_tracks:
        hazards = settings.hazards > 0
        return [_for_training(i, math.sqrt((i + 0.5) / count), hazards) for i in range(count)]
    tracks = [load_track(name, tightest_corner_m(settings)) for name in settings.track]
    # Files of the same name go by their paths.
    count_of = Counter(track.name for track in tracks)
    each = zip(tracks, settings.track, strict=True)
    return [t if count_of[t.name] == 1 else Track(path, t.points) for t, path in each]

"""From a frame to the points where the line crosses chosen rows."""

import math
from itertools import groupby, product, takewhile

import numpy as np

from f1_follow_line.geometry import Array
from f1_follow_line.perception.camera import FAR_ASIDE, MIN_STRETCH, Camera
from f1_follow_line.perception.stripes import Stripe, find_stripes, match
from f1_follow_line.perception.traces import Trace, choose, column_at, evidence, join, slope
from f1_follow_line.settings import Settings

SEARCH_ROWS, SEARCH_REACH = 48, 5  # the reach is in multiples of the nearest distance
MAX_JUMP = 0.6  # in offset, between frames; the kerbs are 1.5 away
MAX_SLOPE = 2.5  # metres aside for each metre ahead, between one point and the next


def _whole(rows: list[float]) -> list[int]:
    return sorted({side(row) for row in rows for side in (math.floor, math.ceil)}, reverse=True)


def find_line(frame: Array, row: float, colour: str = "red") -> float:
    """Return the column at which the line crosses a fractional row of an RGB frame, or NaN."""
    top, lines = max(row - len(frame) / 2, 0), []
    rows = _whole([row, *np.linspace(top, len(frame) - 1, SEARCH_ROWS).round()])
    for trace in join(find_stripes(frame, rows, colour, None), rows, row):
        if (weight := evidence(frame, rows, trace, colour)) >= 1:
            offset = 2 * column_at(frame, trace, row) / frame.shape[1] - 1
            lines.append((offset, weight * len(trace) ** 0.5, trace))  # a cone is bold, but short
    return column_at(frame, best, row) if (best := choose(lines, 0, colour)) else math.nan


def _lying_flat(trace: Trace) -> Trace:
    """Leave out what stands upright. It keeps its bearing and its width up the picture."""
    flat: Trace = []
    for _, group in groupby(enumerate(trace), lambda pair: pair[1].step - pair[0]):  # no gaps
        piece = [stripe for _, stripe in group if not stripe.cut]
        for i, foot in enumerate(piece[:-3]):
            above = [s for s in piece[i:-1] if s.ahead < 2.5 * foot.ahead]
            narrowing = 1 - foot.ahead / above[-1].ahead  # of its angle, if it lay flat
            change = max(abs(s.width / s.ahead * foot.ahead / foot.width - 1) for s in above)
            drift = abs(above[-1].aside / above[-1].ahead - foot.aside / foot.ahead)
            if narrowing > max(2.5 / foot.width_px, 2.5 * change) and drift < 0.04:
                del piece[i if i > 1 else 0 :]
                break
        flat += piece
    return flat


def _way_out(trace: Trace, stripes: list[Stripe]) -> float:
    """Return -1 or 1 for a trace that leaves by a side or turns across, and NaN if it ends."""
    ends, onward, width = trace[-4:], [], trace[len(trace) // 4].width
    for s, end in product(stripes, ends):
        stray = s.aside - end.aside - slope(ends) * (s.ahead - end.ahead)
        onward += [s] * (0 < s.step - end.step < 4 and 2 * abs(stray) < s.width + end.width)
    widest = max(ends + onward, key=lambda s: s.width)
    turn = widest.aside - min(trace, key=lambda s: abs(widest.ahead - 2 * width - s.ahead)).aside
    side = sum(s.cut for s in onward) or turn * (2.5 * width < widest.width < 4 * abs(turn))
    return math.copysign(1, side) if side else math.nan


class LineTracker:
    """Reads the line's offsets at the look-ahead distances, keeping to the line it was on."""

    def __init__(self, settings: Settings, camera: Camera | None = None) -> None:
        self.camera = camera = camera or Camera.from_settings(settings)
        self.colour = settings.detect_colour or settings.line_colour
        self.distances_m, self._patience = settings.distances_m, round(1 / settings.period_s)
        self.rows = [camera.row(distance) for distance in self.distances_m]
        self._per_px = [camera.offset_per_px(distance) for distance in self.distances_m]
        reach_m = max(SEARCH_REACH * self.distances_m[0], 1.5 * self.distances_m[-1])
        top = max(camera.project(reach_m, 0)[1], 0)  # rows crowd there, as far dashes are small
        rows = np.ceil(top + (camera.height - 1 - top) * np.linspace(0, 1, SEARCH_ROWS) ** 1.4)
        ahead = camera.ground(0, rows)[0] > self.distances_m[0] / 20  # a steep camera sees behind
        self._all_rows = _whole([*self.rows, *rows[ahead].clip(0, camera.height - 1)])
        self.reset()

    def reset(self) -> None:
        self.columns = [math.nan] * len(self.rows)
        self._like: Stripe | None = None  # the line at the nearest distance, in the last search
        # The nearest offset, how far it may move, the points seen, and the frames with none.
        self._last, self._jump, self._seen, self._misses = 0.0, math.inf, 0, 0

    def __call__(self, frame: Array) -> Array:
        """Return one offset for each distance: NaN from the first that is not seen onwards."""
        if len(found := self._follow(frame, [])) < max(self._seen, 1):
            found = max(self._follow(frame, self._search(frame)), found, key=len)
        self._seen, self._misses = len(found), 0 if found else self._misses + 1
        if found:
            self._last, self._jump = found[0], MAX_JUMP if abs(found[0]) != FAR_ASIDE else math.inf
        elif self._misses > self._patience:
            self.reset()  # the car may have been put back on the line somewhere else
        offsets = np.array(found + [math.nan] * (len(self.rows) - len(found)))
        columns = (self.camera.centre_column + offsets / self._per_px).tolist()
        self.columns = [min(max(column, 0), self.camera.width - 1) for column in columns]
        return offsets

    def _offset(self, column: float, i: int) -> float:
        return (column - self.camera.centre_column) * self._per_px[i]

    def _follow(self, frame: Array, offsets: list[float]) -> list[float]:
        """Add the further offsets, from two rows each, while the line looks as it did."""
        while (like := self._like) and (i := len(offsets)) < len(self.rows):
            expected, reach, pair = self._last, self._jump, []
            if i:  # expect the line to run straight on
                before, last, ahead = (0, *self.distances_m)[i - 1 : i + 2]
                course = (offsets[-1] * last - offsets[i - 2] * before) / (last - before)
                share = 1 - last / ahead
                expected, reach = offsets[-1] + (course - offsets[-1]) * share, MAX_SLOPE * share
            for row in math.floor(self.rows[i]), math.ceil(self.rows[i]):
                seen = {self._offset(x, i): width for x, width in match(frame[row], like).items()}
                pair.append(near := min(seen, key=lambda x: abs(x - expected), default=math.nan))
                change = 0 if i else abs(seen.get(near, 0) - like.width_px)  # bend, or obstacle?
                if not abs(near - expected) < reach or change > 1.5 + like.width_px / 5:
                    return offsets
            offsets.append(pair[0] + self.rows[i] % 1 * (pair[1] - pair[0]))
        return offsets

    def _search(self, frame: Array) -> list[float]:
        """Trace every line on the ground, and return the offsets of the one to follow."""
        rows, row, lines, self._like = self._all_rows, self.rows[0], [], None
        stripes = find_stripes(frame, rows, self.colour, self.camera)
        for trace in map(_lying_flat, join(stripes, rows, row)):
            if (weight := evidence(frame, rows, trace, self.colour)) >= 1:
                # Prefer one that reaches the row, and runs ahead rather than across.
                weight /= 1 + abs(slope(trace[:8])) + 4 * (not trace[-1].row <= row <= trace[0].row)
                lines.append((self._nearest(frame, trace, stripes), weight, trace))
        if not (best := choose(lines, self._last, self.colour)):
            return []
        self._like = min(best, key=lambda s: abs(s.row - row)) if best[-1].row <= row else None
        far = (self._offset(column_at(frame, best, r), i) for i, r in enumerate(self.rows) if i)
        return [self._nearest(frame, best, stripes), *takewhile(math.isfinite, far)]

    def _nearest(self, frame: Array, trace: Trace, stripes: list[Stripe]) -> float:
        """Return a trace's offset at the nearest distance, or NaN if it is not the car's line."""
        distance, first, near, jump = self.distances_m[0], trace[0], trace[:8], self._jump
        if trace[-1].row > self.rows[0]:
            ours = any(abs(s.aside / s.ahead - self._last) < jump for s in trace)
            long = math.dist(first[:2], trace[-1][:2]) > MIN_STRETCH * distance
            return FAR_ASIDE * _way_out(trace, stripes) if ours and long else math.nan
        offset = self._offset(column_at(frame, trace, self.rows[0]), 0)
        if first.row < self.rows[0]:  # a gap reaches back to the car
            offset = (first.aside + slope(near) * (distance - first.ahead)) / distance
            narrows = trace[-1].width_px < 0.7 * max(s.width_px for s in trace)  # unlike a post
            flat = abs(slope(near)) < 1 and (narrows or abs(slope(near) - offset) > 0.1)
            jump = MAX_JUMP * (flat and abs(offset) < self._offset(self.camera.width, 0))
        return offset if abs(offset - self._last) < jump else math.nan

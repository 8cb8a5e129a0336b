"""The `f1 track` commands. Each imports what it needs, so that `f1 --help` stays quick."""

import io
import itertools
import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from f1_follow_line.errors import TrackError
from f1_follow_line.settings import Settings
from f1_follow_line.system.files import write_atomically

if TYPE_CHECKING:
    from f1_follow_line.track.centre_line import Track

MAP_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def list_tracks() -> None:
    from f1_follow_line.track.library import load_track, shipped_tracks

    for name in shipped_tracks():
        print(f"{name:<10} {_summary(load_track(name))}")


def show(track: str, road_width_m: float, out: Path | None, as_json: bool) -> None:
    from f1_follow_line.track.library import TIGHTEST_CORNER_M, load_track, too_tight

    if out and out.suffix.lower() not in MAP_FORMATS:
        raise TrackError(f"{out}: a map's name must end in one of {', '.join(MAP_FORMATS)}.")
    loaded = load_track(track, min_radius_m=0)
    drivable = loaded.min_radius_m >= TIGHTEST_CORNER_M
    if not as_json:
        print(loaded.name)
        print(f"  length           {loaded.length_m:.1f} m")
        print(f"  width            {road_width_m:.1f} m")
        print(f"  tightest corner  {loaded.min_radius_m:.2f} m in radius")
        if not drivable:
            print(f"Too tight to drive: {too_tight(loaded, TIGHTEST_CORNER_M)}")
            print("Import it with `f1 track import`, which scales it to fit.")
        out = out or _unused_name(loaded.name)
    if out:
        _save_map(loaded, road_width_m, out)
    facts = {
        "name": loaded.name,
        "length_m": loaded.length_m,
        "width_m": road_width_m,
        "min_radius_m": loaded.min_radius_m,
        "drivable": drivable,
    }
    print(json.dumps(facts) if as_json else f"Drew the map in {out}")


def export(track: str, settings: Settings, out: Path) -> None:
    from f1_follow_line.sim.gazebo.world import write_world
    from f1_follow_line.system.run_files import require_unused
    from f1_follow_line.track.library import load_track

    line = load_track(track)
    require_unused(out)
    world = write_world(out, [line], settings, stand_alone=True)
    print(f"Wrote {line.name}. Open it with: gz sim -r {shlex.quote(str(world))}")


def import_track(file: Path, out: Path, scale: float | None) -> None:
    from f1_follow_line.track.importing.importer import import_circuit
    from f1_follow_line.track.library import save_track

    track, notes = import_circuit(file, scale)
    save_track(track, out)
    print(*notes, f"Wrote {out}: {_summary(track)}.", sep="\n")


def generate(seed: int, out: Path, length_m: float, difficulty: float) -> None:
    from f1_follow_line.track.generator import generate_track
    from f1_follow_line.track.library import save_track

    track = generate_track(seed, length_m, difficulty)
    save_track(track, out)
    print(f"Wrote {out}: {_summary(track)}.")


def _summary(track: "Track") -> str:
    return f"{track.length_m:.0f} m long, tightest corner {track.min_radius_m:.1f} m in radius"


def _unused_name(stem: str) -> Path:
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    return next(path for suffix in suffixes if not (path := Path(f"{stem}{suffix}.png")).exists())


def _save_map(track: "Track", road_width_m: float, out: Path) -> None:
    from matplotlib.figure import Figure

    from f1_follow_line.track.drawing import draw_map
    from f1_follow_line.track.library import naming_file

    figure, image = Figure(figsize=(8, 6)), io.BytesIO()
    draw_map(figure.add_subplot(), track, road_width_m)
    figure.savefig(image, format=out.suffix[1:].lower(), dpi=150, bbox_inches="tight")
    with naming_file(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out, image.getvalue())

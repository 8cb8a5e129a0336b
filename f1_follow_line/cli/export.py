"""`f1 track export`: a stand-alone world."""

import shlex
from pathlib import Path

from f1_follow_line.settings import Settings
from f1_follow_line.sim.gazebo.world import write_world
from f1_follow_line.system.run_files import require_unused
from f1_follow_line.track.library import load_track


def export(track: str, settings: Settings, out: Path) -> None:
    line = load_track(track)
    require_unused(out)
    world = write_world(out, [line], settings, stand_alone=True)
    print(f"Wrote {line.name}. Open it with: gz sim -r {shlex.quote(str(world))}")

"""A run folder keeps copies of the user's track and dynamics files, and resumes on those."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from f1_follow_line.settings import Settings
from f1_follow_line.system.run_files import TRACKS


def _files(settings: Settings) -> dict[str, list[str]]:
    """Return each setting's files. Their paths are absolute by now, and shipped names are not."""
    named = {"track": settings.track, "dynamics": [settings.dynamics or ""]}
    return {
        key: [each for each in names if Path(each).is_absolute()] for key, names in named.items()
    }


def _copy(file: str) -> str:
    """Files of one name may come from several folders."""
    return f"{TRACKS}/{hashlib.sha256(file.encode()).hexdigest()[:8]}_{Path(file).name}"


def on_kept_files(run: Path, settings: Settings, given: Collection[str]) -> Settings:
    """Return settings that read the run's copies, unless the user has named the files again."""

    def kept(key: str, file: str) -> str:
        copy = run.resolve() / _copy(file)
        return str(copy) if key not in given and copy.is_file() else file

    dynamics = settings.dynamics and kept("dynamics", settings.dynamics)
    return settings.replace(
        track=[kept("track", name) for name in settings.track], dynamics=dynamics
    )


def changed_files(run: Path, settings: Settings, in_use: Settings) -> dict[str, bytes]:
    """Return, by their names in the run, the files in use of which it has no true copy."""
    changed = {}
    for key, files in _files(settings).items():
        for file, source in zip(files, _files(in_use)[key], strict=False):
            content, copy = Path(source).read_bytes(), run / _copy(file)
            if not copy.is_file() or copy.read_bytes() != content:
                changed[_copy(file)] = content
    return changed

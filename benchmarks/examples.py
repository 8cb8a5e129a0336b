"""Every training that the docs show, over ten seeds."""

import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

from benchmarks.tools import Row, on_all_cores
from f1_follow_line import evaluate, train
from f1_follow_line.cli.arguments import given_settings, parse
from f1_follow_line.settings.reading import parse_yaml, presets

ROOT = Path(__file__).resolve().parents[1]
SEEDS = range(100, 110)
OWN_BENCHMARKS = ("race", "pixels", "race_dqn")
# These need files that earlier commands in the docs make, or leave the result as it is.
LEFT_OUT = ("seed", "sim", "track", "dynamics", "gui")


def examples() -> list[dict[str, Any]]:
    """Return the settings of each `f1 train` command, and of each YAML block that sets a task."""
    found = []
    for page in ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")):
        text = page.read_text()
        for command in re.findall(
            r"(?:^(?:\./run )?|line \| `)f1 (train [^#&`\n]+)", text, re.MULTILINE
        ):
            words = parse(shlex.split(command))
            if not words.resume and words.config in {None, *presets()} - {*OWN_BENCHMARKS}:
                found.append({"config": words.config, **given_settings(words)})
        for block in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL):
            if "actions" in parse_yaml(block, page):
                found.append({"yaml": block})
    kept = ({k: v for k, v in each.items() if v and k not in LEFT_OUT} for each in found)
    return list({repr(each): each for each in kept}.values())


def _laps(job: tuple[dict[str, Any], int]) -> bool:
    given, seed = job
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(ROOT / "examples", "examples")
        tutorial = (ROOT / "docs/tutorial.md").read_text()
        for name, code in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", tutorial, re.DOTALL):
            Path(name).write_text(code)
        if "yaml" in given:
            (file := Path(folder, "settings.yaml")).write_text(given["yaml"])
            given = {"config": file}
        run = train(Path(folder, "run"), sim="twin", seed=seed, **given)
        return bool(evaluate(run, sim="twin")[0]["laps_completed"])


def rows() -> Iterator[Row]:
    for given in examples():
        lapped = sum(on_all_cores(_laps, [(given, seed) for seed in SEEDS]))
        yield Row(repr(given), "trained and driven in the twin", lapped, 9, " seeds")

"""One self-contained page that compares policies, with its plots and numbers as files beside it."""

import base64
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import jinja2

from f1_follow_line.evaluation.ranking import RULE, grouped
from f1_follow_line.evaluation.results import Result
from f1_follow_line.policies.controller import ControllerPolicy
from f1_follow_line.report import overlays, plots, sheets, summaries
from f1_follow_line.report.groups import Groups, Laps, compare, distinct
from f1_follow_line.report.learning_curves import learning_plot
from f1_follow_line.report.table import WALL_CLOCK, headline
from f1_follow_line.sim import simulator_kinds
from f1_follow_line.system.files import replacing, write_atomically

PAGE = "report.html"
SLUG_LENGTH = 26  # two of them fit in a file's name, even at four bytes a letter


class File(NamedTuple):
    name: str
    source: bytes | Path  # a video stays on disk, as there may be hundreds

    @property
    def content(self) -> bytes:
        return self.source.read_bytes() if isinstance(self.source, Path) else self.source

    @property
    def data_url(self) -> str:
        kind = Path(self.name).suffix[1:]
        return f"data:image/{kind};base64,{base64.b64encode(self.content).decode()}"


class Files:
    """The files beside the page, under names that are safe and differ."""

    def __init__(self) -> None:
        self.all: list[File] = []

    def add(self, content: bytes | Path, suffix: str, *words: str) -> File:
        slugs = [re.sub(r"\W+", "-", word)[-SLUG_LENGTH:].strip("-") for word in words]
        taken = [Path(file.name).stem for file in self.all if file.name.endswith(suffix)]
        stem = distinct([*taken, "_".join(["report", *slugs])], "{}-{}")[-1]
        self.all.append(File(stem + suffix, content))
        return self.all[-1]


def write_report(results: list[Result], out: Path) -> Path:
    """Write the page and its files into `out`, in place of any earlier report's."""
    policies, groups, tracks = compare(results)
    files, label_of = Files(), {result.name: label for label, result in policies.items()}
    drives = [d | {"policy": label_of[result.name]} for result in results for d in result.drives]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    shared, own = _changed_settings(policies)
    page = templates.get_template("page.html.jinja").stream(
        simulators=[simulator_kinds()[sim].about for sim in sorted(grouped(drives, "sim"))],
        policies=policies,
        first=drives[0],
        values=list(grouped(drives, "value")),
        starts=len(results[0].drives) // len(grouped(drives, "value")),
        shared_settings=shared,
        own_settings=own,
        rule=RULE,
        ranking=summaries.ranking_rows(drives),
        messages=summaries.messages(drives),
        wall_clock=WALL_CLOCK,
        table=files.add(sheets.metrics_csv(tracks), ".csv", "table"),
        tracks=[_track_section(name, laps, groups, files) for name, laps in tracks.items()],
        learning=_learning(policies, groups, files),
        actions=_actions(policies, files),
    )
    out.mkdir(parents=True, exist_ok=True)
    stale = _linked_files(out / PAGE) - {file.name for file in files.all}
    for name in stale:
        (out / name).unlink(missing_ok=True)
    for file in files.all:
        write_atomically(out / file.name, file.content)
    with replacing(out / PAGE) as whole:
        page.dump(whole, "utf-8", "replace")
    return out / PAGE


def _changed_settings(policies: Laps) -> tuple[list[str], dict[str, list[str]]]:
    """Return the settings that are not defaults: those that all share, and each policy's others."""
    each = {
        label: [
            f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in result.metrics["settings"].items()
            if name != result.metrics["varied"]
        ]
        for label, result in policies.items()
    }
    shared = [s for s in next(iter(each.values())) if all(s in own for own in each.values())]
    return shared, {label: [s for s in own if s not in shared] for label, own in each.items()}


def _linked_files(page: Path) -> set[str]:
    """A page links to all of its own files, which is how they are told from the user's."""
    text = page.read_text("utf-8", errors="replace") if page.is_file() else ""
    names = map(unquote, re.findall(r'<a class="file" href="([^"]+)"', text))
    return {name for name in names if re.fullmatch(r"report_[\w-]+\.\w+", name)}


def _track_section(name: str, laps: Laps, all_groups: Groups, files: Files) -> Mapping[str, Any]:
    here = {label: [m for m in members if m in laps] for label, members in all_groups.items()}
    groups = {label: members for label, members in here.items() if members}
    videos = {}
    for members in groups.values():  # one seed stands for its group, to keep the page small
        label = min(members, key=lambda member: laps[member].filmed["ending"] == "finished")
        if video := laps[label].video:
            videos[label] = files.add(video, ".webp", "video", name, label), laps[label].filmed
    first = next(iter(laps.values()))
    drives = [each | {"policy": label} for label, result in laps.items() for each in result.drives]
    shown = headline(drives)
    return {
        "name": name,
        "length_m": first.track.length_m,
        "reverse": first.trace.reverse,
        "study": len(drives) > len(laps) and summaries.study_rows(drives),
        "robustness": first.metrics["varied"]
        and files.add(overlays.robustness_plot(laps), ".png", "robustness", name),
        "headings": [label for _, label, _ in shown],
        "rows": sheets.table_rows(laps, groups, shown),
        "speed": files.add(overlays.speed_plot(laps), ".png", "speed", name),
        "corners": files.add(overlays.corner_plot(laps), ".png", "corners", name),
        "paths": files.add(plots.path_plot(laps), ".png", "paths", name),
        "deviation": files.add(plots.deviation_plot(laps, groups), ".png", "deviation", name),
        "videos": videos,
        "traces": {
            label: files.add(sheets.trace_csv(result), ".csv", "trace", name, label)
            for label, result in laps.items()
        },
    }


def _learning(policies: Laps, groups: Groups, files: Files) -> File | None:
    runs = {
        label: folders
        for label, members in groups.items()
        if (folders := [folder for member in members if (folder := policies[member].run_folder)])
    }
    return files.add(learning_plot(runs), ".png", "learning") if runs else None


def _actions(policies: Laps, files: Files) -> File | None:
    """For a policy that reads more than one offset, the other inputs would have to be made up."""
    shown = {
        label: each
        for label, each in policies.items()
        if each.policy.observation.space.shape == (1,)
        and not isinstance(each.policy, ControllerPolicy)
    }
    return files.add(plots.action_plot(shown), ".png", "actions") if shown else None

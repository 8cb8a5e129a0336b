"""`f1 evaluate` and `f1 demo`."""

import json
import logging
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import f1_follow_line
from f1_follow_line.report import table
from f1_follow_line.settings import usage
from f1_follow_line.system.children import Child, work
from f1_follow_line.system.run_files import new_folder, require_unused

DEMO_AGENTS = ("qlearning", "dqn")
log = logging.getLogger(__name__)


def evaluate(policies: list[str], as_json: bool = False, **options: Any) -> None:
    metrics = f1_follow_line.evaluate(*policies, **options)
    print(json.dumps(metrics, indent=2) if as_json else table.as_text(metrics))


def demo(config: str | None, given: dict[str, Any], out: Path | None) -> None:
    from f1_follow_line.agents import agent_class
    from f1_follow_line.sim import simulator_kind
    from f1_follow_line.track.selection import load_tracks
    from f1_follow_line.training.planning import plan_training

    out = out or new_folder("demo")
    # Each agent is spared the settings that only the other uses.
    uses = {name: agent_class(name).uses for name in DEMO_AGENTS}
    unused = {name: frozenset.union(*uses.values()) - own for name, own in uses.items()}
    each: dict[str, dict[str, Any]] = {
        name: {**usage.only(usage.ALL - unused[name], given), "agent": name} for name in DEMO_AGENTS
    }
    for name, settings in each.items():
        plan = plan_training(config, settings)
        require_unused(out / name)
    load_tracks(plan.in_use)
    if simulator_kind(plan.settings).lockstep:
        # The first trains in the background, on another core, and the second shows its progress.
        first, second = DEMO_AGENTS
        with closing(Child("cli.evaluate")) as child:
            child.send([(out / first, config, each[first])])
            log.info("sim=%s: training %s in the background", plan.settings.sim, first)
            f1_follow_line.train(out / second, config, **each[second])
            child.receive()
    else:  # over ROS topics, both could be commanding one car
        for name, settings in each.items():
            f1_follow_line.train(out / name, config, **settings)
    runs = [str(out / name) for name in DEMO_AGENTS]
    evaluate(runs, config=config, out=out, **usage.only(usage.EVALUATION, given))


def main() -> None:
    def train(job: tuple[Path, str | None, dict[str, Any]]) -> Path:
        out, config, settings = job
        with suppress(KeyboardInterrupt):  # it has saved, and its parent is waiting to end
            return f1_follow_line.train(out, config, **settings)
        sys.exit()

    work(train)

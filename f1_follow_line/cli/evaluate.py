"""`f1 evaluate` and `f1 demo`."""

import json
from pathlib import Path
from typing import Any

import f1_follow_line
from f1_follow_line.report import table
from f1_follow_line.settings import usage
from f1_follow_line.system.run_files import new_folder, require_unused

DEMO_AGENTS = ("qlearning", "dqn")


def evaluate(policies: list[str], as_json: bool = False, **options: Any) -> None:
    metrics = f1_follow_line.evaluate(*policies, **options)
    print(json.dumps(metrics, indent=2) if as_json else table.as_text(metrics))


def demo(config: str | None, given: dict[str, Any], out: Path | None) -> None:
    from f1_follow_line.agents import agent_class
    from f1_follow_line.training.planning import plan_training

    out = out or new_folder("demo")
    # Each agent is spared the settings that only the other uses.
    uses = {name: agent_class(name).uses for name in DEMO_AGENTS}
    unused = {name: frozenset.union(*uses.values()) - own for name, own in uses.items()}
    each: dict[str, dict[str, Any]] = {
        name: {**usage.only(usage.ALL - unused[name], given), "agent": name} for name in DEMO_AGENTS
    }
    for name, settings in each.items():
        plan_training(config, settings)
        require_unused(out / name)
    runs = [f1_follow_line.train(out / name, config, **own) for name, own in each.items()]
    evaluate(list(map(str, runs)), config=config, out=out, **usage.only(usage.EVALUATION, given))

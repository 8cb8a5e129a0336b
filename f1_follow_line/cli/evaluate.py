"""`f1 evaluate` and `f1 demo`."""

import json
import logging
from pathlib import Path
from typing import Any

from f1_follow_line.errors import SettingsError
from f1_follow_line.policies.loading import load_policy
from f1_follow_line.system.run_files import SETTINGS, new_folder, require_unused
from f1_follow_line.training.api import train, training_settings

MAX_LAPS = 1000
DEMO_AGENTS = ("qlearning", "dqn")
log = logging.getLogger(__name__)


def _expanded(names: list[str]) -> list[str]:
    """The parent folder of several seeds stands for all of them."""
    each = []
    for name in names:
        seeds = sorted(Path(name).glob(f"seed_*/{SETTINGS}"))
        each += [str(file.parent) for file in seeds] or [name]
    return each


def evaluate(
    names: list[str],
    config: str | None,
    given: dict[str, Any],
    laps: int = 1,
    out: Path | None = None,
    as_json: bool = False,
) -> None:
    if not 1 <= laps <= MAX_LAPS:
        raise SettingsError(f"laps is {laps}: it should be from 1 to {MAX_LAPS}.")
    policies = {name: load_policy(name, config, **given) for name in _expanded(names)}

    from f1_follow_line.evaluation import results
    from f1_follow_line.report import table

    results.check(policies)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    sim = next(iter(policies.values())).settings.sim
    log.info("sim=%s: evaluating %s", sim, ", ".join(policies))
    driven = list(results.evaluate(policies, laps, film=bool(out)))
    metrics = [result.metrics for result in driven]
    print(json.dumps(metrics, indent=2) if as_json else table.as_text(metrics))
    if out:
        from f1_follow_line.report.page import write_report

        log.info("Report: %s", write_report(driven, out))


def demo(config: str | None, given: dict[str, Any], out: Path | None) -> None:
    from f1_follow_line.training.session import check_training

    out = out or new_folder("demo")
    for agent in DEMO_AGENTS:
        check_training(training_settings(config, {**given, "agent": agent}))
        require_unused(out / agent)
    folders = [str(train(config, {**given, "agent": agent}, out / agent)) for agent in DEMO_AGENTS]
    evaluate(folders, config, given, out=out)

"""Who is evaluated, under which settings. Whatever cannot be driven is refused here, at once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from f1_follow_line.errors import SettingsError
from f1_follow_line.policies.base import Policy
from f1_follow_line.policies.loading import SUFFIXES, Source, load_policy, meant
from f1_follow_line.settings import usage
from f1_follow_line.settings.reading import load_settings
from f1_follow_line.sim import for_simulator
from f1_follow_line.system.run_files import SETTINGS
from f1_follow_line.track.selection import load_tracks

Config = str | Path | None


class Entrant(NamedTuple):
    name: str  # as the user gave it
    policy: Policy
    reload: Callable[[], Policy] | None = None  # only what came from a file can be
    varied: str | None = None  # the setting of which it has one of several values


def entrants(
    sources: Sequence[Source], config: Config, given: Mapping[str, Any], vary: Any = None
) -> list[Entrant]:
    """Return each policy at the first value, then each at the second, and so on."""
    if not sources:
        raise SettingsError("give at least one policy to evaluate.")
    named: dict[str, Source] = {}
    for source in chain.from_iterable(map(_expanded, sources)):
        if isinstance(source, str | Path):
            named[str(meant(source, config))] = source
        else:
            named[_free_name(source, named)] = source
    varied, values = _varied(vary, given) if vary is not None else (None, [None])
    found = []
    for value in values:
        for name, source in named.items():
            load = partial(_load, source, config, {**given, varied: value} if varied else given)
            found.append(
                Entrant(name, load(), load if isinstance(source, str | Path) else None, varied)
            )
    for settings in {(s.track, s.scale): s for s in (e.policy.settings for e in found)}.values():
        load_tracks(settings)
    return found


def _load(source: Source, config: Config, given: Mapping[str, Any]) -> Policy:
    policy = load_policy(source, config, **given)
    settings = usage.without(usage.ALL - usage.EVALUATION - {"bins"}, policy.settings)
    return policy.with_settings(for_simulator(settings, given))


def _varied(vary: Any, given: Mapping[str, Any]) -> tuple[str, list[Any]]:
    """Read `{name: values}` or `(name, values)`, and return the name and its distinct values."""
    try:
        ((name, values),) = vary.items() if isinstance(vary, Mapping) else [vary]
        name, (first, *rest) = name.lstrip("-").replace("-", "_"), values
    except (AttributeError, TypeError, ValueError):
        values = ""
    if isinstance(values, str):
        raise SettingsError(
            "vary takes one setting and its values: --vary grip 0.5 1, or vary={'grip': [0.5, 1]}."
        )
    if name == "track":
        raise SettingsError("track cannot be varied. Give it several tracks.")
    if name in given:
        raise SettingsError(f"{name} is both given and varied. Leave one out.")
    read = (getattr(load_settings(**{name: value}), name) for value in (first, *rest))
    return name, list(dict.fromkeys(read))


def _expanded(source: Source) -> Sequence[Source]:
    """A folder stands for the seeds in it or, unless it is a run, for its controllers."""
    if not isinstance(source, str | Path) or not source:
        return [source]
    is_run = any(Path(source, f"best{suffix}").is_file() for suffix in SUFFIXES)
    seeds = [file.parent for file in Path(source).glob(f"seed_*/{SETTINGS}")]
    controllers = [file for file in Path(source).glob("[!_.]*.py") if file.is_file() and not is_run]
    return sorted(seeds or controllers) or [source]


def _free_name(source: object, taken: Collection[str]) -> str:
    name = getattr(source, "__name__", type(source).__name__)
    tries = (f"{name} ({n})" if n > 1 else name for n in count(1))
    return next(each for each in tries if each not in taken)

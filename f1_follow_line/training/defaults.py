"""Defaults that suit the number of cars, the rate and the budget.

The settings' and agents' own are for one car at 20 Hz. Whatever the user sets stays as it is.
"""

from typing import Any

from f1_follow_line.agents import Learner
from f1_follow_line.rewards import REWARDS
from f1_follow_line.settings import Settings, default_of

SHARING_CARS = 8  # up to this many share one budget; any more would each drive too little
MOST_MEMORIES = 8  # times the usual buffer_size


def default_steps(agent: type[Learner], settings: Settings) -> int:
    usual = agent.defaults_for(settings).get("steps", default_of("steps"))
    return round(usual * _frames(settings) * max(settings.num_envs / SHARING_CARS, 1))


def suited_defaults(agent: type[Learner], settings: Settings) -> dict[str, Any]:
    """Return the defaults for these settings, of which `steps` is final."""
    own = agent.defaults_for(settings)
    usual = Settings().replace(**own)
    frames, cars, budget = _frames(settings), settings.num_envs, settings.steps / usual.steps
    crowd = max(cars / SHARING_CARS, 1)
    return {
        **own,
        "variation": 1.0,
        # A mirror image gets its step's reward, which suits ours but perhaps not a user's.
        "mirror": own.get("mirror", settings.reward.lower() in REWARDS),
        "steps": settings.steps,
        "gamma": usual.gamma ** (1 / frames),
        "episode_steps": round(usual.episode_steps * frames),
        "check_interval": round(usual.check_interval * frames * min(max(2 / cars, 0.25), 1)),
        "exploration_steps": max(round(usual.exploration_steps * budget), 1),
        "learning_starts": round(usual.learning_starts * min(budget, crowd * frames)),
        "buffer_size": round(usual.buffer_size * min(crowd, MOST_MEMORIES)),
        # More cars bring more steps, which need no more updates.
        "updates_per_step": max(
            usual.updates_per_step * min(max(frames / budget, 1 / crowd), 1), 1e-4
        ),
    }


def _frames(settings: Settings) -> float:
    """Return how many frames there are for each of the usual ones."""
    return settings.rate_hz / default_of("rate_hz")

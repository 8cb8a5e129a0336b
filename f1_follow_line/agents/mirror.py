"""Learning from each step twice: as it was, and with left and right swapped."""

from f1_follow_line.agents.base import Transitions
from f1_follow_line.settings import Settings
from f1_follow_line.task.actions import Actions
from f1_follow_line.task.observations import observation_for


class Mirror:
    def __init__(self, settings: Settings) -> None:
        self._actions = Actions(settings).mirrored() if settings.mirror else None
        self._observed = observation_for(settings).mirrored

    @staticmethod
    def ignored(settings: Settings) -> set[str]:
        return {"mirror"} if settings.mirror and Actions(settings).mirrored() is None else set()

    def __call__(self, batch: Transitions) -> list[Transitions]:
        """Return the batch and, if the settings and actions allow, its mirror image."""
        if self._actions is None:
            return [batch]
        image = batch._replace(
            observation=self._observed(batch.observation),
            action=self._actions[batch.action],
            next_observation=self._observed(batch.next_observation),
            next_action=self._actions[batch.next_action],
            offsets=-batch.offsets,
        )
        return [batch, image]

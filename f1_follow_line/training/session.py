"""One training from start to finish: its folder, simulator, signals and progress bar."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from f1_follow_line.agents import agent_class, check_agent
from f1_follow_line.env import FollowLineVectorEnv
from f1_follow_line.errors import DivergedError, SettingsError
from f1_follow_line.report.learning_curves import LEARNING_CURVE, learning_plot
from f1_follow_line.settings import Settings
from f1_follow_line.system.run_files import CHECKS, require_unused
from f1_follow_line.training import resuming
from f1_follow_line.training import run_folder as runs
from f1_follow_line.training.loop import MIN_ROUND, Progress, Training

STUCK_S = 3
Watch = Callable[[FollowLineVectorEnv], None]
log = logging.getLogger(__name__)


@contextmanager
def _stop_requests() -> Iterator[Callable[[], None]]:
    """Yield a check that raises after SIGINT or SIGTERM, so that training stops between steps.

    A step that is stuck, waiting for a robot or a Gazebo, is interrupted after a while.
    """
    requested = False

    def request(*_: object) -> None:
        nonlocal requested
        if not requested:
            requested = True
            signal.alarm(STUCK_S)

    def check(*_: object) -> None:
        if requested:
            signal.alarm(0)
            raise KeyboardInterrupt

    handlers = {signal.SIGINT: request, signal.SIGTERM: request, signal.SIGALRM: check}
    if threading.current_thread() is not threading.main_thread():
        handlers = {}
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield check
    finally:
        if requested:
            signal.alarm(0)
        for number, handler in before.items():
            signal.signal(number, handler)


def _draw_curve(folder: runs.RunFolder, name: str) -> None:
    try:
        folder.write(LEARNING_CURVE, learning_plot({name: [folder.path]}))
    except OSError as error:  # it must not hide what stopped the training
        log.warning("The learning curve was not drawn: %s.", error.strerror)


def check_training(settings: Settings) -> None:
    check_agent(settings)
    if settings.steps < MIN_ROUND * settings.num_envs:
        raise SettingsError(f"steps must be at least {MIN_ROUND} for each of the num_envs cars.")


def run_training(
    settings: Settings, path: Path, resume: bool = False, watch: Watch | None = None
) -> Progress:
    check_training(settings)
    if not resume:
        require_unused(path)
    # Gazebo starts up in its own process while the agent's libraries load here.
    with (
        closing(FollowLineVectorEnv(settings.num_envs, config=settings)) as env,
        runs.RunFolder(path) as folder,
    ):
        if not resume:
            require_unused(path)  # again, now that no other training can take it
        progress, state = resuming.resume(folder, settings) if resume else (Progress(), {})
        folder.write_settings(settings)
        about = settings.sim, settings.agent, settings.seed, path
        log.info("sim=%s: training %s, seed %d, into %s", *about)
        agent = agent_class(settings.agent)(settings)
        if state:
            agent.restore(state)
        folder.write_versions()

        bar = tqdm(
            total=settings.steps, initial=progress.steps, unit="step", disable=None, leave=False
        )
        # On arrays this small, BLAS's threads only spin, and take a core from Gazebo.
        with _stop_requests() as stop_if_asked, bar, threadpool_limits(1):

            def after_step(steps: int) -> None:
                bar.update(settings.num_envs)
                if watch:
                    watch(env)
                stop_if_asked()

            try:
                Training(env, agent, folder, progress, after_step).run()
            except DivergedError as error:
                raise DivergedError(
                    f"learning diverged by step {progress.steps}: {error}. Earlier checkpoints in "
                    f"{path} are untouched. Try a smaller learning_rate or smaller rewards."
                ) from None
            except Exception:
                if not (resume or agent.steps):
                    folder.discard()
                raise
            finally:
                if progress.steps and (path / CHECKS).exists():
                    _draw_curve(folder, settings.agent)
    return progress

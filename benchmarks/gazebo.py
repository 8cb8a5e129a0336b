"""How fast Gazebo steps through our environment, beside Gazebo with nothing of ours."""

import os
import queue
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from multiprocessing.connection import Connection
from pathlib import Path

import gymnasium
import psutil

from benchmarks.tools import SPAWN, Row, follower, memory_mb, seconds_each
from f1_follow_line.settings.reading import load_settings
from f1_follow_line.sim.gazebo.server import import_gazebo
from f1_follow_line.sim.gazebo.world import write_world
from f1_follow_line.track.generator import generate_track
from f1_follow_line.track.selection import load_tracks

ID = "f1_follow_line:F1FollowLine-v0"
STEPS = 100
STOCK = {
    "<anti_aliasing>1<": "<anti_aliasing>4<",
    "shadows>false<": "shadows>true<",
    "<max_step_size>0.010": "<max_step_size>0.001",
}


def _bare_server(stock: bool, parent: Connection) -> None:
    """Only step and wait for the frame, as many times as asked."""
    os.environ.update(GZ_PARTITION=f"bare_{os.getpid()}", DISPLAY="")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    settings = load_settings(**({"image_width": 640, "image_height": 480} if stock else {}))
    with tempfile.TemporaryDirectory() as folder:
        world = write_world(Path(folder), load_tracks(settings), settings)
        for ours, theirs in STOCK.items() if stock else ():
            assert ours in world.read_text()
            world.write_text(world.read_text().replace(ours, theirs))
        gz = import_gazebo()
        frames: queue.SimpleQueue[object] = queue.SimpleQueue()
        node = gz.transport.Node()
        node.subscribe(gz.image.Image, "/camera", frames.put)
        fixture = gz.sim.TestFixture(str(world))
        fixture.finalize()
        server = fixture.server()
        server.run(True, 50 if stock else 5, False)
        time.sleep(1)
        while not frames.empty():
            frames.get()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    while steps := parent.recv():
        for _ in range(steps):
            server.run(True, 50 if stock else 5, False)
            frames.get(timeout=10)
        parent.send(None)


def _bare(stock: bool, steps: int, running: ExitStack) -> Callable[[], None]:
    ours, theirs = SPAWN.Pipe()
    process = SPAWN.Process(target=_bare_server, args=(stock, theirs), daemon=True)
    process.start()
    theirs.close()
    running.callback(process.kill)

    def run() -> None:
        ours.send(steps)
        ours.recv()

    return run


def _many(step: Callable[[], None]) -> Callable[[], None]:
    def run() -> None:
        for _ in range(STEPS):
            step()

    return run


def rows() -> Iterator[Row]:
    cores = len(os.sched_getaffinity(0))
    with ExitStack() as running:

        def vector(**options: object) -> Callable[[], None]:
            env = running.enter_context(closing(gymnasium.make_vec(ID, sim="gazebo", **options)))
            return _many(follower(env))

        single = running.enter_context(gymnasium.make(ID, sim="gazebo"))
        offset = single.reset(seed=0)[0][0]

        def step() -> None:
            nonlocal offset
            (offset,), _, lost, truncated, _ = single.step(
                int(offset < -0.06) + 2 * (offset > 0.06)
            )
            if lost or truncated:
                offset = single.reset()[0][0]

        simulator_mb = memory_mb(psutil.Process().children(recursive=True))
        calls = (
            _many(step),
            _bare(False, STEPS, running),
            _bare(True, STEPS // 10, running),
            vector(num_envs=cores),
            vector(tracks=[generate_track(0, 5000)]),
        )
        seconds = seconds_each(*calls, repeats=1)
    ours, bare, stock, each, long = (STEPS / taken for taken in seconds)
    stock, together = stock / 10, each * cores
    yield Row(
        "env.step, against stock settings", f"{ours:.0f} and {stock:.1f} steps/s", ours / stock, 7
    )
    yield Row(
        "env.step, against a bare loop", f"{ours:.0f} and {bare:.0f} steps/s", ours / bare, 0.9
    )
    yield Row(
        f"make_vec, {cores} Gazebos", f"{together:.0f} steps/s", together / ours, 0.85 * cores
    )
    yield Row("a 5 km track, against the default", f"{long:.0f} steps/s", long / ours, 0.8)
    yield Row("Gazebo's memory", "resident", simulator_mb, 1000, " MB", at_most=True)

    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    cars = 4096
    tracks = ({}, {"tracks": [generate_track(0, 5000)]}, {"variation": 1})
    twins = [follower(gymnasium.make_vec(ID, cars, sim="twin", **each)) for each in tracks]
    twin, long, varied = (cars / taken for taken in seconds_each(*twins, repeats=200))
    os.sched_setaffinity(0, allowed)
    detail = f"{twin / 1e6:.1f} million steps/s on one core, {varied / 1e6:.1f} with variation"
    yield Row("the twin, against Gazebo", detail, twin / ours, 20_000)
    yield Row(
        "the twin on 5 km, against the default", f"{long / 1e6:.1f} million", long / twin, 0.8
    )

"""Kills a training 50 times and checks its folder, for test_interruptions.py.

Each training is a fork of this process, so that it starts with everything loaded.
"""

import os
import random
import signal
import time
from pathlib import Path

from running import wait_until

from f1_follow_line import train
from f1_follow_line.policies.loading import load_policy
from f1_follow_line.system import run_files as runs

GIVEN = {"sim": "twin", "track": "oval", "check_interval": 20, "episode_steps": 7}
GIVEN["exploration_steps"] = 3000  # or it would follow the first run's few steps


def kill_once(run, after_a_round, delay_s):
    size = (run / runs.CHECKS).stat().st_size
    if (child := os.fork()) == 0:
        try:
            train(resume=run, steps=10**9)
        finally:
            os._exit(1)
    try:
        if after_a_round:
            wait_until(lambda: (run / runs.CHECKS).stat().st_size > size)
        time.sleep(delay_s)
    finally:
        os.kill(child, signal.SIGKILL)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


def main():
    run, rng = train(Path("killed"), **{**GIVEN, "steps": 20}), random.Random(0)
    for kill in range(50):
        kill_once(run, kill % 3, rng.uniform(0, 0.02 if kill % 3 else 0.1))
        for name in ("best.pkl", "last.pkl"):
            load_policy(run / name)
        runs.read_table(run / runs.EPISODES)
    steps = int(runs.read_table(run / runs.CHECKS)["step"][-1]) + 40
    train(resume=run, steps=steps)
    train(Path("unbroken"), **{**GIVEN, "steps": steps})


if __name__ == "__main__":
    main()

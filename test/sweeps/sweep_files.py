"""What a user of sweeps writes and reads."""

import csv
from pathlib import Path

from f1_follow_line.sweeps.file import read_sweep
from f1_follow_line.sweeps.planning import plan_trials

TWIN = "settings: {sim: twin}\n"
TINY = "settings: {sim: twin, steps: 200, check_interval: 100, track: ring.csv}\n"
REWARDS = """
import os, time

def plain(step):
    return 1 - abs(step.offsets[:, 0])

def broken(step):
    raise RuntimeError("no reward today")

def fatal(step):
    os._exit(1)

def held(step):
    while os.path.exists(os.environ["HOLD"]):
        time.sleep(0.1)
    return plain(step)
"""


def sweep_file(text):
    Path("sweep.yaml").write_text(text)
    return Path("sweep.yaml")


def planned(text):
    return list(plan_trials(read_sweep(sweep_file(text))).values())


def names(trials):
    return {trial.name for trial in trials}


def rows(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file))

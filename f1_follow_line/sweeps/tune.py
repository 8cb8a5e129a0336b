"""The process that runs a sweep's trials on Ray Tune, and saves each result as it comes back."""

import json
import os
import pickle
import sys
import traceback
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from unittest import mock

import ray
from ray import tune

from f1_follow_line.errors import F1Error
from f1_follow_line.sweeps.trial import Trial, run_trial
from f1_follow_line.system.files import write_atomically
from f1_follow_line.system.processes import usable_cores

OBJECT_STORE_BYTES = 200_000_000


class Worker(tune.Trainable):
    """Serves one trial after another, so that TensorFlow and the twin load once."""

    def setup(self, config: dict[str, Any], trials: list[Trial]) -> None:  # type: ignore[override]
        self.trials = trials

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True

    def step(self) -> dict[str, Any]:
        try:
            record = run_trial(self.trials[self.config["number"]])
        except F1Error as error:
            record = {"error": str(error)}
        except Exception as error:  # caught here, as Tune would end this worker for it
            record = {"error": f"{type(error).__name__}: {error}", "trace": traceback.format_exc()}
        record["worker"] = {"node": ray.get_runtime_context().get_node_id(), "pid": os.getpid()}
        return {"done": True, "record": record}


class Collector(tune.Callback):
    """Runs on the user's machine. Results reach it through Ray, so no folder need be shared."""

    def __init__(self, trials: list[Trial], folder: Path) -> None:
        self._trials, self._folder = trials, folder

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: Any, **_: Any
    ) -> None:
        self._save(trial.config["number"], result.pop("record"))

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        error = "its worker died or could not start"
        self._save(trial.config["number"], {"error": error, "trace": str(trial.get_error())})

    def _save(self, number: int, record: dict[str, Any]) -> None:
        path = self._folder / self._trials[number].name
        if "policy" in record:
            write_atomically(path.with_suffix(record["suffix"]), record.pop("policy"))
        # Last, because this file is what marks the trial as done.
        write_atomically(path.with_suffix(".json"), json.dumps(record, indent=2).encode())


def without_api_server() -> AbstractContextManager[Any]:
    """Keep Ray from starting its dashboard's process.

    Even with the dashboard and usage reporting off, that process asks the cloud providers'
    metadata addresses where it is running. Ray has no switch for this, and Tune does not need it.
    """
    return mock.patch("ray._private.node.Node.start_api_server")


def _start_ray(scratch: Path) -> None:
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)  # the workers run this very copy
    allowed = len(usable_cores())  # Ray heeds a container's limit, but not `taskset`
    with without_api_server():
        ray.init(
            address="local",
            num_cpus=allowed if allowed != os.cpu_count() else None,
            num_gpus=0,
            resources={"TPU": 0},  # finding one would also ask a metadata address
            include_dashboard=False,
            object_store_memory=OBJECT_STORE_BYTES,
            _temp_dir=str(scratch),
        )


def main() -> None:
    job = Path(sys.argv[1])
    trials, folder, address = pickle.loads(job.read_bytes())
    if address:
        ray.init(address=address)
    else:
        _start_ray(job.parent)
    tune.Tuner(
        tune.with_parameters(Worker, trials=trials),
        param_space={"number": tune.grid_search(range(len(trials)))},
        tune_config=tune.TuneConfig(reuse_actors=True),
        run_config=tune.RunConfig(
            storage_path=str(job.parent / "tune"),
            callbacks=[Collector(trials, folder)],
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            verbose=0,
        ),
    ).fit()

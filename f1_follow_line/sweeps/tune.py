"""The process that runs a sweep's trials on Ray Tune. It writes their pickled records to stdout."""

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
from f1_follow_line.sweeps.trial import Record, Trial
from f1_follow_line.system.processes import usable_cores

OBJECT_STORE_BYTES = 200_000_000


def _work(config: dict[str, str], trials: dict[str, Trial]) -> dict[str, Record]:
    try:
        record = trials[config["name"]].run()
    except Exception as error:  # caught here, as Tune would end this worker for it
        kind = "" if isinstance(error, F1Error) else f"{type(error).__name__}: "
        record = {"error": f"{kind}{error}", "trace": traceback.format_exc()}
    worker = {"node": ray.get_runtime_context().get_node_id(), "pid": os.getpid()}
    return {"record": record | {"worker": worker}}


class Sender(tune.Callback):
    """Runs on the user's machine. Results reach it through Ray, so no folder need be shared."""

    def __init__(self) -> None:
        self._pipe = os.dup(1)
        os.dup2(2, 1)  # all else that is printed goes to the log

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        died = {"error": "its worker died or could not start", "trace": str(trial.get_error())}
        with open(self._pipe, "wb", closefd=False) as pipe:
            pickle.dump((trial.config["name"], trial.last_result.pop("record", died)), pipe)

    on_trial_error = on_trial_complete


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
    job, sender = Path(sys.argv[1]), Sender()
    trials, address = pickle.loads(job.read_bytes())
    if address:
        ray.init(address=address)
    else:
        _start_ray(job.parent)
    tune.Tuner(
        tune.with_parameters(_work, trials=trials),
        param_space={"name": tune.grid_search(list(trials))},
        tune_config=tune.TuneConfig(reuse_actors=True),  # so TensorFlow and the twin load once
        run_config=tune.RunConfig(storage_path=str(job.parent), callbacks=[sender], verbose=0),
    ).fit()

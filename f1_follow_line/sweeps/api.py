"""`f1 sweep`: run the trials that a folder lacks, and rank them all."""

import importlib.util
import json
import logging
from contextlib import closing, suppress
from pathlib import Path

from f1_follow_line.errors import F1Error, SettingsError
from f1_follow_line.sweeps.file import read_sweep
from f1_follow_line.sweeps.planning import plan_trials
from f1_follow_line.sweeps.runner import check_address, run_trials
from f1_follow_line.sweeps.trial import Record, Trial
from f1_follow_line.system.run_files import VERSIONS, new_folder, require_unused
from f1_follow_line.training.run_folder import RunFolder

log = logging.getLogger(__name__)


def sweep(file: Path, out: Path | None, address: str | None) -> None:
    plan, out = read_sweep(file), out or new_folder("sweep")
    begun = (out / "trials").is_dir()
    try:
        trials = plan_trials(plan, first_release=begun and not (out / VERSIONS).exists())
    except F1Error as error:
        raise SettingsError(f"{file}: {error}") from None
    if not all(map(importlib.util.find_spec, ("ray", "pandas", "pyarrow"))):
        raise F1Error('sweeps need Ray Tune. In the source folder, run: pip install ".[sweep]"')
    from f1_follow_line.sweeps.ranking import Ranking  # pandas comes with Tune

    check_address(address)
    if not begun:
        require_unused(out)
    with RunFolder(out) as folder:
        if not begun:
            folder.write_versions()
            (out / "trials").mkdir()
        try:
            records = _records(trials, folder, address)
        except KeyboardInterrupt:
            log.info("Stopped. To go on, run the same command with --out %s", out)
            raise
        Ranking(trials, records, plan.rank_by).write(folder)


def _records(trials: dict[str, Trial], folder: RunFolder, address: str | None) -> dict[str, Record]:
    """Return every trial's record. One that failed before, or is damaged, is run again."""
    out, records = folder.path, {}
    for name in trials:
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            record = json.loads((out / f"trials/{name}.json").read_bytes())
            if (out / f"trials/{name}{record['suffix']}").exists():
                records[name] = record
    sims = ", ".join(sorted({str(each.settings.sim) for each in trials.values()}))
    log.info("sim=%s: sweeping %d trials into %s, %d done", sims, len(trials), out, len(records))
    missing = {name: trial for name, trial in trials.items() if name not in records}
    with closing(run_trials(missing, out / "ray.log", address)) as running:
        for name, record in running if missing else ():
            if "policy" in record:
                folder.write(f"trials/{name}{record['suffix']}", record.pop("policy"))
            folder.write(f"trials/{name}.json", json.dumps(record, indent=2).encode())
            records[name] = record
            endings = ", ".join(lap["ending"] for lap in record.get("tracks", ()))
            outcome = endings or f"FAILED: {record['error']}"
            log.info("%d of %d: %s: %s", len(records), len(trials), trials[name], outcome)
    return records

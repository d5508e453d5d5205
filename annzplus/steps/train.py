"""Train one member."""

import json
import time
from pathlib import Path
from typing import Any

from annzplus.arrays import load_record, save_arrays
from annzplus.config.recipes import Recipe
from annzplus.files import write_text
from annzplus.model import member
from annzplus.model.dataset import Dataset
from annzplus.model.recipes import Member, stages
from annzplus.model.training_set import TrainingSet


def run(
    labelled: Path,
    output: Path,
    timing: Path,
    prepared: Path | None = None,
    *,
    settings: Recipe,
    which: dict[str, Any],
) -> None:
    stages(settings.recipe)  # imported before the clocks start
    training = (
        load_record(prepared, TrainingSet)
        if prepared
        else TrainingSet.of(load_record(labelled, Dataset))
    )
    wall, cpu = time.perf_counter(), time.process_time()
    trained = member.train(training, settings, Member(**which))
    # The times stay out of the member's file, which is the same from run to run.
    times = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    iterations = int(trained["curve"][-1, 0]) if len(trained["curve"]) else 0
    save_arrays(output, trained)
    write_text(timing, json.dumps(times | {"iterations": iterations}))
    print("diverged" if trained["diverged"] else f"stopped after {iterations} iterations")

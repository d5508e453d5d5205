"""Training a committee's members on several cores, outside the workflow.

This process trains members itself, and each further core runs this module on `.npz` files. Unlike
`multiprocessing`, that pickles nothing, forks no threads and never runs the caller's script again.
"""

import json
import multiprocessing
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from annzplus.arrays import Arrays, load_arrays, load_record, save_arrays, save_record
from annzplus.config.recipes import Recipe, revive
from annzplus.model.member import train
from annzplus.model.recipes import Member, stages
from annzplus.model.training_set import TrainingSet
from annzplus.process import ONE_THREAD, keep_freed_memory

# Members that take fewer seconds than this would all be trained before a process had started.
START_UP = 0.04


def is_worker() -> bool:
    """Whether this process belongs to a pool, such as joblib's, that already fills the cores."""
    return multiprocessing.current_process().name != "MainProcess"


def available_cores() -> int:
    if is_worker():
        return 1
    # A batch system grants some of a machine's cores, which only Linux tells.
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def train_members(
    training: TrainingSet, settings: Recipe, cores: int, done: Callable[[], object]
) -> list[Arrays]:
    """The members in the order of their seeds. `done` is called as each one is finished."""
    places = range(len(settings.seeds))
    waiting, lock, quick = list(reversed(places)), threading.Lock(), threading.Event()
    trained: dict[int, Arrays] = {}
    processes: list[Popen[str]] = []

    def take() -> int | None:
        with lock:
            return waiting.pop() if waiting else None

    def here(place: int) -> None:
        trained[place] = _train(training, settings, place)
        quick.set()
        done()

    def elsewhere(folder: Path) -> None:
        if quick.wait(START_UP):
            return
        # Whatever fails there is left to this process, where the caller sees any error.
        with suppress(OSError):
            with lock:
                if not waiting:
                    return
                if not processes:
                    save_record(folder / "training.npz", training)
                processes.append(process := _start(folder, settings))
            with process:
                assert process.stdin and process.stdout
                process.stdout.readline()
                for place in iter(take, None):
                    print(place, file=process.stdin, flush=True)
                    process.stdout.readline()
                    trained[place] = load_arrays(folder / f"{place}.npz")
                    done()

    with tempfile.TemporaryDirectory(prefix="annzplus-") as name:
        further = range(1, min(cores, len(places)))
        threads = [threading.Thread(target=elsewhere, args=[Path(name)]) for _ in further]
        try:
            for thread in threads:
                thread.start()
            for place in iter(take, None):
                here(place)
            for thread in threads:
                thread.join()
        except BaseException:
            with lock:
                waiting.clear()
            for process in processes:
                process.kill()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()
            raise
    for place in sorted({*places} - {*trained}):
        here(place)
    return [trained[place] for place in places]


def _start(folder: Path, settings: Recipe) -> Popen[str]:
    # This very package comes first, even if the caller has changed folder since importing it.
    path = os.pathsep.join(map(str, [Path(__file__).parents[2], *filter(None, sys.path)]))
    words = [sys.executable, "-P", "-m", __name__, str(folder), json.dumps(asdict(settings))]
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": path}
    return Popen(words, env=environment, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, text=True)


def _train(training: TrainingSet, settings: Recipe, place: int) -> Arrays:
    member = Member(settings.seeds[place], place, len(settings.seeds))
    return train(training, settings, member)


def _main(folder: Path, settings: Recipe) -> None:
    """Train the member at each place that is read, and print a line whenever ready for one."""
    training = load_record(folder / "training.npz", TrainingSet)
    stages(settings.recipe)
    print(flush=True)
    for place in map(int, sys.stdin):
        save_arrays(folder / f"{place}.npz", _train(training, settings, place))
        print(flush=True)


if __name__ == "__main__":
    keep_freed_memory()
    _main(Path(sys.argv[1]), revive(json.loads(sys.argv[2])))

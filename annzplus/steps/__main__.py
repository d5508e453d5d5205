"""Run one job: `python -m annzplus.steps STEP LOG SETTINGS PATH...`.

It calls `run(settings, *paths)` in the step's module. Its output goes to the log. If it fails,
one line goes to the terminal too.
"""

import gc
import json
import os
import sys
import time
from importlib import import_module
from pathlib import Path

from annzplus.errors import ERROR_PREFIX, UserError


def main(step: str, log: str, settings: str, *paths: str) -> int:
    terminal, started = sys.stderr, time.perf_counter()
    try:
        Path(log).parent.mkdir(parents=True, exist_ok=True)
        sys.stdout = sys.stderr = open(log, "w", encoding="utf-8", buffering=1)  # noqa: SIM115
        # Imports make many objects and no garbage.
        gc.disable()
        run = import_module(f"annzplus.steps.{step}").run
        gc.freeze()
        gc.enable()
        imported = time.perf_counter()
        run(json.loads(settings), *map(Path, paths))
        total, working = (time.perf_counter() - since for since in (started, imported))
        print(f"{step} finished in {total:.2f} s, {working:.2f} s of it after the imports")
        return 0
    except UserError as error:
        message = details = str(error)
    except OSError as error:
        message = details = f"{step} could not finish: {error}."
    except Exception as error:
        import traceback

        details = traceback.format_exc()
        message = f"{step} failed unexpectedly ({error!r}). The traceback is in {log}."
    print(ERROR_PREFIX + " ".join(message.splitlines()), file=terminal, flush=True)
    if sys.stderr is not terminal:
        print(details)
    return 1


if __name__ == "__main__":
    # Every file is closed by now, and tearing down the libraries would only cost time.
    os._exit(main(*sys.argv[1:]))

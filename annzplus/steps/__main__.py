"""Run one job: `python -m annzplus.steps STEP LOG SETTINGS PATH...`.

It calls `run(*paths, **settings)` in the step's module, with each setting revived from JSON as the
type that `run` declares for it. Its output goes to the log. If it fails, one line goes to the
terminal too.
"""

import gc
import json
import os
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from annzplus.config.recipes import Recipe, revive
from annzplus.errors import ERROR_PREFIX, UserError
from annzplus.process import ONE_ACCELERATE_THREAD, keep_freed_memory
from annzplus.steps import hide_pandas

_PLAIN = (str, int, float, bool, list[str], dict[str, Any], Any)


def _revived(value: Any, kind: Any) -> Any:
    if kind in _PLAIN:
        return value
    if kind is Recipe:
        return revive(value)
    # Pydantic would search every installed package for plugins.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    # Not at the top, because a member's job does without it.
    from pydantic import TypeAdapter

    return TypeAdapter(kind).validate_python(value)


def main(step: str, log: str, settings: str, *paths: str) -> int:
    terminal, started = sys.stderr, time.perf_counter()
    try:
        Path(log).parent.mkdir(parents=True, exist_ok=True)
        sys.stdout = sys.stderr = open(log, "w", encoding="utf-8", buffering=1)  # noqa: SIM115
        # Imports make many objects and no garbage.
        gc.disable()
        # A member does without Arrow too.
        if step != "train":
            hide_pandas()
        run = import_module(f"annzplus.steps.{step}").run
        gc.freeze()
        gc.enable()
        imported = time.perf_counter()
        given, kinds = json.loads(settings), run.__annotations__
        run(*map(Path, paths), **{key: _revived(given[key], kinds[key]) for key in given})
        total, working = (time.perf_counter() - since for since in (started, imported))
        print(f"{step} finished in {total:.2f} s, {working:.2f} s of it after the imports")
        return 0
    except UserError as error:
        message = str(error)
    except OSError as error:
        message = f"{step} could not finish: {error}."
    except Exception as error:
        traceback.print_exc()
        message = f"{step} failed unexpectedly ({error!r}). The traceback is in {log}."
    for stream in dict.fromkeys([terminal, sys.stderr]):
        # The disk may be full.
        with suppress(OSError):
            print(ERROR_PREFIX + " ".join(message.splitlines()), file=stream, flush=True)
    return 1


if __name__ == "__main__":
    os.environ.update(ONE_ACCELERATE_THREAD)
    keep_freed_memory()
    # Every file is closed by now, and tearing down the libraries would only cost time.
    os._exit(main(*sys.argv[1:]))

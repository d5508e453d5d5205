"""Time a command or a call, and print the figures as Markdown tables."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

SHARED = Path(__file__).resolve().parents[2] / "shared"
ANNZPLUS = (sys.executable, "-m", "annzplus")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# A child starts with its parent's peak memory, so a small process in between does the waiting.
_WAITER = """
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss, file=file)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    """Seconds on the clock and on the CPU, and the peak memory of the largest single process."""

    wall: float
    cpu: float
    megabytes: float


def command(*words: Any, cwd: Path | None = None, stdin: str = "") -> Cost:
    """Run a command with one BLAS thread, start-up included."""
    with tempfile.NamedTemporaryFile("r") as report:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _WAITER, report.name, *map(str, words)],
            cwd=cwd,
            env=os.environ | ONE_THREAD,
            input=stdin,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SystemExit(f"{shlex.join(map(str, words))} failed:\n{done.stderr[-3000:]}")
        wall, cpu, peak = map(float, report.read().split())
    return Cost(wall, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3))


def python(code: str, cwd: Path | None = None) -> Cost:
    """Run Python code in a fresh interpreter."""
    return command(sys.executable, "-c", code, cwd=cwd)


def cpu_seconds(call: Callable[[], T]) -> tuple[float, T]:
    """The CPU time of a call in this process, and its result."""
    started = time.process_time()
    result = call()
    return time.process_time() - started, result


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print rows as they come, with numbers to three figures."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: Any) -> str:
    if not isinstance(value, int | float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

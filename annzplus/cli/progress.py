"""The commands' progress bar."""

import os
from typing import Any

from tqdm import tqdm


def progress_bar(**options: Any) -> "tqdm[Any]":
    # In a log file, a line every half minute is enough.
    pause = 0.1 if os.isatty(2) else 30
    return tqdm(leave=False, mininterval=pause, delay=pause, **options)

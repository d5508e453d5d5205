"""One run at a time per output folder. The kernel holds the lock, so it dies with its run."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from annzplus.errors import UserError


def lock(output: str) -> int:
    """Take the folder's lock until the process ends or the returned descriptor is closed."""
    try:
        Path(output).mkdir(parents=True, exist_ok=True)
        descriptor = os.open(Path(output, ".lock"), os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise UserError(f"output: cannot write to {output}: {error.strerror}.") from None
    # Some cluster file systems are mounted without locks.
    with suppress(OSError):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise UserError(
                f"another run is writing to {output}. Wait for it, or choose another `output`."
            ) from None
    return descriptor

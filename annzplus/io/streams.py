"""A file's bytes, decompressed if need be, within the limits on size and on a line's length."""

import bz2
import gzip
import lzma
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from annzplus.errors import UserError

MAX_LINE = 1_000_000
MAX_WHOLE = 1_000_000_000  # of a file that its library can only read whole
# A stream may grow to this many bytes, and this many more for each byte stored.
FREE_BYTES, MAX_GROWTH = 64_000_000, 100
# Parquet and HDF5 store a constant column in next to nothing, so they are allowed more.
FREE_COLUMN_BYTES, MAX_COLUMN_GROWTH = 256_000_000, 300
CHUNK_BYTES = 3_990_000  # with the rest of a line, just under four of Arrow's blocks
_PEEK = 4096

_COMPRESSIONS = {rb"\x1f\x8b": gzip, rb"BZh[1-9](1AY|\x17rE)": bz2, rb"\xfd7zXZ": lzma}


class Stream:
    """Reads a plain or compressed file."""

    def __init__(self, raw: IO[bytes]) -> None:
        magic = raw.read(7)
        raw.seek(0)
        module = next((name for m, name in _COMPRESSIONS.items() if re.match(m, magic)), None)
        self.compressed = module is not None
        self._raw = raw
        self._file: Any = module.open(raw) if module else raw

    def tell(self) -> int:
        return int(self._file.tell())

    def read(self, size: int) -> bytes:
        try:
            data: bytes = self._file.read(size)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if getattr(error, "errno", None):
                raise
            state = "truncated" if isinstance(error, EOFError) else f"damaged ({error})"
            raise UserError(f"its compressed data is {state}. Copy or download it again.") from None
        if self.compressed and self.tell() > FREE_BYTES + MAX_GROWTH * self._raw.tell():
            raise UserError(
                f"it decompresses to over {MAX_GROWTH} times its size, which is the limit. "
                "If it is a real catalogue, decompress it first."
            )
        return data

    def read_lines(self, size: int) -> bytes:
        """`size` bytes and, if that is cheap, the rest of their last line, which saves a copy."""
        if not self.compressed:
            size += os.pread(self._raw.fileno(), _PEEK, self.tell() + size).find(b"\n") + 1
        return self.read(size)

    def skip_to(self, offset: int) -> int:
        """Move on to an offset, or to the end if that comes first, and give the place reached."""
        if not self.compressed:
            return int(self._file.seek(min(offset, os.fstat(self._raw.fileno()).st_size)))
        while self.tell() < offset and self.read(min(offset - self.tell(), CHUNK_BYTES)):
            pass
        return self.tell()


@contextmanager
def opened(path: Path) -> Iterator[Stream]:
    with open(path, "rb") as raw:
        yield Stream(raw)


def read_whole(path: Path) -> bytes:
    with opened(path) as stream:
        parts = []
        while data := stream.read(CHUNK_BYTES):
            if max(stream.tell(), path.stat().st_size) > MAX_WHOLE:
                raise UserError(
                    f"it is over {MAX_WHOLE:,} bytes, which is the limit for its format. "
                    "Save it as FITS or Parquet."
                )
            parts.append(data)
    return b"".join(parts)


def check_footer(path: Path, mark: bytes) -> None:
    """Refuse a file that does not end with the mark that it begins with."""
    with open(path, "rb") as file:
        begins = file.read(len(mark)) == mark
        file.seek(max(path.stat().st_size - len(mark), 0))
        if begins and file.read() != mark:
            raise UserError("it is truncated: it lacks its footer. Copy or download it again.")


def check_growth(stored: int, size: int) -> None:
    """Refuse `stored` bytes that would take `size` in memory, out of all proportion."""
    if size > FREE_COLUMN_BYTES + MAX_COLUMN_GROWTH * stored:
        raise UserError(
            f"it decompresses to {size:,} bytes, over the limit of {MAX_COLUMN_GROWTH:,} times "
            "its size. If it is a real catalogue, save it without compression."
        )


def check_lines(data: bytes) -> None:
    """Refuse a line over the limit, in a few long strides."""
    start = 0
    while len(data) - start > MAX_LINE:
        end = start + MAX_LINE + 1
        start = max(data.rfind(b"\n", start, end), data.rfind(b"\r", start, end)) + 1
        if not start:
            raise UserError(
                f"it has a line of over {MAX_LINE:,} bytes, which is the limit. Is it a table?"
            )


def line_start(path: Path, offset: int) -> int:
    """Where the first line at or after an offset begins, in a plain file."""
    with opened(path) as stream:
        start = stream.skip_to(offset - 1)
        data = stream.read(MAX_LINE + 1)
    check_lines(data)
    ends = [found for found in (data.find(b"\n"), data.find(b"\r")) if found >= 0]
    return start + (min(ends) + 1 if ends else len(data))


def chunks(
    path: Path, start: int, stop: int | None = None, size: int = 0
) -> Iterator[tuple[int, bytes]]:
    """Whole lines, some megabytes at a time, in at least one lot, each with its offset."""
    size = size or CHUNK_BYTES
    with opened(path) as stream:
        offset = first = stream.skip_to(start)
        rest = b""
        while True:
            left = size + _PEEK if stop is None else max(stop - stream.tell(), 0)
            last = left < size + _PEEK
            fresh = stream.read(left) if last else stream.read_lines(size)
            data = rest + fresh
            check_lines(data)
            end = len(data) if last or len(fresh) < size else _last_line_end(data)
            if end or (not fresh and offset == first):
                yield offset, data[:end]
            if not fresh:
                return
            offset, rest = offset + end, data[end:]


def _last_line_end(data: bytes) -> int:
    """The end of the last whole line, and if possible of one that is outside quotes."""
    newline = b"\n" if b"\n" in data else b"\r"
    end = data.rfind(newline) + 1
    # A quote that follows a letter or a digit opens no cell.
    last = data.rfind(b'"', 0, end)
    if last < 0 or data[last - 1 : last].isalnum():
        return end
    odd, earlier = data.count(b'"', 0, end) % 2, end
    while odd and earlier and end - earlier < MAX_LINE // 10:
        later, earlier = earlier, data.rfind(newline, 0, earlier - 1) + 1
        odd ^= data.count(b'"', earlier, later) % 2
    return end if odd else earlier


def line_number(path: Path, offset: int) -> int:
    """The number, from 1, of the line that begins at an offset. It reads all before it."""
    counts = [0, 0]
    with opened(path) as stream:
        while data := stream.read(min(CHUNK_BYTES, offset - stream.tell())):
            counts = [counts[0] + data.count(b"\n"), counts[1] + data.count(b"\r")]
    return (counts[0] or counts[1]) + 1

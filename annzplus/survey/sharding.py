"""Cutting a survey into parts, and grouping those into shards, from the files' metadata.

Snakemake reruns whole jobs, and cannot remember which files shared one. So the last run's sharding
is the starting point: an unchanged file keeps its parts and is not opened, and whatever is new,
changed or lost goes into new shards. A finished shard never runs again on account of other files.
"""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from annzplus.config.catalogues import Catalogue
from annzplus.errors import UserError
from annzplus.io.reading import column_names, open_file
from annzplus.io.streams import opened
from annzplus.survey.folders import Folders
from annzplus.survey.parts import FileState, Part, Sharding, described

FEW_SHARDS, ENOUGH_SHARDS = 4, 256
MOST_FILES = 250
# A guess at a line of text, for files whose rows are not known.
LINE_BYTES = 100
LONGEST_NAME = 180

Written = dict[str, dict[str, Any]]
NAME_WIDTH = 6
_TO_LETTERS = str.maketrans("0123456789", "qrstuvwxyz")
_TO_DIGITS = str.maketrans("qrstuvwxyz", "0123456789")


def make_sharding(
    files: Sequence[Path], catalogue: Catalogue, folders: Folders, least_rows: int
) -> Sharding:
    """`least_rows` is what makes a job worth its start-up, unless `shard_rows` is given."""
    settings = {"options": catalogue.read_options(), "shard_rows": catalogue.shard_rows}
    earlier = Sharding.load(folders.sharding)
    written = _written(earlier, folders)
    ours = {column for record in written.values() for column in record["columns"]}
    lost = {name for name, record in written.items() if not _intact(record, folders, ours)}
    if earlier.settings != settings or any(len(p.name) > LONGEST_NAME for p in earlier.parts):
        earlier = Sharding()
    known: dict[str, list[Part]] = {}
    for part in earlier.parts:
        known.setdefault(part.path, []).append(
            part._replace(name="") if part.name in lost else part
        )
    headers = {tuple(names): index for index, names in enumerate(earlier.headers)}
    found: list[list[Part] | Part] = []
    for path in map(str, files):
        state, parts = FileState.of(path), known.get(path)
        if parts and all(_unedited(part, state, written) for part in parts):
            found.append([part._replace(state=state) for part in parts])
        else:
            found.append(_whole(path, state, catalogue, headers))
    total = sum(new.size for new in found if isinstance(new, Part))
    size, parts = catalogue.shard_rows or _shard_rows(total, least_rows), []
    for one in found:
        parts += _cut(one, size, even=not catalogue.shard_rows) if isinstance(one, Part) else one
    # A number is never used twice, or Snakemake would take the old job's output for the new one's.
    used = [int(path.stem.split("-")[1]) for path in folders.work.glob("[sc]h*-*")]
    first = max([0, *used, *earlier.shards]) + 1
    parts = _named(_grouped(_in_order(parts), size, first))
    return Sharding(settings, [list(names) for names in headers], parts)


def _written(sharding: Sharding, folders: Folders) -> Written:
    """The record of each part whose shard has finished."""
    written: Written = {}
    for shard, parts in sharding.shards.items():
        if folders.shard(shard).exists():
            records = json.loads(folders.shard(shard).read_bytes())
            written |= {part.name: records[part.name] for part in parts}
    return written


def _intact(record: dict[str, Any], folders: Folders, columns: set[str]) -> bool:
    """Whether a part's files are as they were written."""
    intact = True
    for kind, earlier in record["files"].items():
        path = (folders.work if kind == "sums" else folders.results) / earlier["file"]
        if not path.exists():
            intact = False
        elif described(path, earlier)["sha256"] != earlier["sha256"]:
            intact = False
            if kind == "table":
                refuse_added_columns(path, lambda names: [n for n in names if n not in columns])
    return intact


def refuse_added_columns(path: Path, foreign: Callable[[list[str]], list[str]]) -> None:
    """Predictions to which the user has added columns are the user's file."""
    try:
        added = foreign(column_names(path))
    except UserError:
        return
    if added:
        raise UserError(
            f"{path} has gained the column {added[0]!r} since annzplus wrote it, and a run could "
            "replace it. Move it out of that folder, or give it another name."
        )


def _unedited(part: Part, state: FileState, written: Written) -> bool:
    """An edit can put a file's time back, and a copy changes its status: then the bytes decide."""
    if part.header is None or part.state[:2] != state[:2]:
        return False
    if part.state == state:
        return True
    if not (record := written.get(part.name)) or record["input"]["start"] != part.span[0]:
        return False
    return bool(part.input_checksum(record["counts"]["rows"]) == record["input"])


def _shard_rows(total: int, least: int) -> int:
    """Shards grow until their start-up is negligible, and then multiply.

    Past a few hundred they grow again, as each costs a wait in a cluster's queue.
    """
    return max(least, min(-(-total // FEW_SHARDS), 10 * least), -(-total // ENOUGH_SHARDS))


def _whole(path: str, state: FileState, catalogue: Catalogue, headers: dict[Any, int]) -> Part:
    """A whole file as one part. One that cannot be opened is left for its own job to report."""
    try:
        stored = open_file(path, **catalogue.read_options())
    except UserError:
        return Part(path, state, None, 0, None, (0, state.size), False, 0)
    header = headers.setdefault(tuple(stored.names), len(headers))
    size = state.size // LINE_BYTES if stored.rows is None else stored.rows
    return Part(path, state, header, 0, stored.rows, (0, state.size), stored.divisible, size)


def _cut(whole: Part, size: int, even: bool) -> list[Part]:
    """Equal parts of at most `size` rows. An even count of them keeps two cores busy."""
    count = -(-whole.size // size)
    if count < 2 or not _seekable(whole):
        return [whole._replace(by_bytes=False)]
    count += even * (count % 2)
    rows = pairwise(whole.size * index // count for index in range(count + 1))
    spans = pairwise(whole.state.size * index // count for index in range(count + 1))
    parts = []
    for (start, stop), span in zip(rows, spans, strict=True):
        part = whole._replace(span=span, size=stop - start)
        parts.append(part if whole.by_bytes else part._replace(start=start, stop=stop))
    return parts


def _seekable(whole: Part) -> bool:
    """Each part of a compressed file would have to unpack all that comes before it."""
    with opened(Path(whole.path)) as stream:
        return not stream.compressed and (whole.by_bytes or whole.stop is not None)


def _in_order(parts: list[Part]) -> Iterator[Part]:
    """Where a list of files has been reordered, the parts out of order lose their names."""
    last = ""
    for part in parts:
        yield part if part.name > last else part._replace(name="")
        last = max(last, part.name)


def _grouped(parts: Iterator[Part], size: int, first: int) -> Iterator[Part]:
    """Fill new shards, numbered from `first`, with the parts that have no name."""
    shard, rows, count = first, 0, 0
    for part in parts:
        if not part.name:
            broken = part.header is None
            if count and (broken or rows + part.size > size or count >= MOST_FILES):
                shard, rows, count = shard + 1, 0, 0
            rows, count = rows + part.size, MOST_FILES if broken else count + 1
            part = part._replace(shard=shard, batch=first)
        yield part


def _named(parts: Iterator[Part]) -> list[Part]:
    runs = [list(run) for _, run in groupby(parts, lambda part: bool(part.name))]
    done: list[Part] = []
    for run, following in zip(runs, [*runs[1:], []], strict=True):
        if not run[0].name:
            before = done[-1].name if done else None
            names = names_between(before, following[0].name if following else None, len(run))
            run = [part._replace(name=name) for part, name in zip(run, names, strict=True)]
        done += run
    return done


def names_between(before: str | None, after: str | None, count: int) -> list[str]:
    """The shortest `count` rising names between two others. None stands for an open end.

    Names sort in the input's order and never have to change. Each is a decimal number with six
    digits before the point. The digits after it are written q to z: part-000002r comes between
    part-000002 and part-000003 in byte order and, since those letters follow the p of ".parquet",
    also where a shell's locale ignores the dot.
    """
    low = _value(before) if before else Fraction(0)
    high = _value(after) if after else Fraction(10**NAME_WIDTH)
    places = 0
    while math.floor(low * 10**places) + count >= high * 10**places:
        places += 1
    first = math.floor(low * 10**places) + 1
    digits = (f"{number:0{NAME_WIDTH + places}}" for number in range(first, first + count))
    return [n[:NAME_WIDTH] + n[NAME_WIDTH:].rstrip("0").translate(_TO_LETTERS) for n in digits]


def _value(name: str) -> Fraction:
    return Fraction(int(name.translate(_TO_DIGITS)), 10 ** (len(name) - NAME_WIDTH))

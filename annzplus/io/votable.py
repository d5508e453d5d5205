"""VOTables, through astropy, which reads them whole."""

import html
import io
import math
import re
from dataclasses import replace
from pathlib import Path

from astropy.io import votable

from annzplus.errors import UserError
from annzplus.io.fields import check_count
from annzplus.io.stored import Candidate, Options, Stored, choose
from annzplus.io.streams import check_growth, read_whole
from annzplus.io.tables import in_memory
from annzplus.process import no_warnings

_REFUSED = {
    rb"\0": "it is not UTF-8 text. Save it as UTF-8.",
    rb"<!(ENTITY|ATTLIST)": "it declares XML entities or attributes, which no VOTable needs.",
    rb"STREAM\s[^<]*?href\s*=": "its rows lie in another file, which is not fetched.",
}
_STATUSES = {
    "ERROR": "it holds an archive's error message. Run the query again.",
    "OVERFLOW": "the archive cut the result short, and marked it OVERFLOW. Run the query with a "
    "higher limit on rows. To use these rows alone, delete that INFO element from the file.",
}


def open_table(path: Path, options: Options) -> Stored:
    document = read_whole(path)
    _check(path, document)
    try:
        with no_warnings:
            parsed = votable.parse(io.BytesIO(document), verify="ignore")
    except ValueError:
        if b"VOTABLE>" in document[-4096:]:
            raise
        raise UserError("it is truncated: its VOTABLE has no end. Download it again.") from None
    tables = list(parsed.iter_tables())
    for info in [*parsed.iter_info(), *(info for table in tables for info in table.infos)]:
        if info.name == "QUERY_STATUS" and (status := str(info.value).upper()) in _STATUSES:
            raise UserError(_STATUSES[status])
    named = [Candidate(n, table.name or "", len(table.array)) for n, table in enumerate(tables)]
    chosen = [tables[index] for index in choose(named, options.hdu)]
    if len(chosen) > 1:
        raise UserError(f"several of its tables are called {options.hdu!r}. Give `hdu` a number.")
    header = {param.name: str(param.value) for param in chosen[0].params if param.name}
    return replace(in_memory(chosen[0].to_table(use_names_over_ids=True)), header=header)


def _check(path: Path, document: bytes) -> None:
    """Refuse a document for which astropy would fetch something or run out of memory."""
    for pattern, reason in _REFUSED.items():
        if re.search(pattern, document):
            raise UserError(reason)
    for table in re.split(rb"TABLE(?=[\s>])", document):
        check_count(table.count(b"FIELD "))
        rows = max(100, table.count(b"TR>") // 2, *_sizes(b"nrows", table))
        check_growth(path.stat().st_size, 4 * rows * max(sum(_sizes(b"arraysize", table)), 1))


def _sizes(attribute: bytes, document: bytes) -> list[int]:
    values = re.findall(rb"""%b\s*=\s*["']([^"'<]*)""" % attribute, document)
    texts = (html.unescape(value.decode(errors="replace")) for value in values)
    return [math.prod(map(int, re.findall(r"\d+", text))) for text in texts]

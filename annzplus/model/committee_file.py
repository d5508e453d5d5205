"""The committee file: a NumPy `.npz` archive with no pickle.

It holds `format_version`, `metadata` (JSON) and the committee's other fields, each array named by
its path.
"""

from __future__ import annotations

import json
import zipfile
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from annzplus import __version__
from annzplus.arrays import flatten, grouped, load_arrays, packed, save_arrays, unpacked
from annzplus.catalogue.photometry import Photometry
from annzplus.errors import UserError
from annzplus.files import protect_contents
from annzplus.model.migration import MIGRATIONS

if TYPE_CHECKING:
    from annzplus.model.committee import Committee

FORMAT_VERSION = 3
MAX_BYTES = 2**30
_METADATA = (
    "recipe",
    "id",
    "redshift",
    "outputs",
    "classify",
    "seeds",
    "diverged",
    "notes",
    "provenance",
)


def write(path: str | Path, committee: Committee) -> None:
    protect_contents(path, _not_a_committee, "Choose another name.")
    metadata = {name: getattr(committee, name) for name in _METADATA}
    metadata |= {"photometry": committee.photometry.to_dict(), "classes": committee.classes}
    parts = {field.name: getattr(committee, field.name) for field in fields(committee)}
    arrays = packed({name: part for name, part in parts.items() if name not in metadata})
    save_arrays(path, {"format_version": FORMAT_VERSION, "metadata": json.dumps(metadata)} | arrays)


def holds_committee(path: Path) -> bool:
    """Whether a file is a committee's, without reading its arrays."""
    if path.is_file():
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return "format_version.npy" in archive.namelist()
    return False


def _not_a_committee(path: Path) -> str | None:
    return None if holds_committee(path) else "holds something that is not a committee file"


def read(path: str | Path, kind: type[Committee]) -> Committee:
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise UserError(f"cannot read the committee {path}: {error.strerror}.") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_BYTES:
            raise _Refusal(
                f"{path} unpacks to over {MAX_BYTES:,} bytes, the limit for a committee."
            )
        arrays = load_arrays(path)
        version = int(arrays.pop("format_version"))
        if version > FORMAT_VERSION:
            raise _Refusal(
                f"{path} has format version {version}, and annzplus {__version__} reads versions "
                f"up to {FORMAT_VERSION}. Upgrade annzplus to open it."
            )
        metadata = json.loads(str(arrays.pop("metadata")))
        groups = grouped(arrays)
        for older in range(version, FORMAT_VERSION):
            MIGRATIONS[older](metadata, groups)
        photometry = Photometry.from_dict(metadata.pop("photometry"))
        known = {name: metadata[name] for name in _METADATA}
        committee = unpacked(kind, flatten(groups), photometry=photometry, **known)
        committee.try_out()
    except _Refusal as refusal:
        raise UserError(refusal) from None
    except Exception:
        # Damage anywhere in an archive can surface as almost any error of zipfile, JSON or NumPy.
        raise UserError(
            f"{path} is not a committee file, or is damaged. A run writes one to "
            "results/models/<sample>/<model>/committee.npz."
        ) from None
    return committee


class _Refusal(Exception):
    """A file that is whole, but cannot be opened."""

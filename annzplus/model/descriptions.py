"""What a table of predictions says of itself: each column's meaning, and where it came from."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import TYPE_CHECKING

import pyarrow as pa

from annzplus import __version__
from annzplus.io import fields
from annzplus.model import property_columns as properties
from annzplus.model.estimates import output_columns
from annzplus.model.flags import MEANINGS

if TYPE_CHECKING:
    from annzplus.model.committee import Committee

DESCRIPTIONS = {
    "id": "The input's ID, or its row number from 0",
    "z_phot": "Photometric redshift",
    "z_err": "One-sigma error of z_phot",
    "flags": "A sum of flags, or 0 for none",
    "reliable": "True unless a flag other than 8 is set",
    "z_err_noise": "Part of z_err from the photometric errors",
    "z_err_network": "Part of z_err from the spread of the members",
    "z_mean": "Mean of the redshift density",
    "z_median": "Median of the redshift density",
    "z_mode": "Highest peak of the redshift density",
    "z_low68": "Lower end of the central 68% interval in redshift",
    "z_high68": "Upper end of the central 68% interval in redshift",
    "z_low95": "Lower end of the central 95% interval in redshift",
    "z_high95": "Upper end of the central 95% interval in redshift",
    "odds": "Probability within 0.06(1 + z) of z_phot",
    "z_second": "Second peak of the redshift density, if it holds at least 5%",
    "p_second": "Probability of the second peak",
    "p_second_peak": "Probability of the second peak",
    "novelty": "n if one training galaxy in 10^n lies in as sparse a place",
    "class_phot": "The most probable class",
    "z_spec": "Known redshift, copied from the input",
    "bin": "Tomographic bin from 0, or -1 for none",
    "split": "train, valid or test for an object of the training sample",
}


def field(name: str, kind: pa.DataType, committee: Committee | None = None) -> pa.Field:
    """A predicted column's field. Only the `committee`'s further outputs can have a unit."""
    if found := properties.described(name):
        return fields.field(name, kind, found[1], found[0])
    described = dict(DESCRIPTIONS)
    units: dict[str, str] = {}
    if name.startswith("p_"):
        of_class = f"Probability of the class {name.removeprefix('p_')}"
        if name not in described or (committee and name[2:] in committee.classes):
            described[name] = of_class
    outputs = committee.outputs if committee else []
    known = committee.output_units if committee else ()
    for output, unit in zip_longest(outputs, known):
        value, error = output_columns(output)
        described |= {value: f"Estimate of {output}", error: f"One-sigma error of {value}"}
        units |= {value: unit, error: unit}
    return fields.field(name, kind, units.get(name), described[name])


@lru_cache(maxsize=1)
def header(committee: Committee) -> dict[str, str]:
    """The version, the committee and the flags' meanings, for a file's header."""
    digest = hashlib.sha256()
    for _, array in sorted(committee.state.items()):
        digest.update(array.tobytes())
    inputs = ", ".join([*committee.photometry.bands, *committee.photometry.inputs])
    return {
        "annzplus": __version__,
        "committee": f"{len(committee.seeds)} {committee.recipe} members on {inputs}, "
        f"whose weights have the checksum {digest.hexdigest()[:16]}",
        "flags": "; ".join(f"{flag}: {meaning}" for flag, meaning in MEANINGS.items()),
    }


def is_prediction(names: Iterable[str]) -> bool:
    """Whether these are the columns of a table of predictions."""
    present = set(names)
    return "flags" in present and ({"z_phot", "z_err"} <= present or "class_phot" in present)


def foreign_columns(names: Sequence[str]) -> list[str]:
    """The columns of a table of predictions that no committee predicts: kept or added ones."""
    outputs = [name.removesuffix("_phot") for name in names if name.endswith("_phot")]
    ours = {
        f"{name}_{end}" for name in outputs if f"{name}_err" in names for end in ("phot", "err")
    }
    ours |= {name for name in names if name.startswith("p_") and "class_phot" in names}
    ours |= {name for name in names if properties.described(name) and "bands_fitted" in names}
    return [name for name in names if name not in ours and name not in DESCRIPTIONS]

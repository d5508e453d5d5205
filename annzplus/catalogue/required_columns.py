"""The columns that a sample's config asks for, and the check that its files have them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from annzplus.catalogue import cuts
from annzplus.catalogue.crossmatch import key_columns
from annzplus.catalogue.photometry import Photometry
from annzplus.config.samples import Z_SOURCE, Z_SPEC, Z_WEIGHT, Files, RedshiftSurvey, Sample
from annzplus.config.spelling import if_absent
from annzplus.errors import UserError, about, suggest
from annzplus.io.fields import MissingColumn, locate
from annzplus.io.paths import expand
from annzplus.io.reading import column_names

JOINED = "join."
# The split files' own columns.
SIMULATED, GROUP, TWIN, FIELD = "simulated_row", "twin_group", "twin", "split_group"
RESERVED = ("id", SIMULATED, GROUP, TWIN, FIELD)


class RequiredColumn(NamedTuple):
    """A column, the key of the config that names it, and whether it must hold numbers."""

    key: str
    name: str
    numeric: bool = False


def describe(paths: Sequence[str]) -> str:
    """A sample's files, in a few words for a message."""
    return ", ".join(paths[:2]) + f" and {len(paths) - 2} more" * (len(paths) > 2)


def named(key: str, *names: str | None, numeric: bool = False) -> list[RequiredColumn]:
    """The columns of one key, which may be unset."""
    return [RequiredColumn(key, name, numeric) for name in names if name]


def names_in(columns: Iterable[RequiredColumn], numeric: bool = False) -> list[str]:
    """Each name once: of all the columns, or of the numeric ones."""
    return list(dict.fromkeys(column.name for column in columns if column.numeric or not numeric))


def learnt(sample: Sample) -> list[RequiredColumn]:
    """The columns that the networks take and give."""
    found = named("redshift", sample.redshift, numeric=True)
    found += [RequiredColumn(f"bands.{band}", pair[0], True) for band, pair in sample.bands.items()]
    found += named("inputs", *sample.inputs, numeric=True)
    found += named("outputs", *sample.outputs, numeric=True)
    return found + named("classify", sample.classify)


def of_training(sample: Sample) -> list[RequiredColumn]:
    """The columns that simulated rows must have too."""
    found = learnt(sample)
    found += [
        RequiredColumn(f"bands.{b}", pair[1], True) for b, pair in sample.bands.items() if pair[1:]
    ]
    found += named("reddening", sample.reddening.column, numeric=True) if sample.reddening else []
    return found + [
        RequiredColumn(f"extinction.{b}", name, True) for b, name in sample.extinction.items()
    ]


def of_photometry(photometry: Photometry) -> list[RequiredColumn]:
    """The columns that a committee's photometry reads in a catalogue."""
    found = []
    for at, band in enumerate(photometry.bands):
        found += named(f"bands.{band}", photometry.values[at], photometry.errors[at])
        key = "reddening" if photometry.dust[at].holds == "reddening" else f"extinction.{band}"
        found += named(key, photometry.values[at] and photometry.extinctions[at])
    return found + [
        RequiredColumn(f"inputs.{at}", name) for at, name in enumerate(photometry.inputs)
    ]


def of_cuts(texts: Iterable[str]) -> list[RequiredColumn]:
    """The columns that cuts read."""
    return [
        RequiredColumn(f"cut {t[:80]!r}", name) for t in texts for name in cuts.parse(t).columns
    ]


def of_sample(sample: Sample) -> list[RequiredColumn]:
    """Every column that a sample's rows carry, but for the ID."""
    split = sample.split
    found = of_training(sample) + named("weight", sample.weight, numeric=True)
    found += named("spectroscopy", *[Z_SOURCE, Z_WEIGHT] * bool(sample.spectroscopy))
    found += named("keep", *sample.keep) + named("by", *sample.by)
    found += named("position", *sample.position or ()) + named("split.column", split.column)
    found += named("split.groups", split.groups) + named("split.twins", *split.twins or ())
    return found + of_cuts(sample.cuts + split.train_cuts + split.test_cuts)


def of_survey(survey: RedshiftSurvey) -> list[RequiredColumn]:
    """The columns of an entry of `spectroscopy`, but for those that it is matched by."""
    found = named("redshift", survey.redshift, numeric=True) + named("classify", survey.classify)
    weight = survey.weight if isinstance(survey.weight, str) else None
    return found + named("weight", weight, numeric=True) + of_cuts(survey.cuts)


def from_spectroscopy(sample: Sample) -> set[str]:
    """The columns that `spectroscopy` makes, and that the sample's files need not have."""
    surveys = sample.spectroscopy.values()
    found = {Z_SOURCE, Z_WEIGHT} if surveys else set()
    found |= {Z_SPEC for survey in surveys if survey.redshift}
    return found | {sample.classify for survey in surveys if survey.classify and sample.classify}


def header(files: Files) -> list[str]:
    """The columns of a catalogue's first file."""
    return column_names(expand(files.path)[0], **files.read_options())


def from_join(sample: Sample) -> dict[str, str]:
    """The columns that come from the joined catalogue, each with its name there."""
    if not sample.join:
        return {}
    ours, theirs = [*header(sample), *from_spectroscopy(sample)], header(sample.join)
    found = {}
    for name in names_in(of_sample(sample)):
        if name.startswith(JOINED) and name not in ours:
            found[name] = name.removeprefix(JOINED)
        elif name not in ours and (name in theirs or (has(theirs, name) and not has(ours, name))):
            found[name] = name
    return found


def has(names: Sequence[str], name: str) -> bool:
    """Whether a column is among the names, in this or another letter case."""
    return name.casefold() in map(str.casefold, names)


def require(columns: Sequence[RequiredColumn], names: Sequence[str], where: str) -> None:
    """Refuse a column that is not among `names`, naming the key that asks for it."""
    try:
        locate([column.name for column in columns], names, where)
    except MissingColumn as error:
        name, advice = error.name, error.advice
        key = next(column.key for column in columns if column.name == name)
        if key.startswith("cut ") or key in ("keep", "weight", "by"):
            # These may well name a column that has another role too.
            advice = suggest(name, names) or advice
        odd = [n for n in names if not n.isidentifier() and f"`{n}`" not in key and n in key]
        if key.startswith("cut ") and odd and not odd[0].endswith("]"):
            advice = f" Write the name {odd[0]} in backticks, as `{odd[0]}`."
        elif key.startswith("cut ") and re.search(rf"[=!]= *{re.escape(name)}", key):
            advice += f" If it is text, put it in quotes, as '{name}'."
        raise UserError(f"{where} has no column {name!r} ({key}).{advice}") from None


def require_bands(photometry: Photometry, names: Sequence[str], where: str) -> None:
    """Refuse a catalogue that lacks a band of a committee, and has not said so."""
    for band, name in zip(photometry.bands, photometry.values, strict=True):
        try:
            require(named(f"bands.{band}", name), names, where)
        except UserError as error:
            raise UserError(f"{error}{if_absent(band)}") from None


def require_in_files(columns: Sequence[RequiredColumn], files: Files) -> None:
    """Refuse a column that any of a catalogue's files lacks."""
    for file in expand(files.path):
        require(columns, column_names(file, **files.read_options()), str(file))


def check_roles(sample: Sample, names: Sequence[str], where: str) -> None:
    """Refuse one column in two roles, above all a label as an input, and the split files' names."""
    for key, name, _ in of_sample(sample):
        if name in RESERVED and not (key.startswith("cut ") or name == sample.id == "id"):
            raise UserError(
                f"{key} names the column {name!r}, but the split files have their own of that "
                "name. "
                + ("Make it the sample's `id`, or rename it." if name == "id" else "Rename it.")
            )
    seen: dict[int, RequiredColumn] = {}
    columns = learnt(sample)
    for column, at in zip(columns, locate([c.name for c in columns], names, where), strict=True):
        first = seen.setdefault(at, column)
        if first is not column and first.key == "redshift":
            raise UserError(
                f"{where}: the column {names[at]!r} is the redshift, and is also listed as "
                f"{column.key}. The networks would learn to copy it. Name another column for one."
            )
        if first is not column:
            raise UserError(
                f"{where}: {first.key} and {column.key} are both the column {names[at]!r}."
            )


def check_files(sample: Sample) -> None:
    """Read the headers of a sample's files, and refuse what they show cannot work."""
    columns, joined, made = of_sample(sample), from_join(sample), from_spectroscopy(sample)
    if join := sample.join:
        theirs = [RequiredColumn(c.key, joined[c.name]) for c in columns if c.name in joined]
        key = "join.id" if join.id else "join.position"
        require_in_files(theirs + named(key, *key_columns(join, sample.position)), join)
        if (z := sample.redshift) and z not in {*joined, *made} and z in header(join):
            raise UserError(
                f"both {describe(sample.path)} and {describe(join.path)} have a column {z!r}. "
                f"For that of the joined file, write `redshift: {JOINED}{z}`."
            )
    for name, survey in sample.spectroscopy.items():
        keys = named("id" if survey.id else "position", *key_columns(survey, sample.position))
        with about(f"spectroscopy {name!r}"):
            require_in_files(of_survey(survey) + keys, survey)
    ours = [column for column in columns if column.name not in {*joined, *made}]
    if any(other and other.radius for other in (join, *sample.spectroscopy.values())):
        ours += named("position", *sample.position or ())
    require_in_files(ours + named("id", sample.id), sample)
    own = [name for name in header(sample) if name not in made]
    check_roles(sample, [*own, *joined, *made], describe(sample.path))
    if simulated := sample.simulated:
        require_in_files(of_training(sample) + of_cuts(simulated.cuts), simulated)

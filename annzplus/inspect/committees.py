"""What a committee file needs and how well it does, as comments."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from annzplus.catalogue.description import HIGHEST, LOWEST
from annzplus.catalogue.extinction import Dust
from annzplus.evaluation.point import OUTLIER, point_metrics, quantiles
from annzplus.files import user_path
from annzplus.inspect.yaml_text import commented_table, listed, quoted
from annzplus.model import committee_file
from annzplus.model.committee import Committee


def is_committee(path: str) -> bool:
    """By its contents or, so that a damaged one is called so, by its name."""
    return path.lower().endswith(".npz") or committee_file.holds_committee(user_path(path))


def describe(path: str, committee: Committee) -> Iterator[str]:
    members = len(committee.seeds) - len(committee.diverged)
    yield f"# {quoted(path)}: a committee of {members} {committee.recipe} members."
    if committee.photometry.bands:
        yield from ("#", *commented_table(_bands(committee)), "#")
    for sentence in (*_needs(committee), *_scores(committee), *committee.notes):
        # A colleague's file is text like any other: nothing in it may leave the comment.
        plain = "".join(letter if letter.isprintable() else " " for letter in sentence)
        yield from textwrap.wrap(plain, 100, initial_indent="# ", subsequent_indent="#   ")


def _bands(committee: Committee) -> list[tuple[str, ...]]:
    photometry = committee.photometry
    units, curves = (
        dict(zip(photometry.bands, each or (), strict=False))
        for each in (photometry.trained_units, photometry.filters)
    )
    table: list[tuple[str, ...]] = [
        ("band", "value", "error", "unit", "curve", "dust", "magnitudes (1 to 99%)")
    ]
    for at, band in enumerate(photometry.bands):
        unit = str(units.get(band) or "not stated")
        if photometry.kind == "magnitude":
            unit = "Vega mag" if band in photometry.vega else "mag"
        curve = curves.get(band) or ""
        if isinstance(curve, dict):
            curve = f"{curve['path']} {curve.get('number') or curve.get('column') or ''}".strip()
        names = band, photometry.values[at], photometry.errors[at], unit, Path(str(curve)).name
        seen = committee.typical.get("magnitude", np.full((at + 1, HIGHEST + 1), np.nan))[at]
        known = np.isfinite(seen).all() and unit != "not stated"
        table.append(
            (
                *(quoted(name).strip('"') if name else "-" for name in names),
                _dust(photometry.extinctions[at], photometry.dust[at]),
                f"{seen[LOWEST]:.1f} to {seen[HIGHEST]:.1f}" if known else "-",
            )
        )
    return table


def _dust(column: str | None, dust: Dust) -> str:
    if column is None:
        return "-"
    factor = f"{dust.coefficient:.3f} x " if dust.holds == "reddening" else ""
    return factor + quoted(column) + " (transmission)" * (dust.holds == "transmission")


def _needs(committee: Committee) -> Iterator[str]:
    photometry = committee.photometry
    if version := committee.provenance.get("version"):
        yield f"It was trained by annzplus {version}."
    if photometry.inverse_variance:
        yield "The errors are inverse variances."
    if photometry.limits:
        yield "A negative error marks an upper limit."
    if photometry.inputs:
        yield f"Further inputs: {listed(photometry.inputs)}."
    if committee.outputs:
        yield f"Further outputs: {listed(committee.outputs)}."
    if committee.classes:
        yield f"Classes: {listed(committee.classes)}."
        yield f"Those with redshifts: {listed(committee.classes_with_redshifts)}."
    if committee.has_redshifts:
        yield f"Its densities lie between redshifts 0 and {committee.redshift_range[1]:g}."


def _scores(committee: Committee) -> Iterator[str]:
    if (accuracy := committee.held_out_accuracy) is not None:
        yield f"It gives the right class to {accuracy:.1%} of the held-out objects."
    if held := committee.held_out_redshifts:
        z_phot, _, z_spec = held.redshifts
        low, high = quantiles(z_spec, (0.01, 0.99), held.weight)
        scores = point_metrics(z_phot, z_spec, held.weight)
        yield f"Of its held-out known redshifts, 98% lie between {low:.2f} and {high:.2f}."
        yield (
            f"On these {len(z_spec):,}: sigma_68 {scores['sigma_68']:.3f}, NMAD "
            f"{scores['nmad']:.3f}, bias {scores['bias']:+.3f}, and {scores['outliers']:.1f}% "
            f"outliers beyond {OUTLIER:g} (1 + z)."
        )
    elif committee.has_redshifts:
        yield "It holds no known redshifts, so it has no scores."

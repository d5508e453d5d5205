"""RAIL stages that train and apply a committee. They need the extra `rail`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from ceci.config import StageParameter as Param
from rail.core.common_params import SHARED_PARAMS
from rail.core.data import ModelHandle, TableHandle
from rail.core.enums import DistributionType
from rail.estimation.estimator import CatEstimator
from rail.estimation.informer import CatInformer

from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.photometry_check import check_table
from annzplus.catalogue.placeholders import among
from annzplus.config.recipes import DEFAULT_RECIPE, RECIPES, AnnzRecipe
from annzplus.errors import UserError
from annzplus.fitting import fit
from annzplus.interop.qp import decoded, ensemble, normalise, rising
from annzplus.io.cells import check_ids
from annzplus.io.fields import is_number, locate
from annzplus.io.tables import measured, names_of, to_arrow
from annzplus.model.committee import Committee, load
from annzplus.model.tables import blocks, estimate_columns, known_redshifts
from annzplus.survey.qp import ancillary, prior, storable

CHECKED_ROWS = 4096
_PHOTOMETRY = ("hdf5_groupname", "bands", "err_bands", "nondetect_val", "nonobserved_val")
_CHECK = Param(bool, True, msg="Stop if the photometry is plainly wrong")


def _shared(*names: str) -> dict[str, Any]:
    """RAIL's own options. Given thus, they follow a catalogue tag applied after this import."""
    return dict.fromkeys((*_PHOTOMETRY, "redshift_col", "id_col", *names), SHARED_PARAMS)


class CommitteeHandle(ModelHandle):  # type: ignore[misc]
    """A model that is stored as a committee file, where RAIL would store a pickle."""

    suffix = "npz"

    @classmethod
    def _read(cls, path: str, **kwargs: Any) -> Committee:
        return load(path)

    _open = _read

    @classmethod
    def _write(cls, data: Committee, path: str, **kwargs: Any) -> None:
        data.save(path)


class _RunByCeci:
    """A pipeline would start a stage as `python3 -m annzplus`, which is our own command."""

    @classmethod
    def generate_command(cls, *args: Any, **kwargs: Any) -> str:
        command: str = super().generate_command(*args, **kwargs)  # type: ignore[misc]
        return command.replace("-m annzplus ", f"-m ceci {__name__}.", 1)


class AnnzplusInformer(_RunByCeci, CatInformer):  # type: ignore[misc]
    """Train a committee, as `annzplus.fit` does."""

    name = "AnnzplusInformer"
    entrypoint_function = "inform"
    outputs = [("model", CommitteeHandle)]  # noqa: RUF012
    config_options = CatInformer.config_options | _shared("mag_limits")
    config_options["recipe"] = Param(str, DEFAULT_RECIPE, msg=", ".join(RECIPES))
    config_options["settings"] = Param(dict, {}, msg="Further keys of annzplus.fit, such as seeds")
    config_options["check"] = _CHECK

    def run(self) -> None:
        config, table = self.config, _group(self.get_data("input"), self.config)
        keys = {"bands": _bands(config), "redshift": config.redshift_col, "recipe": config.recipe}
        keys["undetected"], keys["unobserved"] = _placeholders(config, (), ())
        if config.id_col in names_of(table):
            keys["id"] = config.id_col
        keys |= {"check": config.check} | config.settings
        # A mixture takes a non-detection as a flux of zero, and so needs no limit.
        published = RECIPES.get(keys["recipe"]) is AnnzRecipe and keys.get("photometry") != "flux"
        limits = {b: m for b, m in config.mag_limits.items() if published and b in keys["bands"]}
        self.model = _fit_with_limits(table, keys, limits)
        self.add_data("model", self.model)


class AnnzplusEstimator(_RunByCeci, CatEstimator):  # type: ignore[misc]
    """Give a committee's densities on RAIL's grid, with its estimates as ancillary data."""

    name = "AnnzplusEstimator"
    entrypoint_function = "estimate"
    inputs = [("model", CommitteeHandle), ("input", TableHandle)]  # noqa: RUF012
    config_options = CatEstimator.config_options | _shared("zmin", "zmax", "nzbins", "chunk_size")
    config_options["check"] = _CHECK

    # The type of the IDs in the output file, which its first chunk settles.
    id_type: Any = None

    @classmethod
    def default_distribution_type(cls) -> Any:
        return DistributionType.posterior

    def estimate(self, input_data: Any, **kwargs: Any) -> Any:
        """The handle of an ensemble for the whole table, which is filled block by block.

        RAIL would join its chunks, or read its file back, at five times the result's memory.
        """
        self.set_data("input", input_data)
        self.validate()
        self.run(whole=self.size == 1)
        self.finalize()
        handle = self.get_handle("output")
        if self.size > 1:
            handle.read(force=True)
        else:
            # HDF5 took the text as bytes.
            handle.data.set_ancil(decoded(handle.data.ancil))
            handle.set_data(handle.data)
        return handle

    def run(self, whole: bool = False) -> None:
        """RAIL's loop, after a check of the whole table, and with no garbage to collect."""
        self.open_model(**self.config)
        self._initialize_run()
        self._check()
        for number, (start, chunk) in enumerate(self._chunks(whole)):
            self._process_chunk(start, start + chunk.num_rows, chunk, first=not number)
        self._finalize_run()

    def _chunks(self, whole: bool = False) -> Iterator[tuple[int, pa.Table]]:
        if (data := self.get_handle("input", allow_missing=True).data) is not None:
            _group(data, self.config)
        size = self.config.chunk_size
        chunks = self.input_iterator("input", **({"chunk_size": 2**40} if whole else {}))
        # RAIL changes it for a table in memory.
        self.config.chunk_size = size
        tables = ((start, self._columns(data)[1]) for start, _, data in chunks)
        yield from [(0, pa.concat_tables(table for _, table in tables))] if whole else tables

    def _columns(self, data: Any) -> tuple[Photometry, pa.Table]:
        if not isinstance(self.model, Committee):
            raise UserError("`model` must be the informer's result, a committee or its file.")
        if not self.model.has_redshifts:
            raise UserError("this committee only classifies, and RAIL's estimators give densities.")
        names = names_of(data)
        photometry = _photometry(self.model.photometry, self.config, names)
        labels = [name for name in (self.config.id_col, self.config.redshift_col) if name in names]
        return photometry, to_arrow(data, [*photometry.columns(), *labels])

    def _check(self) -> None:
        """Check the whole table's photometry before any is written, and find its longest ID."""
        rows, types = [], []
        for start, chunk in self._chunks():
            stride = max(self._input_length // CHECKED_ROWS, 1)
            rows.append(chunk.take(np.arange(-start % stride, chunk.num_rows, stride)))
            if self.config.id_col in chunk.column_names:
                check_ids(chunk[self.config.id_col], self.config.id_col)
                types.append(storable(chunk[self.config.id_col]).dtype)
        self.id_type = np.result_type(*set(types)) if types else None
        if self.config.check and rows:
            photometry, table = self._columns(pa.concat_tables(rows, promote_options="permissive"))
            check_table(self.model.typical, photometry, table)

    def _process_chunk(self, start: int, end: int, data: Any, first: bool) -> None:
        config, (photometry, table) = self.config, self._columns(data)
        grid = rising(np.linspace(config.zmin, config.zmax, config.nzbins))
        values, parts = np.empty((table.num_rows, len(grid)), np.float32), []
        fallback = prior(self.model, grid)
        for row, block in blocks(self.model, table):
            estimates = self.model.estimate(photometry.measure(block))
            z_phot, out = estimates.columns["z_phot"], values[row : row + block.num_rows]
            normalise(estimates.densities, z_phot, grid, fallback, out)
            parts.append(pa.table(estimate_columns(self.model, estimates.columns)))
        predictions = pa.concat_tables(parts)
        columns = ancillary(predictions, predictions.column_names)
        if self.model.classes:
            longest = storable(pa.array(self.model.classes)).dtype
            columns["class_phot"] = columns["class_phot"].astype(longest)
        if config.id_col in table.column_names:
            columns["id"] = np.asarray(storable(table[config.id_col]), self.id_type)
        if config.redshift_col in table.column_names:
            known = table[config.redshift_col]
            columns["redshift"] = (
                storable(known) if is_number(known.type) else known_redshifts(known)
            )
        self._do_chunk_output(ensemble(grid, values, columns), start, end, first, data={})


def _group(table: Any, config: Any) -> Any:
    if not (group := config.hdf5_groupname):
        return table
    if group not in list(table.keys()):
        raise UserError(
            f"the table has no group {group!r}. For a plain table, set hdf5_groupname=''."
        )
    return table[group]


def _bands(config: Any) -> dict[str, list[str]]:
    values, errors = config.bands, config.err_bands
    if errors and len(errors) != len(values):
        raise UserError(
            f"`bands` names {len(values)} columns and `err_bands` {len(errors)}. "
            "Give an error for each band, or err_bands=[] for none."
        )
    return {value: [value, *errors[index : index + 1]] for index, value in enumerate(values)}


def _placeholders(
    config: Any, undetected: tuple[float, ...], unobserved: tuple[float, ...]
) -> tuple[list[float], list[float]]:
    """RAIL's two values, beside those that a committee knows. Non-detection wins a tie."""
    faint, absent = config.nondetect_val, config.nonobserved_val
    undetected = (*(v for v in undetected if str(v) not in (str(faint), str(absent))), faint)
    unobserved = (*(v for v in unobserved if str(v) != str(absent)), absent)
    return list(undetected), [v for v in unobserved if str(v) != str(faint)]


def _fit_with_limits(table: Any, keys: dict[str, Any], limits: dict[str, float]) -> Committee:
    """Train with each band's limit in place of its non-detections, and predict with it too."""
    if limits:
        table = to_arrow(table)
    for band, limit in limits.items():
        (position,) = locate([band], table.column_names)
        value = measured(table, table.column_names[position])
        value[among(value, keys["undetected"])] = limit
        table = table.set_column(position, band, [value])
    committee = fit(table, **keys)
    for band, limit in limits.items() if committee.state else ():
        committee.state["limit"][committee.photometry.bands.index(band)] = limit
    return committee


def _photometry(trained: Photometry, config: Any, present: list[str]) -> Photometry:
    """The committee's photometry, in the columns and placeholders of the table at hand."""
    if trained.given_kind == "magnitude":
        undetected, unobserved = _placeholders(config, trained.undetected, trained.unobserved)
        trained = replace(trained, undetected=tuple(undetected), unobserved=tuple(unobserved))
    untouched = all(config[key] == SHARED_PARAMS[key] for key in ("bands", "err_bands"))
    if untouched and set(trained.columns()) <= set(present):
        return trained
    bands = _bands(config)
    if len(bands) != len(trained.bands):
        raise UserError(
            f"`bands` names {len(bands)} columns, but the committee was trained on "
            f"{len(trained.bands)}: {', '.join(trained.values)}."
        )
    # The same names are matched by name, and other names by their order.
    values = trained.values if set(bands) == set(trained.values) else tuple(bands)
    errors = [
        bands[value][1] if bands[value][1:] and error else error
        for value, error in zip(values, trained.errors, strict=True)
    ]
    return replace(trained, values=values, errors=tuple(errors))

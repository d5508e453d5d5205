"""All that a catalogue's report needs to know of its rows, gathered in flat memory.

The sums are whole numbers, and the subsamples are picked by the rows' content. So they are the
same, bit for bit, in whatever blocks and order the rows come.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.catalogue.description import HIGHEST, MEDIAN
from annzplus.catalogue.fluxes import magnitudes
from annzplus.catalogue.ids import GOLDEN, photometry_keys
from annzplus.catalogue.measurements import Measurements
from annzplus.model.committee import Committee
from annzplus.model.flags import NO_ESTIMATE, NO_REDSHIFT, OUTSIDE

# The side of a histogram's cell along each quantity. An axis has 2^AXIS_BITS cells about zero.
STEPS = {"z_phot": 0.01, "magnitude": 0.1, "log_mass": 0.05}
AXIS_BITS = 13
# Cells on the sky start at this many degrees, and double until few enough hold any rows.
SKY_BITS = 17
FINEST, MOST_CELLS = 360 / 2**SKY_BITS, 8192
SUBSAMPLES = {"outside": 1024, "bright": 2048, "known": 20_000}


@dataclass
class Overview:
    """A tally is a (1 + sums, cells) array: the sorted keys of cells, and then their sums.

    tallies:    `flags` counts rows by those, and `classes` by their class from 1 and `reliable`.
                `magnitude` and `log_mass` count them by that, `z_phot` and `reliable`. `sky` sums
                the rows, the reliable ones and their redshifts, in cells of FINEST × 2^level.
    subsamples: (1 + columns, rows), with each row's hash first. `outside` holds the photometry of
                rows with the flag 1, and `bright` that of rows no fainter than the training
                sample. `known` holds `z_phot` and `z_spec`, of `known_rows` in all.
    """

    tallies: Arrays = field(default_factory=dict)
    subsamples: Arrays = field(default_factory=dict)
    level: int = 0
    known_rows: int = 0

    @np.errstate(all="ignore")
    def add_rows(
        self,
        committee: Committee,
        measurements: Measurements,
        columns: Arrays,
        position: Array | None,
    ) -> None:
        """Add a block's predicted `columns`, with any `z_spec`."""
        flags, reliable = columns["flags"], columns["reliable"]
        z_phot = columns.get("z_phot", np.zeros(len(flags)))
        band, magnitude = leading_band(committee), np.full(len(flags), np.nan)
        if band is not None:
            one = replace(measurements, value=measurements.value[band], error=np.ones(1))
            magnitude = magnitudes(one)[0]
        self._count("flags", flags)
        if "class_phot" in columns:
            self._count("classes", 2 * (columns["class_phot"] + 1) + reliable)
        redshift = _cells(z_phot, "z_phot")
        for name, values in (("magnitude", magnitude), ("log_mass", columns.get("log_mass"))):
            if values is not None:
                self._count(name, (_cells(values, name) << AXIS_BITS | redshift) << 1 | reliable)
        if position is not None:
            self._map(_on_the_sky(position, self.level, redshift, reliable), self.level)

        keys = photometry_keys(measurements.value, len(flags)) * np.uint64(GOLDEN) >> np.uint64(11)
        arrays = (measurements.value, measurements.error, measurements.state, measurements.inputs)
        photometry = [row for array in arrays for row in array]
        outside = flags & (NO_ESTIMATE | NO_REDSHIFT | OUTSIDE) == OUTSIDE
        bright = (flags & NO_ESTIMATE == 0) & (magnitude < faint_end(committee, band))
        self._draw("outside", keys, photometry, outside)
        self._draw("bright", keys, photometry, bright)
        if "z_spec" in columns and "z_phot" in columns:
            known = np.isfinite(z_phot + columns["z_spec"])
            self.known_rows += int(np.count_nonzero(known))
            self._draw("known", keys, [z_phot, columns["z_spec"]], known)

    def add(self, other: "Overview") -> None:
        """Add the overview of other rows."""
        self.known_rows += other.known_rows
        for name, tally in other.tallies.items():
            if name == "sky":
                self._map(tally, other.level)
            else:
                self._tally(name, tally)
        for name, (keys, *columns) in other.subsamples.items():
            self._draw(name, keys, columns, np.ones(len(keys), bool))

    def rows(self, name: str) -> Array:
        """A subsample's (columns, rows), in an order that depends on nothing else."""
        rows = self.subsamples[name]
        return np.asarray(rows[1:, np.lexsort(rows[::-1])])

    def photometry(self, name: str, committee: Committee) -> Measurements:
        photometry = committee.photometry
        bands, units = len(photometry.bands), photometry.trained_units or ()
        value, error, state, inputs = np.split(self.rows(name), bands * np.arange(1, 4))
        return Measurements(photometry.kind, value, error, state.astype(np.uint8), inputs, units)

    def histogram(self, name: str) -> tuple[Array, Array, Array, Array]:
        """Each filled cell's `z_phot`, other quantity, reliability and rows. NaN is no value."""
        keys, rows = self.tallies[name]
        cells = {"z_phot": (keys >> 1) % 2**AXIS_BITS, name: keys >> AXIS_BITS + 1}
        z_phot, other = (
            np.where(cell > 0, (cell - 2 ** (AXIS_BITS - 1) + 0.5) * STEPS[axis], np.nan)
            for axis, cell in cells.items()
        )
        return z_phot, other, keys % 2 == 1, rows

    def sky(self) -> tuple[Array, float, Array]:
        """The (2, cells) numbers of the filled cells in RA and Dec, and their side in degrees.

        Then each one's rows, reliable rows, and sum of reliable redshifts.
        """
        keys, rows, reliable, cells = self.tallies["sky"]
        redshifts = (cells - reliable * (2 ** (AXIS_BITS - 1) - 0.5)) * STEPS["z_phot"]
        place = np.array(np.divmod(keys, 2**SKY_BITS)[::-1])
        return place, FINEST * 2**self.level, np.array([rows, reliable, redshifts])

    def _count(self, name: str, keys: Array) -> None:
        # 32 bits sort faster than 16 or 64.
        self._tally(name, np.array(np.unique(keys.astype(np.int32), return_counts=True), np.int64))

    def _tally(self, name: str, tally: Array) -> None:
        self.tallies[name] = _summed(np.hstack([self.tallies.get(name, tally[:, :0]), tally]))

    def _map(self, tally: Array, level: int) -> None:
        ours, top = self.tallies.get("sky", tally[:, :0]), max(level, self.level)
        both = np.hstack([ours, tally])
        both[0] = np.append(_coarser(ours[0], top - self.level), _coarser(tally[0], top - level))
        while (both := _summed(both)).shape[1] > MOST_CELLS:
            both[0], top = _coarser(both[0], 1), top + 1
        self.tallies["sky"], self.level = both, top

    def _draw(self, name: str, keys: Array, columns: list[Array], among: Array) -> None:
        """Keep the rows with the lowest hashes. Among equal hashes, the lowest values decide."""
        size, kept = SUBSAMPLES[name], self.subsamples.get(name, np.empty((len(columns) + 1, 0)))
        if kept.shape[1] == size:
            among = among & (keys <= keys.dtype.type(kept[0].max()))
        rows = np.flatnonzero(among)
        if len(rows) > size:
            rows = rows[keys[rows] <= np.partition(keys[rows], size - 1)[size - 1]]
        both = np.hstack([kept, np.array([column[rows] for column in (keys, *columns)], float)])
        if both.shape[1] > size:
            last = np.partition(both[0], size - 1)[size - 1]
            lower, tied = np.flatnonzero(both[0] < last), np.flatnonzero(both[0] == last)
            both = both.take(np.append(lower, tied[np.lexsort(both[:, tied])])[:size], axis=1)
        self.subsamples[name] = both


def leading_band(committee: Committee) -> int | None:
    """The band that says how bright a row is: the catalogue's that the labels measure best."""
    bands, typical = committee.photometry.bands, committee.typical
    order = sorted(range(len(bands)), key=lambda band: abs(band - len(bands) // 2))
    if "error" in typical:
        order = sorted(order, key=np.nan_to_num(typical["error"][:, MEDIAN], nan=np.inf).item)
    if edge := committee.coverage.edge:
        order = [*edge.edge_bands.tolist(), *order]
    return next((band for band in order if band not in committee.photometry.absent), None)


def faint_end(committee: Committee, band: int | None) -> float:
    """The magnitude that 99% of the training sample are brighter than, or infinity if unknown."""
    if band is None or "magnitude" not in committee.typical:
        return np.inf
    return float(np.nan_to_num(committee.typical["magnitude"][band, HIGHEST], nan=np.inf))


def _cells(values: Array, name: str) -> Array:
    """Each value's cell along an axis. NaN goes to the first."""
    cells = (values * (1 / STEPS[name]) + 2 ** (AXIS_BITS - 1)).clip(1, 2**AXIS_BITS - 1)
    return np.asarray(np.fmax(cells, 0).astype(np.int32))


def _on_the_sky(position: Array, level: int, redshift: Array, reliable: Array) -> Array:
    """The tally of the rows that have a position. `redshift` holds their cells along that axis."""
    ra, dec = ((position + np.array([[360], [90]])) * (1 / FINEST)).astype(np.int64) >> level
    keys = dec << SKY_BITS | ra & 2 ** (SKY_BITS - level) - 1
    # Values sort several times as fast as indices, so each row's redshift goes along in its key.
    rows = np.sort((keys << AXIS_BITS | redshift * reliable)[~np.isnan(position[0])])
    keys, cells = rows >> AXIS_BITS, rows & 2**AXIS_BITS - 1
    return _added(keys, [np.ones_like(keys), cells > 0, cells])


def _summed(tally: Array) -> Array:
    """The tally with each key once. A stable sort is quick on its sorted runs."""
    keys, *sums = tally.take(np.argsort(tally[0], kind="stable"), axis=1)
    return _added(keys, sums)


def _added(keys: Array, sums: list[Array]) -> Array:
    """The tally of entries whose keys are in order."""
    last = np.flatnonzero(keys != np.append(keys[1:], keys[-1:] + 1))
    return np.array([keys[last], *(np.diff(one.cumsum()[last], prepend=0) for one in sums)])


def _coarser(keys: Array, levels: int) -> Array:
    """The keys of cells on the sky, after their sides have doubled so many times."""
    dec, ra = keys >> SKY_BITS, keys & 2**SKY_BITS - 1
    return np.asarray(dec >> levels << SKY_BITS | ra >> levels)

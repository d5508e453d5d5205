"""Where a survey's results lie."""

import re
from dataclasses import dataclass
from pathlib import Path

from annzplus.config.catalogues import Catalogue

_PART = re.compile(r"part-\d{6}[q-z]*\.(parquet|fits)|pdf-\d{6}[q-z]*\.hdf5")
NZ_FILES = (
    "nz.csv",
    "nz_err.csv",
    "nz_stacked.csv",
    "nz_spectroscopic.csv",
    "nz_means.csv",
    "nz_covariance.csv",
    "nz.sacc.fits",
    "nz.cosmosis.fits",
    "nz_realisations.hdf5",
)
# These speak for the whole survey, so they go as soon as any part is about to change.
SUMMARIES = ("manifest.json", "report.html", *NZ_FILES)


def is_result(name: str) -> bool:
    """Whether a file in a survey's folder is annzplus's, and not the user's."""
    return name in SUMMARIES or bool(_PART.fullmatch(name))


@dataclass(frozen=True)
class Folders:
    """One catalogue's places in the output folder."""

    output: Path
    name: str

    @property
    def results(self) -> Path:
        return self.output / "catalogues" / self.name

    @property
    def work(self) -> Path:
        return self.output / "shards" / self.name

    @property
    def sharding(self) -> Path:
        return self.work / "sharding.json"

    @property
    def edges(self) -> Path:
        return self.work / "edges.json"

    def check(self, batch: int) -> Path:
        return self.work / f"check-{batch}.txt"

    def shard(self, number: int) -> Path:
        """What a shard's job has written, and from what."""
        return self.work / f"shard-{number}.json"

    def files(self, part: str, catalogue: Catalogue) -> dict[str, Path]:
        """A part's `table`, its `sums` and, if the catalogue asks for it, its `pdf`."""
        files = {"table": self.results / f"part-{part}.{catalogue.parts}"}
        if catalogue.pdf:
            files["pdf"] = self.results / f"pdf-{part}.hdf5"
        return files | {"sums": self.work / f"sums-{part}.npz"}

    def remove_summaries(self) -> None:
        for name in SUMMARIES:
            (self.results / name).unlink(missing_ok=True)

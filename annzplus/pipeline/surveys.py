"""What the Snakefile needs to know of each survey: its jobs, their settings and their needs."""

from dataclasses import dataclass, replace
from pathlib import Path

from annzplus.catalogue.photometry import Photometry
from annzplus.config.recipes import RECIPES
from annzplus.config.root import Config
from annzplus.errors import UserError, about
from annzplus.files import checksum, user_path, write_text
from annzplus.model.properties.availability import NO_FILTERS, rest_curves, template_state
from annzplus.pipeline.inputs import files_of, input_files
from annzplus.pipeline.jobs import code_hash, digest, stamp
from annzplus.survey.columns import find_columns
from annzplus.survey.folders import Folders
from annzplus.survey.parts import Sharding
from annzplus.survey.sharding import make_sharding
from annzplus.survey.splits import SPLITS
from annzplus.survey.stream import NO_REDSHIFTS
from annzplus.survey.survey import Survey
from annzplus.templates.reddening import ready_for_reddening

# Rows a second on one slow core, where densities are needed too.
DENSITY_RATE = 25_000
SHARD_SECONDS = 5
# A shard with properties first spends seconds on making the model galaxies, so it runs for longer.
PROPERTY_RATE, PROPERTY_SECONDS = 20_000, 40


@dataclass(frozen=True)
class SurveyJobs:
    """`rate` is in rows a second. `version` changes with all that the results depend on."""

    survey: Survey
    sharding: Sharding
    rate: int
    version: str

    def for_shards(self) -> Survey:
        """Without the keys that bear on n(z) alone, so that those predict nothing again."""
        catalogue = self.survey.catalogue.reset("realisations", "zero_point_error")
        return replace(self.survey, catalogue=catalogue)

    def trained_files(self) -> list[Path]:
        """What it needs of this run's training. A user's committee is known by its checksum."""
        survey = self.survey
        return [] if survey.checksum else [survey.committee_file, *survey.splits.values()]

    def checks(self, shard: int | None = None) -> list[Path]:
        """The checks that a shard waits for, or all of them."""
        parts = self.sharding.parts if shard is None else self.sharding.shards[shard]
        return [self.survey.folders.check(batch) for batch in sorted({p.batch for p in parts})]

    def minutes(self, shard: int) -> float:
        """Four times the expected time, with files read at 50 MB a second."""
        parts = self.sharding.shards[shard]
        seconds = sum(p.size / self.rate + (p.span[1] - p.span[0]) / 50e6 + 0.1 for p in parts)
        return 5 + 4 * seconds / 60

    def megabytes(self, shard: int) -> float:
        """Memory grows with the input only until its blocks are full."""
        models = 300 if self.survey.catalogue.properties else 0
        return (
            700
            + models
            + min(max(p.span[1] - p.span[0] for p in self.sharding.shards[shard]) / 1e5, 400)
        )

    def minutes_for_all(self) -> float:
        """For a job that reads every row, and predicts few."""
        return 10 + sum(part.size / 1e7 + 0.01 for part in self.sharding.parts)

    def save(self) -> None:
        """Keep the sharding for the jobs, and for the next run."""
        if Sharding.load(self.survey.folders.sharding) != self.sharding:
            write_text(self.survey.folders.sharding, self.sharding.text)


def survey_jobs(config: Config, output: str, afresh: bool) -> dict[str, SurveyJobs]:
    """Shard each survey's files or, in a cluster's job, take the sharding that the run saved."""
    surveys = {}
    for name, catalogue in config.catalogues.items():
        with about(f"catalogue {name!r}"):
            if catalogue.predicted:
                surveys[name] = _jobs(config, Folders(Path(output), name), afresh)
    return surveys


def _jobs(config: Config, folders: Folders, afresh: bool) -> SurveyJobs:
    catalogue = config.catalogues[folders.name]
    # These keys only choose the files, the committee and the jobs.
    settings = catalogue.reset("sample", "model", "committee", "shard_rows", "check")
    settings = settings.model_copy(update={"path": ["*"]})
    if catalogue.committee:
        file = user_path(catalogue.committee)
        survey = Survey(folders, settings, file, checksum(file) if file.is_file() else None, {})
        committee, training = survey.trained, []
        photometry, inherited = committee.photometry, (committee.id, committee.redshift)
        rate, redshifts = RECIPES[committee.recipe].rows_per_second, committee.has_redshifts
        if catalogue.properties:
            template_state(committee)
    else:
        assert catalogue.sample and catalogue.model
        sample, model = config.samples[catalogue.sample], config.trained[catalogue.model]
        file = folders.output / "models" / catalogue.sample / catalogue.model / "committee.npz"
        splits = {s: folders.output / "samples" / catalogue.sample / f"{s}.parquet" for s in SPLITS}
        survey = Survey(folders, settings, file, None, splits)
        of_sample = ready_for_reddening if catalogue.reddening else Photometry.from_config
        photometry, inherited = of_sample(sample), (sample.id, sample.redshift)
        rate, redshifts = model.rows_per_second, bool(sample.redshift or sample.filters)
        if catalogue.properties and not (sample.filters and model.templates):
            raise UserError(NO_FILTERS)
        training = [sample, model, config.catalogues.get(model.target or "")]
    if (catalogue.pdf or catalogue.bins) and not redshifts:
        raise UserError(NO_REDSHIFTS)
    if catalogue.pdf and not catalogue.pdf.compact:
        rate = min(rate, DENSITY_RATE)
    if catalogue.properties:
        rest_curves(catalogue.properties.rest_frame)
        survey = replace(survey, curves=tuple(map(checksum, input_files(catalogue.properties))))
        rate = min(rate, PROPERTY_RATE)
    if not afresh:
        return SurveyJobs(survey, Sharding.load(folders.sharding), rate, "")
    seconds = PROPERTY_SECONDS if catalogue.properties else SHARD_SECONDS
    sharding = make_sharding(files_of(*catalogue.path), catalogue, folders, seconds * rate)
    _check_columns(sharding, photometry.restated(catalogue), survey, inherited)
    made_by = [training, stamp(input_files(training)), code_hash(with_report=False)]
    version = digest([survey, catalogue.check, sharding.text, made_by])
    return SurveyJobs(survey, sharding, rate, version)


def _check_columns(
    sharding: Sharding,
    photometry: Photometry,
    survey: Survey,
    inherited: tuple[str | None, str | None],
) -> None:
    """Every file must have the columns, and either all have IDs or none."""
    examples = {p.header: p.path for p in reversed(sharding.parts) if p.header is not None}
    ids = {}
    for header, path in reversed(examples.items()):
        id = find_columns(
            sharding.headers[header], photometry, survey.catalogue, inherited, path
        ).id
        ids[id and id.casefold()] = (id, path)
    if len(ids) > 1:
        (name, path), (_, other) = sorted(ids.values(), key=lambda found: not found[0])[:2]
        raise UserError(
            f"{path} has its IDs in the column {name!r}, but {other} has no such column. "
            "Give every file the same one."
        )

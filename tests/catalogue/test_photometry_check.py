import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from annzplus import UserError
from annzplus.catalogue.description import describe
from annzplus.catalogue.fluxes import fluxes, with_fluxes
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.photometry_check import check_files, check_table, differences
from annzplus.catalogue.sample_check import check_sample
from benchmarks import mock

MAGS, ERRS = ([f"{kind}_{band}" for band in range(5)] for kind in ("mag", "err"))
MAGNITUDES = Photometry.from_dict(mock.sample())
FLUXES = replace(MAGNITUDES, kind="flux", undetected=())


def galaxies(rows=600, seed=1):
    return mock.galaxies(rows, seed=seed).to_pandas()


def in_fluxes(frame, zero_point=23.9):
    flux = 10 ** (0.4 * (zero_point - frame[MAGS]))
    return frame.assign(**flux, **frame[ERRS] * flux.to_numpy() / 1.0857)


def arrow(frame, **changed):
    return pa.Table.from_pandas(frame.assign(**changed), preserve_index=False)


def with_unit(table, unit):
    fields = [f.with_metadata({"unit": unit}) if f.name in MAGS + ERRS else f for f in table.schema]
    return table.cast(pa.schema(fields))


def described(photometry, frame):
    return describe(photometry.measure(arrow(frame)))


SAMPLE = described(MAGNITUDES, galaxies(2000, 0))
FLUX_SAMPLE = described(FLUXES, in_fluxes(galaxies(2000, 0)))

WRONG = {
    "another zero point": (lambda t: t[MAGS] + 1.4, "1.[345] magnitudes fainter at the same"),
    "instrumental": (lambda t: t[MAGS] - 25, "magnitudes brighter"),
    "one band's zero point": (lambda t: t[["mag_3"]] + 1, "'mag_3' alone is (0.9|1.0)"),
    "swapped bands": (lambda t: {"mag_0": t.mag_3, "mag_3": t.mag_0}, "'mag_3' swapped"),
    "reversed bands": (lambda t: t[MAGS].set_axis(MAGS[::-1], axis=1), "reverse order"),
    "fluxes": (lambda t: in_fluxes(t, 31.4), "no magnitude has"),
    "small fluxes": (lambda t: in_fluxes(t, 21), "look like fluxes"),
    "millimagnitudes": (lambda t: t[ERRS] * 1000, "error from 'err_"),
    "variances": (lambda t: t[ERRS] ** 2, "look like variances"),
    "inverse variances": (lambda t: t[ERRS] ** -2, "usable errors|inverse variances"),
}
RIGHT = {
    "fainter, and noisier": lambda t: {**t[MAGS] + 1.5, **t[ERRS] * 3},
    "far fainter": lambda t: {**t[MAGS] + 4, **t[ERRS] * 10},
    "bluer": lambda t: t[MAGS] + np.linspace(-0.6, 0.6, 5),
    "deeper": lambda t: t[ERRS] / 20,
    "a band never observed": lambda t: {"mag_0": -99.0},
}


@pytest.mark.parametrize(("change", "message"), WRONG.values(), ids=WRONG)
def test_a_mistake_in_a_survey_is_named(change, message):
    advice = "set `photometry: flux`.$" if message.endswith((" has", "fluxes")) else "check=False"
    with pytest.raises(UserError, match=f"the table plainly.*({message}).*{advice}"):
        check_table(SAMPLE, MAGNITUDES, arrow(frame := galaxies(), **change(frame)))


@pytest.mark.parametrize("change", RIGHT.values(), ids=RIGHT)
def test_a_merely_different_survey_passes(change):
    rows = MAGNITUDES.measure(arrow(frame := galaxies(), **change(frame)))
    assert differences(SAMPLE, MAGNITUDES, rows) == []


def test_microjanskys_for_nanomaggies_are_refused_unless_the_table_says_so():
    survey = arrow(in_fluxes(galaxies(), 22.5))
    with pytest.raises(UserError, match=r"fluxes times 0\.2[6-9]"):
        check_table(FLUX_SAMPLE, FLUXES, survey)
    trained = replace(FLUXES, trained_units=("uJy",) * 5)
    assert differences(FLUX_SAMPLE, trained, trained.measure(with_unit(survey, "nmgy"))) == []
    with pytest.raises(UserError, match="look like magnitudes"):
        check_table(FLUX_SAMPLE, FLUXES, arrow(galaxies()))


def test_a_further_input_in_degrees():
    photometry = replace(MAGNITUDES, inputs=("size",))
    sample = described(photometry, galaxies(seed=0).assign(size=lambda t: 1 / t.redshift))
    check_table(sample, photometry, arrow(galaxies(), size=lambda t: 0.5 / t.redshift))
    with pytest.raises(UserError, match="'size' is typically"):
        check_table(sample, photometry, arrow(galaxies(), size=lambda t: 1 / 3600 / t.redshift))


def written(folder, frames):
    for number, frame in enumerate(frames):
        pq.write_table(arrow(frame), folder / f"{number}.parquet")
    return [(folder / f"{number}.parquet", {}) for number in range(len(frames))]


@pytest.mark.parametrize("sample", ["the same", "none", "brighter"])
@pytest.mark.parametrize("bad", [0, 7, 19])
def test_one_bad_file_among_good_ones(tmp_path, sample, bad):
    sample = {
        "the same": FLUX_SAMPLE,
        "brighter": described(FLUXES, in_fluxes(galaxies(2000, 0).query("mag_3 < 19"))),
    }.get(sample)
    frames = [in_fluxes(galaxies(300, seed)) for seed in range(20)]
    check_files(sample, FLUXES, written(tmp_path, frames), "go on")
    frames[bad] = in_fluxes(galaxies(300, bad), 22.5)
    with pytest.raises(UserError, match=rf"/{bad}\.parquet plainly.*another unit.*go on"):
        check_files(sample, FLUXES, written(tmp_path, frames), "go on")


def test_files_too_small_to_judge_are_judged_together(tmp_path):
    frames = [in_fluxes(galaxies(10, seed), 22.5) for seed in range(40)]
    with pytest.raises(UserError, match="and the files with it"):
        check_files(FLUX_SAMPLE, FLUXES, written(tmp_path, frames), "go on")


def test_a_file_is_not_convicted_by_its_first_rows(tmp_path):
    odd = galaxies().assign(mag_3=lambda t: t.mag_3 + 1)
    [(path, _)] = written(tmp_path, [pd.concat([odd, galaxies(5000, 2)])])
    check_files(SAMPLE, MAGNITUDES, [(path, {"stop": 600}), (path, {"start": 600})], "")
    with pytest.raises(UserError):
        check_files(SAMPLE, MAGNITUDES, [(path, {"stop": 600})], "")


def faint():
    return galaxies().assign(**galaxies()[MAGS] + 3).pipe(lambda t: t.assign(**errors(t)))


def errors(frame):
    return mock.error_at(frame[MAGS] - 1).set_axis(ERRS, axis=1)


SAMPLES = {
    "fluxes as magnitudes": (MAGNITUDES, lambda: arrow(in_fluxes(faint())), "photometry: flux"),
    "janskys": (MAGNITUDES, lambda: arrow(in_fluxes(faint(), 8.9)), "photometry: flux"),
    "by their unit": (MAGNITUDES, lambda: with_unit(arrow(faint()), "uJy"), "is in uJy"),
    "magnitudes as fluxes": (FLUXES, lambda: arrow(faint()), "photometry: magnitude"),
    "the redshift": (MAGNITUDES, lambda: arrow(faint(), redshift=19.0), "like a magnitude"),
    "variances": (MAGNITUDES, lambda: arrow(t := faint(), **t[ERRS] ** 2), "root of variances"),
    "weights": (
        FLUXES,
        lambda: arrow(t := in_fluxes(faint()), **t[ERRS] ** -2),
        "inverse_var|root",
    ),
    "swapped": (MAGNITUDES, lambda: arrow(t := faint(), mag_1=t.err_1, err_1=t.mag_1), "swap"),
}


@pytest.mark.parametrize(("photometry", "table", "message"), SAMPLES.values(), ids=SAMPLES)
def test_a_mistake_in_a_sample_is_named(photometry, table, message):
    check_sample(MAGNITUDES, arrow(faint()), "redshift")
    with pytest.raises(UserError, match=f"({message}).*check=False"):
        check_sample(photometry, table(), "redshift")


FAMILIES = [
    ["sdss", "lrg", "quasars", "sdss_classes", "deep2", "dc2", "dc2_bright_train", "buzzard"],
    ["pau46_clean", "pau6_clean"],
    *([name] for name in ("stripe82", "pau46", "jades", "hdfn")),
]


def photometry_of(*frames):
    """The bands, and the errors, that all the catalogues have."""
    shared = [name for name in frames[0] if all(name in frame for frame in frames)]
    values = {n.split("_", 1)[1]: n for n in shared if n.startswith(("mag_", "flux_"))}
    bands = {b: [n, f"err_{b}"] if f"err_{b}" in shared else [n] for b, n in values.items()}
    kind = "flux" if any(name.startswith("flux_") for name in shared) else "magnitude"
    return Photometry.from_dict({"photometry": kind, "bands": bands})


def faintness(frame):
    magnitudes = frame.filter(regex="^mag_").where(lambda mag: mag.abs() < 99)
    return (
        (-frame.filter(regex="^flux_") if magnitudes.empty else magnitudes)
        .rank(pct=True)
        .mean(axis=1)
    )


def scarce_samples(frame):
    labelled = frame[frame.redshift.notna()]
    rank = faintness(labelled)
    near = labelled[labelled.redshift < labelled.redshift.quantile(0.6)]
    return [labelled, labelled[:100], labelled[rank < rank.quantile(0.25)], near]


def shuffled(shared, name):
    frame = pd.read_parquet(shared / "benchmarks" / f"{name}.parquet")
    return frame.sample(min(len(frame), 4000), random_state=0)


def shallower(rows, factor):
    flux, error = fluxes(rows)
    noise = np.random.default_rng(0).normal(size=flux.shape) * np.sqrt(factor**2 - 1)
    return with_fluxes(rows, flux + noise * np.nan_to_num(error), factor * error)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family[0])
def test_no_honest_pair_of_real_catalogues_is_refused(shared, family):
    frames = {name: shuffled(shared, name) for name in family}
    samples = {name: [arrow(part) for part in scarce_samples(frames[name])] for name in family}
    for ours, theirs in itertools.product(family, repeat=2):
        photometry, frame = photometry_of(frames[ours], frames[theirs]), frames[theirs][:1500]
        rows = photometry.measure(arrow(frame))
        surveys = [rows, shallower(rows, 2.5), rows.take(slice(20)), rows.take(slice(60))]
        if "class" in frame:
            surveys += [rows.take((frame["class"] == c).to_numpy()) for c in ("STAR", "QSO")]
        for table in samples[ours]:
            if ours == theirs:
                check_sample(photometry, table, "redshift")
            sample = describe(photometry.measure(table))
            for survey in surveys:
                assert differences(sample, photometry, survey) == [], (ours, theirs)


@pytest.mark.parametrize("name", [name for family in FAMILIES for name in family])
def test_no_file_of_a_sorted_survey_is_refused(shared, tmp_path, name):
    frame = shuffled(shared, name)
    photometry = photometry_of(frame)
    samples = [described(photometry, part) for part in scarce_samples(frame)[::2]]
    for key in (faintness(frame), frame.redshift, frame.id):
        order = np.array_split(np.argsort(key.to_numpy()), 12)
        places = written(tmp_path, [frame.iloc[rows] for rows in order])
        for sample in samples:
            check_files(sample, photometry, places, "")


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_magnitude_of_depth_is_honest_where_the_scale_is_known(shift):
    check_table(SAMPLE, MAGNITUDES, arrow(frame := galaxies(), **frame[MAGS] + shift))
    survey = arrow(in_fluxes(frame, 23.9 - shift))
    check_table(FLUX_SAMPLE, replace(FLUXES, trained_units=("uJy",) * 5), with_unit(survey, "uJy"))
    with pytest.raises(UserError, match="another unit or zero point"):
        check_table(FLUX_SAMPLE, FLUXES, survey)

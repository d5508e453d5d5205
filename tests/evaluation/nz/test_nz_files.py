import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits

from annzplus.evaluation.nz.table import nz


@pytest.fixture(scope="module")
def found(committee, survey):
    """Its first bin is empty."""
    return nz(committee, survey, bins=[-2, -1, 0.4, 0.9], weight="w", realisations=7)


@pytest.fixture(scope="module")
def folder(found, tmp_path_factory):
    found.save(folder := tmp_path_factory.mktemp("files"))
    return folder


def test_the_tables(found, folder):
    for name, curves in (("", found.nz), ("_err", found.nz_err), ("_stacked", found.stacked)):
        table = pd.read_csv(folder / f"nz{name}.csv")
        assert list(table) == ["z", "bin_0", "bin_1", "bin_2"]
        assert np.allclose(table.to_numpy().T, np.vstack([found.z, curves]))
    released = "bin z_low z_high rows outside mean mean_err spectroscopic_mean"
    released += " spectroscopic_mean_err effective_spectra unmatched"
    means = pd.read_csv(folder / "nz_means.csv")
    assert list(means)[:11] == released.split() and means.bin[2] == "bin_2"
    covariance = pd.read_csv(folder / "nz_covariance.csv", index_col=0)
    assert covariance.loc["width_1", "width_1"] == pytest.approx(means.width_err[1] ** 2)
    assert covariance.loc["mean_2", "mean_2"] == pytest.approx(means.mean_err[2] ** 2)


def test_sacc_opens_the_tracers(found, folder):
    tracers = pytest.importorskip("sacc").Sacc.load_fits(str(folder / "nz.sacc.fits")).tracers
    assert {name: one.metadata["BIN"] for name, one in tracers.items()} == {
        "source_0": 1,
        "source_1": 2,
    }
    assert np.array_equal(tracers["source_1"].z, found.z)
    assert np.array_equal(tracers["source_1"].nz, found.nz[2])


def test_sacc_s_shifts_and_stretches_scatter_as_the_realisations_do(committee, survey, tmp_path):
    found = nz(committee, survey, bins=[-2, -1, 0.4, 0.9])
    found.save(tmp_path)
    opened = pytest.importorskip("sacc").Sacc.load_fits(str(tmp_path / "nz.sacc.fits"))
    uncertainty = opened.tracer_uncertainties["source"]
    assert uncertainty.tracer_names == ["source_0", "source_1"]
    assert uncertainty.mean.tolist() == [0, 1, 0, 1]
    drawn = []
    for curves in found.realisations[:, 1:].swapaxes(0, 1):
        mean = np.trapezoid(curves * found.z, found.z)
        width = np.sqrt(np.trapezoid(curves * found.z**2, found.z) - mean**2)
        drawn += [mean, width.mean() / width]
    factor = uncertainty.linear_transformation
    scale = np.outer(*[np.std(drawn, axis=1)] * 2)
    assert factor @ factor.T / scale == pytest.approx(np.cov(drawn) / scale, abs=0.1)


def test_cosmosis_finds_each_realisation(found, folder):
    with fits.open(folder / "nz.cosmosis.fits") as file:
        assert len(file) == 2 + 7 and file["NZ_SOURCE"].header["BIN_1"] == 1
        for number, curves in enumerate(found.realisations):
            table = file[f"nz_source_realisation_{number}"].data
            assert table["BIN2"] == pytest.approx(np.interp(table["Z_MID"], found.z, curves[2]))


def test_qp_opens_the_realisations(found, folder):
    ensemble = pytest.importorskip("qp").read(str(folder / "nz_realisations.hdf5"))
    labels = ensemble.ancil["i_realization"], ensemble.ancil["bin_idx"]
    assert ensemble.npdf == 14 and set(labels[1]) == {1, 2}
    assert ensemble.pdf(found.z) == pytest.approx(found.realisations[labels], abs=1e-4)


def test_the_cosmosis_extension(found, folder):
    table, header = fits.getdata(folder / "nz.cosmosis.fits", "NZ_SOURCE", header=True)
    assert (header["NZDATA"], header["NBIN"], header["NZ"]) == (True, 2, len(table))
    assert table.names == ["Z_LOW", "Z_MID", "Z_HIGH", "BIN1", "BIN2"] and table["Z_LOW"][0] == 0
    mass = table["BIN2"] * (table["Z_HIGH"] - table["Z_LOW"])
    assert (mass.sum(), mass @ table["Z_MID"]) == pytest.approx(
        (1, found.columns["mean"][2]), rel=1e-5
    )


@pytest.mark.skipif(not shutil.which("fitsverify"), reason="needs fitsverify")
@pytest.mark.parametrize("name", ["nz.sacc.fits", "nz.cosmosis.fits"])
def test_fitsverify_passes(folder, name):
    said = subprocess.run(["fitsverify", "-q", folder / name], capture_output=True, text=True)
    assert said.stdout.startswith("verification OK")


@pytest.mark.slow
def test_ccl_computes_a_shear_spectrum_from_each_file(folder):
    ccl, sacc, qp = map(pytest.importorskip, ("pyccl", "sacc", "qp"))
    cosmology = ccl.CosmologyVanillaLCDM(transfer_function="eisenstein_hu")

    def spectrum(z, curve):
        tracer = ccl.WeakLensingTracer(cosmology, dndz=(np.array(z, float), np.array(curve, float)))
        return ccl.angular_cl(cosmology, tracer, tracer, np.array([100.0, 1000.0]))

    tracers = sacc.Sacc.load_fits(str(folder / "nz.sacc.fits")).tracers
    near, far = (spectrum(tracer.z, tracer.nz) for tracer in tracers.values())
    assert (near > 0).all() and (far > 2 * near).all()
    table = fits.getdata(folder / "nz.cosmosis.fits", "NZ_SOURCE")
    assert spectrum(table["Z_MID"], table["BIN2"]) == pytest.approx(far, rel=0.005, abs=0)
    z, ensemble = tracers["source_1"].z, qp.read(str(folder / "nz_realisations.hdf5"))
    drawn = np.array([spectrum(z, curve) for curve in ensemble.pdf(z)[7:]]) / far
    assert 0.001 < drawn.std() < 0.1 and drawn.mean() == pytest.approx(1, abs=0.05)

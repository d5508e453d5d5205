import subprocess
import sys

import pandas as pd
import pytest


def check(results):
    assert len(pd.read_csv(results / "metrics.csv")) == 43
    rivals = pd.read_csv(results / "tables/sdss-gains-on-rivals.csv", index_col="against")
    assert list(rivals.index) == ["polynomial", "kd_tree", "simulated-column", "simulated-survey"]
    assert (rivals.rms_gain_low > 0).all()
    assert rivals.rows["simulated-survey"] / rivals.rows.max() == pytest.approx(0.8, abs=0.03)
    changes = pd.read_csv(results / "tables/sdss-experiments.csv")
    assert changes[changes.change == "fewer labelled rows"].rms.is_monotonic_decreasing
    for figure in ("study-gains", "study-depth-width", "study-seeds", "training-size", "faint"):
        assert (results / f"figures/sdss-{figure}.pdf").is_file()


@pytest.mark.slow
def test_the_small_study_runs_as_shipped(tmp_path):
    for words in (["init", "."], ["run", "study.yaml", "--cores", "2"]):
        subprocess.run([sys.executable, "-m", "annzplus", *words], cwd=tmp_path, check=True)
    check(tmp_path / "results")

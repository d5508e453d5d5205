import numpy as np
import pandas as pd
import pytest

import annzplus
from annzplus.model.flags import TEMPLATES
from annzplus.templates.settings import TEMPLATE_FIT
from annzplus.templates.wrong_labels import Witnesses, outvoted

MOVED = np.arange(40)
UNUSUAL, QUASAR = [40, 41], 42


def test_only_neighbours_that_the_templates_get_right_outvote_a_label():
    # Two kinds of object at ln(1 + z) = 0.5. The templates misplace the second.
    features = np.column_stack([np.zeros(40), np.repeat([0, 5], 20)])
    witnesses = Witnesses(features, np.full(40, 0.5), np.repeat([0.9, 0], 20))
    found = outvoted(features[[0, 0, -1]], np.array([0.55, 2, 2]), witnesses, TEMPLATE_FIT)
    assert list(found) == [False, True, False]
    for count in (0, 5):
        few = Witnesses(*(part[:count] for part in witnesses))
        assert not outvoted(features[:1], np.array([2]), few, TEMPLATE_FIT).any()


@pytest.fixture(scope="module")
def table(survey, filters, curves):
    flux, error, z = survey
    flux = flux.copy()
    flux[:, UNUSUAL] *= np.array([3, 0.3, 3, 0.3, 3, 0.3, 3])[:, None]
    # A power law, as a quasar's disc nearly is.
    flux[:, QUASAR] = [20 * (curve.pivot / 5000) ** 0.3 for curve in curves.values()]
    columns = {f"f_{band}": values for band, values in zip(filters, flux, strict=True)}
    columns |= {f"e_{band}": values for band, values in zip(filters, error, strict=True)}
    given = z.copy()
    given[MOVED] = np.linspace(5, 7, len(MOVED))
    given[UNUSUAL], given[QUASAR] = 3.2, 0.6
    given[400:] = np.nan
    return pd.DataFrame(columns | {"z": given, "true": z, "name": [f"{n:04}" for n in range(1500)]})


@pytest.fixture(scope="module")
def committee(table, filters, tmp_path_factory):
    bands = {band: [f"f_{band}", f"e_{band}"] for band in filters}
    keys = {"bands": bands, "filters": filters, "photometry": "flux", "unit": "uJy"}
    path = tmp_path_factory.mktemp("wrong") / "committee.npz"
    annzplus.fit(table, redshift="z", id="name", seeds=[1], epochs=25, **keys).save(path)
    return annzplus.load(path)


def test_wrong_labels_are_listed_and_unusual_objects_are_not(table, committee):
    listed = pd.DataFrame(committee.templates["wrong_labels"]).set_index("id")
    rows = table.set_index("name").loc[listed.index]
    assert len(listed) >= 0.9 * len(MOVED)
    assert set(listed.index) <= set(table["name"][MOVED])
    assert list(listed["z_spec"]) == pytest.approx(list(rows["z"]))
    assert np.median(np.abs(listed["z_templates"] - rows["true"])) < 0.1
    assert any(listed.index[0] in note for note in committee.notes)


def test_wrong_labels_neither_train_nor_vouch(table, committee):
    predicted = committee.predict(table)
    assert np.median(np.abs(predicted["z_phot"] - table["true"])[MOVED]) < 0.15
    assert predicted["z_high95"][MOVED].median() < 3
    assert committee.template_record.highest_label < 3.3
    assert committee.templates["missed"] < 0.03
    assert len(committee.held_out_redshifts.weight) > 20
    assert committee.held_out_redshifts.redshifts.max() < 5
    assert (predicted["flags"] & TEMPLATES == 0).mean() > 0.9

from annzplus.model.provenance import provenance


def test_a_committee_names_its_inputs_but_not_their_folders():
    sample = {"path": ["/home/me/*/a.fits"], "join": {"path": ["/embargo/z.csv"], "id": "id"}}
    found = provenance(sample, {}, {"/home/me/n/a.fits": "1", "/home/me/s/a.fits": "2"})
    assert found["config"]["sample"] == {
        "path": ["a.fits"],
        "join": {"path": ["z.csv"], "id": "id"},
    }
    assert found["inputs"] == {"a.fits": "1", "a.fits (2)": "2"}

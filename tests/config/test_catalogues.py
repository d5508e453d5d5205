import pytest

from annzplus import UserError
from annzplus.config.root import validate

SAMPLE = {"path": "a.fits", "redshift": "z", "bands": {"g": "g", "r": "r"}}
TWO = {"plain": {}, "adapted": {"target": "dr1"}}


def catalogue(models=None, **keys):
    catalogues = {"dr1": {"path": "b.fits", **keys}}
    config = {"samples": {"sdss": SAMPLE}, "models": models or {}, "catalogues": catalogues}
    return validate(config).catalogues["dr1"]


def test_names_that_can_be_only_one_thing_may_be_left_out():
    assert (catalogue().sample, catalogue().model) == ("sdss", "mixture")
    assert catalogue(TWO, model="adapted").sample == "sdss"


def test_a_target_needs_no_model():
    assert not catalogue(TWO).predicted


@pytest.mark.parametrize(
    ("models", "keys", "message"),
    [
        ({"a": {}, "b": {}}, {}, r"must say which `model` \(a, b\)"),
        (TWO, {"pdf": {}}, "`pdf` has no effect"),
        (TWO, {"model": "plane"}, "Did you mean 'plain'"),
        (None, {"sample": "sds"}, "Did you mean 'sdss'"),
        (None, {"committee": "c.npz", "model": "mixture"}, "either `committee`"),
        (None, {"bins": [0.4, 0.2]}, "must rise"),
        (None, {"pdf": {"zmax": 0}}, "above `zmin`"),
        (None, {"pdf": {"point": 5}}, "Did you mean 'points'"),
    ],
)
def test_mistakes_are_named(models, keys, message):
    with pytest.raises(UserError, match=message):
        catalogue(models, **keys)


def test_without_a_sample_a_committee_is_needed():
    with pytest.raises(UserError, match="needs a `committee` file"):
        validate({"catalogues": {"dr1": {"path": "b.fits"}}})

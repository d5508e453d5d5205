import json

import pytest

from annzplus.config.loading import load_yaml
from annzplus.errors import UserError

TEXT = "output: é\nbands:\n  y: [a, b]  # a comment\n  no: c\nrate: 1e-3\n"
MEANT = {"output": "é", "bands": {"y": ["a", "b"], "no": "c"}, "rate": 0.001}


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "c.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_yaml(tmp_path / "c.yaml")

    return load


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "  \n"),
        TEXT.rstrip(),
        f"---\n{TEXT}---\n",
        json.dumps(MEANT),
        json.dumps(MEANT, indent=2),
    ],
)
def test_every_way_of_saving_reads_the_same(load, content):
    assert load(content) == MEANT


def test_values_are_what_they_look_like(load):
    found = load(
        "a: [no, on, 010, 1:1:1, 2024-01-02, -.5, 5., 1E3, true, ~, -99, =]\n3.60: x\nnull: y"
    )
    assert found == {
        "a": ["no", "on", "010", "1:1:1", "2024-01-02", -0.5, 5.0, 1000.0, True, None, -99, "="],
        "3.60": "x",
        "null": "y",
    }


def test_anchors_and_merges(load):
    assert load("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a: 1\nb: 2\na: 3\n", "line 3: the key 'a' is already given on line 1"),
        ("a:\t1\n", "line 1.*Use spaces"),
        ("a:\n\tb: 1\n", "line 2.*Use spaces"),
        ("a:\u00a01\nb:\n  c: 1\n", "non-breaking"),
        ("u: [FLUX[0], IVAR[0]]\n", "in quotes"),
        ("path: *.fits\n", "in quotes"),
        ('path: "C:\\data\\x.fits"\n', "single quotes"),
        ("a: [1, 2\nb: 3\n", "from line 1"),
        ("a: !!python/object/apply:os.getcwd []\n", "line 1.*could not determine a constructor"),
        ("a: !!int x\n", "does not fit its !!tag"),
        ("a: &a [*a]\n", "inside its own anchor"),
        ("a: 1\n---\nb: 2\n", "several YAML documents"),
        ("# nothing\n", "is empty"),
        ("- a\n", "key: value"),
        ("a: é\n".encode("latin-1"), "Save it as UTF-8"),
    ],
)
def test_mistakes_are_named(load, content, cause):
    with pytest.raises(UserError, match=rf"c\.yaml.*{cause}"):
        load(content)

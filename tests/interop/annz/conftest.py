import io
from itertools import pairwise

import numpy as np
import pytest

from benchmarks import mock

# A 2:2:1 network, small enough to work out by hand.
BY_HAND = """\
# A comment
N_INPUTS 2
N_OUTPUTS 1
N_LAYERS 1 2

INORM 0 20 2
INORM 1 18 0.5
ONORM 0 0.3 0.1

WEIGHTS 9
0 3 0.5
1 3 1
2 3 -2
0 4 -1
1 4 3
2 4 0.25
0 5 0.1
3 5 2
4 5 -0.5
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An empty working directory, with hand.wts, and no activation in the environment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ANNZ_ACTIVATION", raising=False)
    (tmp_path / "hand.wts").write_text(BY_HAND)
    return tmp_path


@pytest.fixture
def answer(monkeypatch):
    return lambda text: monkeypatch.setattr("sys.stdin", io.StringIO(text))


@pytest.fixture
def galaxies(folder):
    """Simulated galaxies as a table, and as the ANNz catalogues train, valid and test."""
    table = mock.galaxies(900, bands=4).to_pandas().astype({"redshift": "float32"})
    table["split"] = np.repeat(["train", "valid", "test"], [500, 200, 200])
    columns = [f"{kind}_{band}" for kind in ("mag", "err") for band in range(4)]
    for name, rows in table.groupby("split"):
        np.savetxt(folder / name, rows[[*columns, "redshift"]].to_numpy(float))
    return table


@pytest.fixture
def random_member(folder):
    """Write a tanh network with a normalisation of its own, and give it as a plain function."""

    def write(name, sizes, seed):
        rng = np.random.default_rng(seed)
        inputs = rng.uniform([19, 1], [22, 2], (sizes[0], 2))
        outputs = rng.uniform(0.1, 0.5, (sizes[-1], 2))
        layers = [rng.normal(0, 0.5, (to, 1 + size)) for size, to in pairwise(sizes)]
        lines, first = [], 1
        for layer in layers:
            count = layer.shape[1] - 1
            for (to, source), weight in np.ndenumerate(layer):
                lines.append(f"{source and first + source - 1} {first + count + to} {weight}")
            first += count
        head = [f"N_INPUTS {sizes[0]}", f"N_OUTPUTS {sizes[-1]}"]
        head += [" ".join(map(str, ["N_LAYERS", len(sizes) - 2, *sizes[1:-1]]))]
        head += [f"INORM {i} {mean} {sd}" for i, (mean, sd) in enumerate(inputs)]
        head += [f"ONORM {i} {mean} {sd}" for i, (mean, sd) in enumerate(outputs)]
        (folder / name).write_text("\n".join([*head, f"WEIGHTS {len(lines)}", *lines[::-1]]))

        def network(rows):
            value = (rows - inputs[:, 0]) / inputs[:, 1]
            for layer in layers:
                linear = value @ layer[:, 1:].T + layer[:, 0]
                value = np.tanh(linear)
            return linear * outputs[:, 1] + outputs[:, 0]

        return network

    return write

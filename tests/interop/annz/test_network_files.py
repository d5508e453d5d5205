import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annzplus.errors import UserError
from annzplus.interop.annz.network_files import Weights, read_weights, weights_text
from annzplus.nn.network import Network


@pytest.mark.parametrize("ending", ["\n", " \r\n", "\r", "\t# note\n\n"])
def test_weights_go_to_their_nodes(folder, ending):
    path = folder / "hand.wts"
    path.write_bytes(path.read_text().replace("\n", ending).encode("utf-8-sig"))
    member = read_weights(path, "tanh")
    assert member.network == Network((2, 2, 1), "tanh")
    assert member.weights.tolist() == [1, -2, 0.5, 3, 0.25, -1, 2, -0.5, 0.1]
    assert member.inputs.tolist() == [[20, 18], [2, 0.5]]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(1, 5), min_size=2, max_size=5))
def test_a_file_keeps_every_digit(folder, sizes):
    network, rng = Network(tuple(sizes), "mish"), np.random.default_rng(sizes)
    shapes = (network.n_weights, (2, sizes[0]), (2, sizes[-1]), (sizes[-1], 2))
    member = Weights(network, *(rng.lognormal(0, 9, shape) for shape in shapes))
    (folder / "out.wts").write_text(weights_text(member))
    np.testing.assert_equal(vars(read_weights(folder / "out.wts", None)), vars(member))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4 5 -0.5\n", "", "lists 8"),
        ("4 5 -0.5\n", "4 5", "line 19"),
        ("4 5 -0.5", "3 5 -0.5", "no weight from node 4 to node 5"),
        ("-0.5", "nan", "line 19"),
        ("-0.5", "-0,5", "line 19"),
        ("WEIGHTS 9", "WEIGHTS 10", "declares 10"),
        ("WEIGHTS 9", "", "no WEIGHTS line"),
        ("N_LAYERS 1 2", "N_LAYERS 2 2", "says 2 hidden layers"),
        ("N_LAYERS 1 2", "N_LAYERS", "line 4"),
        ("N_LAYERS 1 2", "N_LAYERS 1 99999999999", "1 to 4,096 nodes"),
        ("N_LAYERS 1 2", "N_LAYERS 2 4000 4000", "the limit is"),
        ("N_INPUTS 2", "N_INPUTS 2\nN_INPUTS 2", "2 N_INPUTS lines"),
        ("INORM 1", "INORM 0", "one INORM line for each"),
        ("0.3 0.1", "0.3 0", "spread of 0"),
        ("A comment", "activation: gelu", "unknown activation 'gelu'"),
    ],
)
def test_a_damaged_file_is_refused(folder, old, new, message):
    path = folder / "hand.wts"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UserError, match=f"hand.wts.*{message}"):
        read_weights(path, "tanh")

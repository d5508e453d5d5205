from hypothesis import given
from hypothesis import strategies as st

from annzplus.survey.sharding import names_between


def test_names_are_whole_numbers_while_there_is_room():
    assert names_between(None, None, 2) == ["000001", "000002"]
    assert names_between("000002r", None, 1) == ["000003"]
    assert names_between("000001", "000003", 1) == ["000002"]
    assert names_between("000001", "000002", 2) == ["000001r", "000001s"]
    assert names_between(None, "000001", 1) == ["000000r"]


@given(st.lists(st.tuples(st.integers(0, 1000), st.integers(1, 15)), max_size=40))
def test_names_sort_in_order_after_any_insertions(insertions):
    names = []
    for place, count in insertions:
        place %= len(names) + 1
        padded = [None, *names, None]
        names[place:place] = names_between(padded[place], padded[place + 1], count)
    names = [f"part-{label}.parquet" for label in names]
    assert len(set(names)) == len(names)
    assert names == sorted(names) == sorted(names, key=lambda name: name.replace(".", ""))

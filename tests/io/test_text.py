"""Text tables as people, spreadsheets and archives save them."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annzplus.errors import UserError
from annzplus.io import streams, text
from annzplus.io.fields import Widened, notes_of
from annzplus.io.reading import blocks, open_file, read

CLEAN = "id,kind,u,z\n007,GALAXY,19.5,0.25\n010,QSO,-99,1.5\n123,GALAXY,20.25,0.125\n"
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = {
    "id": ["007", "010", "123"],
    "kind": ["GALAXY", "QSO", "GALAXY"],
    "u": [19.5, -99, 20.25],
    "z": [0.25, 1.5, 0.125],
}
QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines())
SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "no last line break": CLEAN.rstrip(),
    "Ctrl-Z": CLEAN + "\x1a",
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "pipes": CLEAN.replace(",", " | "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": QUOTED.replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted": QUOTED,
    "quoted and padded": QUOTED.replace(",", ", "),
    "padded": CLEAN.replace(",", " , "),
    "title": "My galaxies\nExported in 2024, by hand\n\n" + CLEAN,
    "title in a spreadsheet": "My galaxies,,,\nRows:,,3,\n,,,\n" + CLEAN,
    "comment in a spreadsheet": '"# one, two",,,\n' + CLEAN,
    "SkyServer": "#Table1\n" + CLEAN,
    "comments": "# a, b, c, d\n" + CLEAN.replace("010", '# a 5" aperture, 1, 2, 3\n010') + "# end",
    "row commented out": CLEAN + "#124,STAR,12,0.1\n",
    "empty rows": CLEAN.replace("010", "\n,,,\n  \n010") + ',,,\n"","","",""\n',
    "only full empty rows": CLEAN.replace("010", ",,,\n010"),
    "commented header": "# Made by a script\n#" + CLEAN,
    "typed header": "#C:id;C:kind;F:u;D:z\n" + BODY,
    "units": f"{HEADER}\n,,mag,none\n{BODY}",
    "dashes for units": f"{HEADER}\n,,-,-\n{BODY}",
    "units in brackets": f"{HEADER}\n,[],(W/m2),[1]\n{BODY}",
    "RDB": f"{HEADER}\nS,8S,N,N\n{BODY}".replace(",", "\t"),
    "padded empty rows": CLEAN.replace("010", " , , , \n010"),
    "quoted empty rows": QUOTED.replace('"010', '"","","",""\n"010'),
    "VizieR": f"#RESOURCE\n\n{HEADER}\n ,,mag,\n---,----,-,-\n{BODY}".replace(",", "\t"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": HEADER + ",\n" + BODY,
    "unicode minus and Fortran": CLEAN.replace("-", "\u2212").replace("19.5", "+1.95D1"),
    "aligned": "  " + CLEAN.replace(",", "    ").replace("\n", "  \n  "),
    "blanks and tabs": CLEAN.replace(",", " \t\t"),
    "blanks and comments": "# " + CLEAN.replace(",", " ").replace("1.5", "1.5  # odd one"),
    "blanks and CRLF": "# " + CLEAN.replace(",", "  ").replace("\n", " \r\n"),
    "SExtractor": "# 1 id Number\n# 2 kind\n# 3 u [mag]\n# 4 z\n" + BODY.replace(",", " "),
}


def units_of(path, columns=None):
    fields = read(path, columns).schema
    return {field.name: notes_of(field)["unit"] for field in fields if "unit" in notes_of(field)}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "a.csv").write_bytes(content.encode())
        return tmp_path / "a.csv"

    return save


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 300)
    monkeypatch.setattr(text, "TYPING_BYTES", 300)


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_the_same(saved, way):
    assert read(saved(SAVED[way]), EXPECTED).to_pydict() == EXPECTED
    assert read(saved(SAVED[way]), ["z"], numeric=["z"])["z"].to_pylist() == EXPECTED["z"]


@pytest.mark.parametrize("header", ["", "\ufeff", "a,b,c,d\n", "# just a remark\n"])
def test_names_from_the_config(saved, header):
    assert read(saved(header + BODY), names=list(EXPECTED)).to_pydict() == EXPECTED
    with pytest.raises(UserError, match="`columns` names 2 columns, but its rows have 4"):
        read(saved(header + BODY), names=["a", "b"])


def test_columns_without_names_are_numbered(saved):
    assert read(saved("1 2.5\n3 4.5\n")).to_pydict() == {"col1": [1, 3], "col2": [2.5, 4.5]}


def test_names_may_be_numbers(saved):
    assert read(saved("id,3.6,4.5\n1,12.5,13\n2,11.5,12\n")).column_names == ["id", "3.6", "4.5"]


def test_a_header_with_a_name_too_many_is_refused(saved):
    with pytest.raises(UserError, match="names 3 columns, but its rows have 2"):
        read(saved("u,g,r\n1,2\n3,4\n"))


@pytest.mark.parametrize("header", ["a,,c", "a,b,b"])
def test_the_first_line_names_a_table_of_text(saved, header):
    assert read(saved(f"{header}\nx,y,z\nu,v,w\n"))["a"].to_pylist() == ["x", "u"]


@pytest.mark.parametrize("mark", ["# ", ""])
def test_a_header_one_name_short_is_refused(saved, mark):
    with pytest.raises(UserError, match=r"names 5 columns, but its rows have 6.*`columns`"):
        read(saved(mark + "a b c d e\n1 2 3 4 5 6\n1 2 3 4 5 6\n"))


@pytest.mark.parametrize(
    "ids",
    [[2**63 - 1, -5], [2**64 - 1, 5], ["007", "8"], ["0x1F", "2"], [str(2**70), "1"], ["NA", "x"]],
)
def test_ids_are_exact(saved, ids):
    assert read(saved(f"id,u\n{ids[0]},1\n{ids[1]},2\n"))["id"].to_pylist() == ids


def test_text_keeps_its_separators_and_line_breaks(saved):
    table = read(saved('u,note\n1,"a, ""b""\n# c\n\n,"\n# gone\n2,5" wide\n'))
    assert table["note"].to_pylist() == ['a, "b"\n# c\n\n,', '5" wide']
    assert read(saved('name u\n"NGC  1"  2\n""  3\n'))["name"].to_pylist() == ["NGC  1", None]


def test_an_error_cell_that_begins_a_row_is_no_comment(saved):
    assert read(saved("u,g\n1,2\n#N/A,3\n")).to_pydict() == {"u": [1, None], "g": [2, 3]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("-99", "faint"), "column 'u' holds the text 'faint' on line 3"),
        (CLEAN.replace("19.5", "<19.5"), "column 'u' holds the text '<19.5' on line 2"),
        (BODY.replace("19.5", "x").join(["#" + HEADER + "\n", ""]), "text 'x' on line 2"),
        (CLEAN.replace("-99,", ""), "line 3 has 3 values where the others have 4"),
        (CLEAN.replace("19.5,", ""), "line 2 has 3 values where the others have 4"),
        (CLEAN.replace("19.5", "19,5"), "line 2 has 5 values"),
        (CLEAN.replace("1.5", '"1.5'), "never closed"),
        (CLEAN.replace(",", ";").replace("19.5", "1,950"), "text '1,950' on line 2"),
        (CLEAN + "Total,,-59.25,1.875\n", "line 5 is a row of totals"),
    ],
)
def test_mistakes_are_named(saved, content, cause):
    with pytest.raises(UserError, match=f"a.csv: .*{cause}"):
        read(saved(content), ["u", "z"], numeric=["u", "z"])


@pytest.mark.parametrize("last", [-99, 0.25, 1])
def test_a_short_last_number_needs_no_line_break(saved, last):
    assert read(saved("u,z\n" + "20.5,0.1234\n" * 30 + f"20.5,{last}"))["z"][-1].as_py() == last


def test_only_an_unended_last_line_is_called_truncated(saved):
    with pytest.raises(UserError, match=r"line 4 has 2 values.*truncated"):
        read(saved(CLEAN[:-13]))
    with pytest.raises(UserError) as refusal:
        read(saved(CLEAN[:-13] + "\n"))
    assert "truncated" not in str(refusal.value).rpartition("a.csv")[2]


NAMED = "".join(f"J{k},20.{k},19.{k}\n" for k in range(30))


@pytest.mark.parametrize("separator", [",", "\t", " ", ";"])
@pytest.mark.parametrize("header", ["id,g,r\n", "# id,g,r\n", "Title\nid,g,r\n,mag,mag\n"])
@pytest.mark.parametrize(
    "row", ["J99,masked,masked", "J99,nd,nd", "J99,null,null", "J99,bad,19.5", "J99,(20.1),(sat)"]
)
def test_a_first_row_of_words_is_a_row(saved, separator, header, row):
    header = header.replace(",mag,", "-,mag,") if separator == " " else header
    table = read(saved(f"{header}{row}\n{NAMED}".replace(",", separator)))
    assert table.column_names == ["id", "g", "r"]
    assert table["id"].to_pylist() == ["J99", *(f"J{k}" for k in range(30))]


@pytest.mark.parametrize("row", ["J99,masked,masked", "J99,bad,19.5", "J99,,"])
def test_a_first_row_of_words_is_a_row_under_given_names(saved, row):
    assert read(saved(f"{row}\n{NAMED}"), names=["id", "g", "r"]).num_rows == 31


@pytest.mark.parametrize("separator", [",", "\t", " "])
@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("id,mag\nA1,20.1\n#2,20.2\nA3,20.3\n", 3),
        ("id,mag\n#1,20.1\nA2,20.2\nA3,20.3\n", 2),
        ("id,mag\n#1,20.1\n#2,20.2\n", 2),
        ("# id,mag\n#1,20.1\nA2,20.2\nA3,20.3\n", 2),
        ('id,mag,note\n1,20.1,faint\n2,20.2,"\n3,20.3,edge\n4,20.4,"\n5,20.5,fine\n', 3),
        ('id,mag,note\n1,20.1,faint\n2,20.2,"\n3,20.3,"\n', 3),
        ('id,note,mag\n1,a,20.1\n2,",20.2\n3,b,20.3\n4,",20.4\n5,c,20.5\n', 3),
        ('id,mag,note\n1,20.1,"big\n2,20.2,b\n3,20.3,5"\n4,20.4,c\n', 2),
        ("id,g,r\nJ99,20.1\n" + NAMED, 2),
        ("J99,20.1\n" + NAMED, 1),
    ],
)
def test_a_line_that_could_be_a_row_is_refused_by_number(saved, separator, content, line):
    with pytest.raises(UserError, match=f"line {line} "):
        read(saved(content.replace(",", separator)))


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("id,mag\n#1,20.1\n2,20.2\n#3,20.3\n4,20.4\n", [2, 4]),
        ("# id mag\n# 1 20.1\n# 2 20.2\n3 20.3\n#4 20.4\n5 20.5\n", [3, 5]),
        ("id,mag\nA1,20.1\n# A2,20.2\n#a remark, with a comma\nA3,20.3\n", ["A1", "A3"]),
        ('id,mag\n"#1",20.1\nA#2,20.2\n', ["#1", "A#2"]),
    ],
)
def test_rows_commented_out_stay_comments_and_quoted_ones_rows(saved, content, ids):
    assert read(saved(content))["id"].to_pylist() == ids


def test_a_row_of_units_gives_units(saved):
    assert units_of(saved(SAVED["VizieR"])) == units_of(saved(SAVED["SExtractor"])) == {"u": "mag"}


@pytest.mark.parametrize(
    "ids",
    [
        ["7.1", "7.10", "8.0"],
        ["10E1", "10d1", "1e+05"],
        ["+1", "2", "3"],
        ["-0", "0", "1"],
        ["NA", "1", "2"],
        ["nan", "inf", "1"],
        ["true", "TRUE", "False"],
        ["1"] * 400 + ["1.50"],
    ],
)
def test_ids_that_look_like_numbers_stay_text(saved, small_chunks, ids):
    rows = "".join(f"{id},20.5\n" for id in ids)
    assert read(saved("name,u\n" + rows), ids=["NAME"])["name"].to_pylist() == ids
    assert read(saved("ID,u\n" + rows))["ID"].to_pylist() == ids


@pytest.mark.parametrize(
    "ids",
    [
        ["1.23765E+18"] * 3,
        ["5", "1,23765E+12"],
        ["1.237645879551066e+18"],
        ["1237645879551066368.0"],
        [f"1237645879551{k}0000" for k in range(10, 20)],
    ],
)
def test_ids_that_a_spreadsheet_rounded_are_refused(saved, ids):
    with pytest.raises(UserError, match=r"IDs in column 'n', such as 1.*lost digits"):
        read(saved("n;u\n" + "".join(f"{id};20\n" for id in ids)), ids=["n"])


def test_comments_and_empty_rows_far_into_a_file(saved, small_chunks):
    odd = ["# a, b\n", "#1,2\n", ",\n", " , \n", '"",""\n', '"# a, b",\n', "\n"]
    path = saved("n,u\n" + "".join(f"{n},0.5\n" * 900 + line for n, line in enumerate(odd)))
    for columns in (["n"], ["n", "u"]):
        assert read(path, columns)["n"].to_pylist() == sorted([*range(len(odd))] * 900)


def test_a_line_number_far_into_a_file(saved, small_chunks):
    path = saved("# one\r\nu,g\r\n" + "1,2\r\n" * 5000 + "1,bad\r\n")
    with pytest.raises(UserError, match="'bad' on line 5,003"):
        read(path, numeric=["g"])


def test_late_rows_widen_a_type(saved, small_chunks):
    path = saved("a,b,c,d\n" + "1,1,1,\n" * 2000 + "1.5,01,1,1237645879551066262\n")
    assert read(path)[-1:].to_pylist() == [{"a": 1.5, "b": "01", "c": 1, "d": 1237645879551066262}]
    with pytest.raises(Widened, match=r"a\.csv.*types: \{'a': float, 'b': text\}"):
        list(blocks(path, None))
    assert sum(map(len, blocks(path, None, types={"a": "float", "b": "text"}))) == 2001


def test_line_breaks_in_cells_across_chunks(saved, small_chunks):
    path = saved("n,note\n" + "".join(f'{n},"one\ntwo\nthree"\n' for n in range(900)))
    assert read(path)["n"].to_pylist() == list(range(900))
    assert not open_file(path).divisible


@given(st.integers(20, 9000), st.sampled_from(["\n", "\r\n", "\r"]))
def test_spans_hold_each_row_once(tmp_path_factory, size, ending):
    path = tmp_path_factory.mktemp("spans") / "a.csv"
    lines = ["# remark", "n,x", *(f"{n},{n / 7}" for n in range(min(size, 600)))]
    path.write_bytes(ending.join(lines).encode())
    assert open_file(path).divisible
    total = path.stat().st_size
    spans = [(start, min(start + size, total)) for start in range(0, total, size)]
    parts = [part for span in spans for part in blocks(path, ["n"], span=span)]
    assert pa.concat_tables(parts)["n"].to_pylist() == list(range(min(size, 600)))

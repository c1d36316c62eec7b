"""One table, saved in many ways, is always the same table."""

import gzip
import io
import random
import re
import sys

import numpy as np
import pandas as pd
import pytest

from mfsknn.files import parser, read_chunks, read_table, source

CLEAN = """size,weight,town,seen,kind
1.5,1200,Orléans,2024-01-31,a
-0.25,35000,None,2023-12-01,b
?,7,Orléans,2024-02-29,a
12.125,980,Besançon,?,b
"""
FRAME = pd.DataFrame(
    {
        "size": [1.5, -0.25, np.nan, 12.125],
        "weight": [1200.0, 35000, 7, 980],
        "town": pd.Categorical(["Orléans", "None", "Orléans", "Besançon"]),
        "seen": np.array(["2024-01-31", "2023-12-01", "2024-02-29", "NaT"], dtype="datetime64[us]"),
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ARFF = "% note\n@RELATION t\n@attribute size integer\n@attribute\tweight REAL\n@attribute town string\n"
ARFF += "@attribute seen date 'yyyy-MM-dd'\n@attribute kind {a, b}\n@data\n" + CLEAN.partition("\n")[2]


def dates(form):
    return re.sub(r"(\d{4})-(\d\d)-(\d\d)", lambda match: pd.Timestamp(match[0]).strftime(form), CLEAN)


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "  \t ").replace("\n", " \n "),
    "padded": CLEAN.replace(",", " , "),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN).replace(",", ", "),
    "decimal commas": EUROPEAN,
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("35000", "35.000"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u00a0200").replace("35000", "35\u202f000"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("35000", '"35,000"'),
    "money": re.sub(r",(1200|35000|7|980),", r",$\1,", CLEAN),
    "units": re.sub(r",(1200|35000|7|980),", r",\1 kg,", CLEAN),
    "other spellings": CLEAN.replace("-0.25", "\u22122.5E-1").replace("980", "+0980.").replace("\n?", "\nnUlL"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("a\n", "a\n \n,,,,\n\n") + ",,,,\n\x1a",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the data": CLEAN.replace("a\n", "a,\n").replace("b\n", "b,\n"),
    "one trailing separator": CLEAN.replace("01,b", "01,b,"),
    "title": "Survey, 2024\n\n" + CLEAN,
    "padded title": "Survey,,,,\nBy,me,,,\n,,,,\n" + CLEAN,
    "announced separator": "sep=;\n" + EUROPEAN,
    "units row": CLEAN.replace("kind\n", "kind\nmm,g,,,\n"),
    "group names": "body,body,place,place,target\n" + CLEAN,
    "total": CLEAN + "Total,37187,,,\n\n",
    "day first": dates("%d.%m.%Y"),
    "month first": dates("%m/%d/%y 12:00 AM"),
    "month names": dates('"%B %d, %Y"'),
    "time zone": dates("%Y-%m-%dT02:00:00+02:00"),
    "decomposed accent": CLEAN.replace("é", "e\u0301", 1),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big end": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "arff": ARFF,
}


def assert_clean(path, training):
    table = read_table(path, -1)
    pd.testing.assert_frame_equal(table.X, FRAME, check_exact=True)
    assert list(table.y) == list("abab")
    chunks = list(read_chunks(path, like=read_table(training, "kind").layout, rows=3))
    assert max(chunk.rows for chunk in chunks) <= 3
    pd.testing.assert_frame_equal(
        pd.concat([c.X.astype(object) for c in chunks], ignore_index=True), FRAME.astype(object)
    )


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(saved, form):
    assert_clean(saved(FORMS[form]), saved(FORMS[form] if form in ("money", "units") else CLEAN))


def test_parquet(saved):
    pytest.importorskip("pyarrow")
    assert_clean(saved(FRAME.assign(kind=list("abab")).set_axis([7, 3, 9, 1]).to_parquet()), saved(CLEAN))
    narrow = pd.DataFrame({"x": np.float32([0.1, 0.7]), "y": [1, 2]})
    assert list(read_table(saved(narrow.to_parquet()), "y").X["x"]) == [0.1, 0.7]


def test_workbook(saved, tmp_path):
    path = tmp_path / "book.xlsx"
    FRAME.assign(kind=list("abab")).to_excel(path, index=False, startrow=2, startcol=1)
    with pd.ExcelWriter(path, mode="a") as writer:
        pd.DataFrame({"notes": ["one", "two"]}).to_excel(writer, sheet_name="notes", index=False)
    assert_clean(path, saved(CLEAN))
    with pd.ExcelWriter(path, mode="a") as writer:
        pd.DataFrame({"x": [1, 2, 3, "oops"], "y": list("abab")}).to_excel(writer, sheet_name="more", index=False)
    with pytest.raises(ValueError, match="one with sheet"):
        read_table(path, -1)
    assert read_table(path, -1, sheet=0).rows == 4
    with pytest.raises(ValueError, match=r"line 5.*'oops'"):
        read_table(path, -1, sheet="more")


def test_a_merged_cell_holds_for_each_row_beside_it(tmp_path):
    frame = pd.DataFrame({"y": list("aaabb"), "store": [1.0, 1, 2, 2, 2], "x": [0.5, 1, 2, 3, 4]})
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="openpyxl") as writer:
        frame.set_index(["y", "store"]).to_excel(writer, startrow=1, startcol=2)
        sheet = writer.sheets["Sheet1"]
        for cells in ("A1:A9", "E7:E8", "H20:H30"):  # Before the table, below it and beyond it.
            sheet.merge_cells(cells)
    table = read_table(tmp_path / "book.xlsx", "y")
    assert table.X.assign(y=table.y).to_dict("list") == frame.to_dict("list")


def test_a_workbooks_numbers_never_take_their_mark_from_a_text(tmp_path):
    path = tmp_path / "book.xlsx"
    pd.DataFrame({"x": [1.015, 1.021, "1,02", 1.008], "y": list("abab")}).to_excel(path, index=False)
    with pytest.raises(ValueError, match=r"line 4.*'1,02'.*decimal"):
        read_table(path, "y")
    assert list(read_table(path, "y", decimal=",").X["x"]) == [1.015, 1.021, 1.02, 1.008]


def test_a_distant_cell_is_refused_only_if_it_has_a_value_and_its_sheet_is_read(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        for name in ("formatted", "stray"):
            FRAME.assign(kind=list("abab")).to_excel(writer, sheet_name=name, index=False)
        writer.sheets["formatted"]["XFD1048576"].number_format = "0.00"
        writer.sheets["stray"]["ZZ50000"] = 1
    assert read_table(path, -1, sheet="formatted").rows == 4
    with pytest.raises(ValueError, match=r"'stray' has \d+ values, but reaches to row 50,000 and column ZZ"):
        read_table(path, -1)


def test_sparse_arff_is_measured_before_it_is_filled_out(saved):
    attributes = "".join(f"@attribute a{column} numeric\n" for column in range(20_000))
    with pytest.raises(ValueError, match="10,001 rows of 20,000 attributes"):
        read_table(saved(f"@relation sparse\n{attributes}@data\n" + "{1 1}\n" * 10_001), -1)


def test_parquet_is_measured_before_it_is_read_whole(saved, monkeypatch):
    pytest.importorskip("pyarrow")
    path = saved(pd.DataFrame({"x": np.zeros(10_000), "y": "a"}).to_parquet())
    layout = read_table(path, "y").layout
    monkeypatch.setattr(source, "MAX_WHOLE_FILE", 100_000)
    with pytest.raises(ValueError, match="read whole"):
        read_table(path, "y")
    assert sum(chunk.rows for chunk in read_chunks(path, like=layout, rows=4000)) == 10_000


def test_standard_input(saved, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    pd.testing.assert_frame_equal(read_table("-", -1).X, FRAME)


def test_an_address_is_only_a_path():
    with pytest.raises(FileNotFoundError):
        read_table(f"file://{__file__}", 0)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_far_into_the_file(saved, monkeypatch, encoding):
    monkeypatch.setattr(source, "_PIECE", 64)
    for shift in range(8):
        text = "x,y\n" + "1,a\n" * 50 + f"{10**shift},Orléans\n" + "2,Besançon\n" * 30
        assert set(read_table(saved(text.encode(encoding)), 1).y) == {"a", "Orléans", "Besançon"}


@pytest.mark.parametrize("word", ["Ã la", "27 ℃ № 8", "Пида", "昆巢", "a\x1b[0m", "👩‍💻", "±§¶¤"])
def test_utf8_is_never_garbled(saved, word):
    assert list(read_table(saved(f"1,{word}\n2,{word}\n"), 1).y) == [word, word]


def test_floats_are_exact_on_every_route(saved):
    values = (np.random.default_rng(0).normal(size=300) * 10.0 ** np.arange(-150, 150)).tolist()
    text = "".join(f"{value!r};a\n" for value in values)
    for form in (text, text.replace(".", ","), text.replace(";", " kg;")):
        assert list(read_table(saved(form), 1).X["0"]) == values


def test_pieces_agree_with_the_whole(saved, monkeypatch):
    rows = [f"{n % 7}.5,{'NA' if n < 1100 else 'x'},{'01' if n % 500 else 'b'}{n % 2},c" for n in range(1300)]
    rows[1200] = '1.5,"two\nlines",010,c'
    for path in (saved("\n".join(rows)), saved("\n".join(rows[:1200]))):
        whole = read_table(path, -1, categorical=[2], header=False)
        assert set(whole.X["1"]) >= {"NA", "x"}
        for size in (997, 1500, 4000):
            with monkeypatch.context() as patch:
                patch.setattr(parser, "_PIECE_BYTES", size)
                patch.setattr(parser, "_PIECE_BYTES_PER_COLUMN", 0)
                pd.testing.assert_frame_equal(read_table(path, -1, categorical=[2], header=False).X, whole.X)


def test_damaged_files_give_a_table_or_a_value_error(saved):
    chance = random.Random(0)
    samples = [form.encode() if isinstance(form, str) else form for form in FORMS.values()]
    samples += [sample.partition(b"\n")[2] for sample in samples]
    scraps = [bytes([byte]) for byte in b"\"',;\t \n\r\0?.-e%{}@\xff"] + [b"inf", b"9" * 400, b"True", b"1e999", b"NA"]
    layout, path = read_table(saved(CLEAN), -1).layout, saved("")
    read = refused = 0
    for _ in range(700):
        content = bytearray(chance.choice(samples))
        for _ in range(chance.randint(1, 4)):
            start = chance.randrange(len(content) + 1)
            content[start : start + chance.choice([0, 0, 1, 3, 20, 200])] = chance.choice([b"", *scraps])
        path.write_bytes(content)
        try:
            tables = [read_table(path, -1)] if chance.random() < 0.6 else list(read_chunks(path, like=layout, rows=2))
        except ValueError as error:
            message = str(error)
        else:
            assert all(table.y is None or len(table.y) == table.rows > 0 for table in tables), content
            read += 1
            continue
        assert str(path) in message, content
        refused += 1
    assert min(read, refused) > 50

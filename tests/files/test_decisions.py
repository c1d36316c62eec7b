"""What is decided on a training file, and what is refused."""

import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mfsknn.files import delimited, read_table, source


def table_text(*columns, names=None):
    """The columns, a noise column and a class."""
    rows = [[*cells, n % 5 + 0.5, "ab"[n % 2]] for n, cells in enumerate(zip(*columns, strict=True))]
    return "".join(",".join(map(str, row)) + "\n" for row in ([[*names, "noise", "class"]] if names else []) + rows)


@pytest.mark.parametrize(
    ("text", "header", "rows"),
    [
        ("x,y\n1,a\n2,b\n", True, 2),
        ("colour,kind\nred,a\nblue,b\nred,b\n", True, 3),
        ("red,a\nblue,b\nred,a\n", False, 3),
        ("?,c\nblue,b\nred,a\n", False, 3),
        ("NA,1,c\n2,5,b\n3,4,a\n", False, 3),
        ("1,2,3,rare\n" + "5,1,7,a\n1,4,9,b\n" * 10, False, 21),
        ("0,1,2,3\n" + "0.5,0.1,7,1\n3,0.2,1,0\n" * 2, True, 4),
        ("2019,2020,2021,kind\n" + "5,1,7,a\n3,2,1,b\n" * 5, True, 10),
        ("|1x3 Cross validator\n1,2,a\n3,4,b\n", False, 2),
        ("# made today, by hand\n1,2,a\n3,4,b\n", False, 2),
        ("Report,Sales\nDate,2024-01-01\n\nx,y\n1,a\n2,b\n3,a\n", True, 3),
        (",0,1\n0,0.5,1\n1,0.7,0\n", True, 2),
        ("age,y\n3,y\n4,n\n", True, 2),
        ("town,2020,kind\n" + "Rome,3.5,a\nOslo,4.5,b\n" * 4, True, 8),
        ('n,text,k\n1,"Dear Sir,\nyes, thanks",a\n2,no,b\n', True, 2),
        ("x,,,,a\nx,1,2,3,b\ny,4,5,6,a\n", False, 3),
    ],
)
def test_header(saved, text, header, rows):
    table = read_table(saved(text), -1)
    assert (table.header, table.rows) == (header, rows)


def test_header_on_request_and_unique_names(saved):
    path = saved("y,y,,k\ny,n,y,y\nn,y,n,k\n")
    assert not read_table(path, -1).header
    assert list(read_table(path, "k").X) == list(read_table(path, -1, header=True).X) == ["y", "y.1", "2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("1,2,a\n\n3,b\n4,5,a\n", "line 3: 2 cells"),
        ("1,2,a\n3,4,5,b\n4,5,a\n", "line 2: 4 cells"),
        ("1,2\n3,4,b\n4,5,a\n", "line 1: 2 cells"),
        ("1,2,3,a\n3,4,b\n4,5,a\n", "line 1: 4 cells"),
        ("1 2 a\n3 b\n4 5 a\n6 7 b\n", "line 2: 2 cells"),
        ("x,y,z\nr1,1,2,a\nr2,3,4,b\nr2,3,4,b\n", "line 1: 3 cells"),
        ("x,y,z\n0.1,1,2,a\n0.2,3,4,b\n0.3,3,4,b\n", "line 1: 3 cells"),
        ('[{"x": 1, "y": "a"}]', "is JSON"),
        ("x,y\n1:30 PM,a\n1:10 AM,b\n750,a\n", "line 4.*'750' in a column of numbers in h:mm"),
        ("x,y\n14:21:05,a\n14:21,b\n", "line 3.*'14:21' in a column of numbers in h:mm:ss"),
        ('1,"p\nq",a\n2,r,b\n3,b\n', "line 4: 2 cells"),
        ('1,p,a\n2,"q,b\n3,r",a\n4,s,b\n', "line 2.*quote"),
        ("1,2,a\n3\x004,4,b\n", "line 2.*NUL"),
        ("1,2,a\n3,-inf,b\n", "line 2, column 1: infinity"),
        ("x,y\n1,a\n2,b\n<0.1,a\n3,b\n", r"line 4, column 0 \('x'\): '<0.1'"),
        ("<0.1,7,a\n1,3,a\n2,4,b\n3,5,b\n", "line 1, column 0: '<0.1'"),
        ("x,z,y\n<0.1,p,a\n1,p,a\n2,q,b\n3,q,b\n", "line 2, column 0.*'<0.1'"),
        ("x;y\n1,5;a\n2;b\n12,5 kg;a\n", "line 4.*'12,5 kg'"),
        (table_text([n / 4 if n % 3 else "<0.1" for n in range(1, 60)]), "line 3.*'<0.1'"),
        (table_text([n % 5 if n % 3 else "-" for n in range(1, 60)]), "line 3.*'-'.*in missing,"),
        pytest.param("x\tz\ty\n" + "1\t1\ta\n" * 1500 + "2.125\t7,5\tb\n", "line 1502.*'7,5'", id="two late marks"),
        ("x\tz\ty\nNA\t1,5\ta\n2.125\t7\tb\n", "line 2.*'1,5'.*decimal"),
        pytest.param("x;y\n" + "1;a\n" * 1500 + "1.250;b\n", "line 1502.*decimal[=)]", id="late point"),
        ("x;y\n1,234;a\n950;b\n", "line 2.*'1,234'.*decimal[=)]"),
        ("x;y\n1,5;a\n2,5;b\n3.5;b\n", "line 4.*'3.5'.*decimal[=)]"),
        ('m,x,y\n1,950,a\n"1,2","1,250",b\n3,"2,400",a\n', "line 3, column 0.*'1,2'.*decimal.*categorical"),
        ("x,y\n01/01/2024,a\n01/02/2024,b\n", "line 3.*date_order='dmy'"),
        ("x,y\n13/02/2024,a\n02/13/2024,b\n", "line 3.*not a possible date"),
        ("x,y\n2024-02-01,a\n2024-02-30,b\n", "line 3.*not a possible date"),
        ("".join(f"{n % 2},{n / 7}\n" for n in range(30)), "continuous"),
        ("1,Adelie\n" * 20 + "2,ADELIE\n", "line 21.*looks like 'Adelie'"),
        ("1,?\n2,?\n", "no row has a label"),
        ("a\nb\na\n", "no column to learn from"),
        ("@relation r\n@attribute x real\n@attribute y {a}\n@data\n1,a\n2%,b\n", "line 6"),
        (gzip.compress(b"1,a\n" * 50, mtime=0)[:-9], "damaged"),
        (b"PK\x03\x04 and no more", "workbook"),
    ],
)
def test_refusals_name_the_cause(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved(text), -1)


@pytest.mark.parametrize(
    ("text", "option", "values"),
    [
        ("x;y\n1,234;a\n950;b\n", {"decimal": ","}, [1.234, 950]),
        ("x;y\n1.234;a\n950;b\n", {"decimal": ","}, [1234, 950]),
        ("x;y\n1.234;a\n950;b\n", {"decimal": "."}, [1.234, 950]),
        ("x,y\n01/02/2024,a\n", {"date_order": "mdy"}, [np.datetime64("2024-01-02")]),
        ("x,z,y\n01/02/2024,30/01/2024,a\n", {}, [np.datetime64("2024-02-01")]),
        ("x,y\n2024-03,a\nMay 2024,b\n", {}, np.array(["2024-03-01", "2024-05-01"], "datetime64[us]")),
        ("x:y\n1:a\n2:b\n", {"separator": ":"}, [1, 2]),
        ("1,2\nx,y\n3,a\n", {"skip_rows": 1}, [3]),
        ("x,y\n1,a\n-,b\n-99,b\n", {"missing": ["-", "-99"]}, [1, np.nan, np.nan]),
    ],
)
def test_ambiguity_is_settled(saved, text, option, values):
    np.testing.assert_array_equal(read_table(saved(text), -1, **option).X["x"], values)


@pytest.mark.parametrize("column", [3, -4, "z"])
def test_no_such_column(saved, column):
    with pytest.raises(ValueError, match=r"no column.*0 to 2"):
        read_table(saved("x,y,k\n1,2,a\n"), column)


@pytest.mark.parametrize(
    "values",
    [
        ["2", "3", "4", "5more"],
        ["0-2", "3-5", "10-14"],
        ["1 year", "2 years"],
        ["9th", "10th"],
        ["NA", "EU"],
        ["1.2.10"],
        ["1:10", "1:20", "1:40"],
        ["09:00", "12:00", "-"],
    ],
)
def test_codes_are_categories(saved, values):
    assert list(read_table(saved(table_text(values * 8)), -1).X["0"]) == values * 8


def test_gaps_and_labels(saved):
    table = read_table(saved("1,NA,NA\nn/a,?,None\nNULL,,?\n\\N,nan,01\n#N/A,none,\n"), -1)
    np.testing.assert_array_equal(table.X["0"], [1, np.nan, np.nan])
    assert (list(table.y), table.unlabelled, table.ignored) == (["NA", "None", "01"], 2, {"1": "no values"})
    assert list(read_table(saved("1,2\n2,2.0\n3,2\n4,1.1\n5,1.10\n"), 1).y) == ["2", "2", "2", "1.1", "1.10"]


def test_ids(saved):
    random = np.random.default_rng(0)
    sparse = random.choice(10**6, 100, replace=False)
    thinned = random.permutation(300)[:100]
    columns = thinned, sparse, sparse, sparse, [f"p{n}" for n in range(100)], [*range(99), "C7"]
    path = saved(table_text(*columns, names=["n", "income", "PatientID", "price index", "who", "invoice_no"]))
    assert list(read_table(path, -1).X) == ["income", "price index", "noise"]
    assert list(read_table(path, -1, numeric="n", categorical=["who"]).ignored) == ["PatientID", "invoice_no"]
    assert not read_table(saved(table_text(range(19))), -1).ignored
    assert list(read_table(saved(table_text(range(40))), -1, ignore=[1]).X) == ["0"]


def test_roles(saved):
    text = "who,site,day,junk,x,k\n007,A,2024-01-02,z,1,a\n12345678901234567891,B,2024-01-01,z,2,b\n"
    roles = {"id_column": "who", "group_column": 1, "time_column": "day", "ignore": ["junk"]}
    table = read_table(saved(text), "k", **roles)
    assert (list(table.X), list(table.ids), list(table.groups)) == (["x"], ["007", "12345678901234567891"], ["A", "B"])
    assert table.times[0] - table.times[1] == np.timedelta64(1, "D")
    assert table.ignored == {"who": "id", "site": "group", "day": "time", "junk": "on request"}
    with pytest.raises(ValueError, match=r"line 3.*no group"):
        read_table(saved(text.replace("B", "?")), "k", **roles)


def test_limits(saved, monkeypatch):
    with pytest.raises(ValueError, match="line of over 16 MiB"):
        read_table(saved(b"1," * (10 << 20)), 0)
    monkeypatch.setattr(source, "HARMLESS_SIZE", 1 << 20)
    with pytest.raises(ValueError, match="expands over"):
        read_table(saved(gzip.compress(b"0,0\n" * (1 << 20))), 0)
    monkeypatch.setattr(delimited, "MAX_COLUMNS", 3)
    with pytest.raises(ValueError, match="limit is 3"):
        read_table(saved("1,2,3,4\n"), 0)


def test_reading_imports_no_model_library(saved):
    script = (
        "import sys, mfsknn; mfsknn.read_table(sys.argv[1], 1); print({'sklearn', 'scipy', 'numba'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script, saved("1,a\n2,b\n")], text=True) == "set()\n"


@pytest.mark.parametrize("rows", [2, 300])
@pytest.mark.parametrize(
    ("label", "encoding"),
    [(text, "utf-8") for text in ("≥65", "€", "✓", "\N{MINUS SIGN}4", "да", "été à")]
    + [(text, "cp1252") for text in ("£10\N{EN DASH}£20", "€", "±½°", "été à")]
    + [("≥65", "utf-16")],
)
def test_symbols_come_back_as_written(saved, label, encoding, rows):
    text = "x,y\n" + "".join(f"{row / 8},{label}\n" for row in range(rows))
    assert set(read_table(saved(text.encode(encoding)), "y").y) == {label}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([" $ 1.50 ", " $ (2,508.32)", "$(3.00)", "($4.25)", " $ -   "], [1.5, -2508.32, -3, -4.25, 0]),
        (["219.79-", "1,000.50-", "3.5"], [-219.79, -1000.5, 3.5]),
        (["USD 320.79", "USD -2.5"], [320.79, -2.5]),
        (["\N{MINUS SIGN}4.14", "2"], [-4.14, 2]),
        (["1 year", *(f"{n} years" for n in range(2, 30))], range(1, 30)),
        ([f"{hour:02}:35" for hour in range(12)], range(2100, 43_200, 3600)),
        (["3:45", "4:10.5"], [225, 250.5]),
        (["9:35 AM", "12:05 am", "1:00:30 PM"], [34_500, 300, 46_830]),
        (["59:30", "1:02:11", "2:03.5"], [3570, 3731, 123.5]),
        (["0 days 01:24:46", "2 days, 0:00:01.25"], [5086, 172_801.25]),
    ],
)
def test_numbers_as_people_write_them(saved, cells, values):
    text = "x,y\n" + "".join(f'"{cell}",a\n' for cell in cells)
    np.testing.assert_allclose(read_table(saved(text), "y").X["x"], values)


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["2023/08/04 7:09:03 AM GMT+1", "2023/08/04 7:09:03 PM EST"], ["2023-08-04T06:09:03", "2023-08-05T00:09:03"]),
        (["2023-08-04 07:00 -0330", "2023-08-04 07:00 IST"], ["2023-08-04T10:30", "2023-08-04T01:30"]),
        (["3/13/40", "1/1/68", "1/1/69", "1/1/98"], ["1940-03-13", "1968-01-01", "1969-01-01", "1998-01-01"]),
        (["3/13/95", "1/1/24"], ["1995-03-13", "2024-01-01"]),
        (["1/15/70", "1/15/22", "1/15/24"], ["1970-01-15", "2022-01-15", "2024-01-15"]),
        (["1/15/24", "1/15/40", "1/15/55"], ["2024-01-15", "2040-01-15", "2055-01-15"]),
        (["2024-01-01 10:00 EST-05:00", "2024-01-01 10:00 CET+01:00"], ["2024-01-01T15:00", "2024-01-01T09:00"]),
        (["3/13/21"], ["2021-03-13"]),
    ],
)
def test_zones_and_short_years(saved, cells, dates):
    training = read_table(saved("x,y\n" + "".join(f"{cell},a\n" for cell in cells)), "y")
    np.testing.assert_array_equal(training.X["x"], np.array(dates, "datetime64[us]"))
    alone = [read_table(saved(f"x\n{cell}\n"), like=training.layout).X["x"][0] for cell in cells]
    assert alone == list(training.X["x"])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('"a" "b" "y"\n"1" 0.5 7 "p"\n"2" 1.5 8 "q"\n', ["row.names", "a", "b"]),
        ("a\tb\ty\nFiat\t0.5\t7\tp\nVolvo\t1.5\t8\tq\n", ["row.names", "a", "b"]),
        ("# a b y\n0.5 7 p\n1.5 8 q\n", ["a", "b"]),
        ("#,a,y\n1,0.5,p\n2,1.5,q\n", ["#", "a"]),
        ("a|b|y\n0.5|7|p\n1.5|8|q\n(2 rows)\n", ["a", "b"]),
        ("a,b,y\n0.5,7,p\na,b,y\n1.5,8,q\n", ["a", "b"]),
    ],
)
def test_what_programs_put_around_a_table(saved, text, names):
    training = read_table(saved(text), "y")
    for table in (training, read_table(saved(text), like=training.layout)):
        assert (list(table.X), list(table.X["a"]), list(table.y)) == (names, [0.5, 1.5], ["p", "q"])


@pytest.mark.parametrize(
    ("header", "second", "rows"),
    [
        ("who,use,buy", "who,use,buy", 20),
        ("Respondent ID,use,buy", ",often,Response", 20),
        ("who,use,buy", "Open-Ended Response,Response,Response", 20),
        ("who,use,buy", "x,rare,odd", 21),
    ],
)
def test_a_second_row_of_words_is_data_unless_it_is_surely_a_header(saved, header, second, rows):
    path = saved(f"{header}\n{second}\n" + "yes,often,no\nno,never,yes\n" * 10)
    training = read_table(path, "buy")
    assert training.rows == read_table(path, like=training.layout).rows == rows


def test_ids_are_found_despite_a_repeated_row(saved):
    random = np.random.default_rng(0)
    numbers, sparse = [*range(199), 7], [*random.choice(10**6, 199, replace=False).tolist(), 0]
    columns = {"": numbers, "id": numbers, "n": numbers, "SK_ID_CURR": sparse, "MRN": sparse, "income": sparse}
    columns |= {"key": [10**18 + number for number in range(200)], "weight": random.integers(0, 1500, 200)}
    columns |= {"pipe ID mm": sparse, "barcode_reads": sparse, "year": np.add(numbers, 1820)}
    path = saved(table_text(*columns.values(), names=columns))
    assert list(read_table(path, -1).X) == ["income", "weight", "pipe ID mm", "barcode_reads", "year", "noise"]


@pytest.mark.parametrize("name", ["patient_id", "subject"])
def test_numbered_patients_suggest_groups(saved, name):
    table = read_table(saved(table_text([row % 40 for row in range(200)], names=[name])), -1)
    assert "group_column=0" in table.notes[0]


@pytest.mark.parametrize("other", [[1250, 950, 2400], [30.5, 1.25, 2.4]])
@pytest.mark.parametrize(
    "codes",
    [
        ["1,2", "1", "2"],
        ["1,3", "2,4,5", "12"],
        ["3,1", "5,2,4", "7,2"],
        ["192.168.100.101", "192.168.100.102", "172.217.169.110"],
    ],
)
def test_codes_with_marks_leave_the_numbers_beside_them_alone(saved, codes, other):
    lines = [f'"{code}","{number:,}",a\n' for code, number in zip(codes, other, strict=True)]
    training = read_table(saved("code,x,y\n" + "".join(lines)), "y")
    alone = [read_table(saved("code,x,y\n" + line), like=training.layout).X for line in lines]
    assert training.X.to_dict("list") == pd.concat(alone).to_dict("list") == {"code": codes, "x": other}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('x,y\n1,a\n"1,5",b\n"2,75",a\n', [1, 1.5, 2.75]),
        ('x,z,y\n1,"7,1",a\n"1,2",3,b\n2,4,a\n', [1, 1.2, 2]),
        ("x;y\n2;a\n1,2;b\n", [2, 1.2]),
        ("x\ty\n2\ta\n1,2\tb\n1,7\ta\n", [2, 1.2, 1.7]),
        ("x;z;y\n1,234;1,2;a\n", [1.234]),
        ("x;y\n1.200.100.000;a\n", [1_200_100_000]),
    ],
)
def test_numbers_that_look_like_such_codes(saved, text, values):
    assert list(read_table(saved(text), "y").X["x"]) == values


@pytest.mark.parametrize("flag", ["{}*", "<{}", "≥ {}"])
def test_measurements_with_many_flags_are_refused(saved, flag):
    path = saved(table_text([flag.format(n / 4) if n % 4 == 3 else n / 4 for n in list(range(60)) * 2]))
    with pytest.raises(ValueError, match=r"line 4.*0\.75.* in a column of numbers"):
        read_table(path, -1)


@pytest.mark.parametrize("name", ["", "index", "Unnamed: 0"])
def test_the_index_of_joined_frames_is_an_id(saved, name):
    assert list(read_table(saved(table_text([*range(30), *range(90)], names=[name])), -1).X) == ["noise"]
    assert len(read_table(saved(table_text([*range(6)] * 20, names=[name])), -1).X.columns) == 2


@pytest.mark.parametrize(
    ("name", "is_id"),
    [
        ("Order #", True),
        ("Patient ID #", True),
        ("# row", True),
        ("respondent", True),
        ("# sold", False),
        ("cases", False),
    ],
)
def test_names_of_ids(saved, name, is_id):
    table = read_table(saved(table_text(range(1000, 5000, 100), names=[name])), -1)
    assert list(table.X) == [name] * (not is_id) + ["noise"]


@pytest.mark.parametrize("header", ["age,# of kids", "age,of kids"])
def test_a_hash_before_the_first_name_stays_and_is_not_needed(saved, header):
    training = read_table(saved("# of kids,age,y\n1,30,a\n2,40,b\n"), "y")
    table = read_table(saved(f"{header}\n50,3\n"), like=training.layout)
    assert table.X.to_dict("list") == {"# of kids": [3], "age": [50]}

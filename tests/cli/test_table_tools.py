import io
import json
import statistics
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from mfsknn import read_table
from mfsknn.cli import main

PEOPLE = 'id;name;size;kind\n007;"Doe; ""J""";1,50;=a\n008;NA;3,5;b\n009;x;NA;?\n010;y;2;b\n'


@pytest.fixture
def mfs(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder of its own, and returns its output, or its message if it should fail."""
    monkeypatch.chdir(tmp_path)
    Path("people").write_text(PEOPLE)
    Path("data").write_text("".join(f"{n + 1},{n % 7}.50,{'aab'[n // 40]}\n" for n in range(120)) + "121,0.10,rare\n")

    def run(command, given="", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given.encode())))
        found = main(command.split())
        output, message = capsys.readouterr()
        assert (found, len(message.splitlines())) == (status, bool(status)), message
        return message or output

    return run


def test_cex_trash_min_max_keep_values(mfs):
    assert mfs("cex people name") == 'Doe; "J"\nNA\nx\ny\n'
    assert mfs("cex - -4", PEOPLE) == "007\n008\n009\n010\n"
    assert mfs("trash people kind") == PEOPLE.replace("=a", "?").replace(";b", ";?")
    assert mfs("trash - 0 -1,-2", "1,2,3,4\n") == "?,2,?,?\n"
    assert mfs("min people") == "id;name;size;kind\n007;?;1,50;?\n"
    assert json.loads(mfs("max people --json")) == {"max": {"id": 10, "name": None, "size": 3.5, "kind": None}}
    assert mfs("max -", "2024-01-05,1\n?,2\n2024-03-01,0\n") == "2024-03-01,2\n"
    assert "line 4" in mfs("max -", "1,1\n2,2\n3,3\n4,x\n", status=1)


def test_scale(mfs):
    expected = PEOPLE.replace("1,50", "0,0").replace("3,5", "1,0").replace(";2;", ";0,25;")
    assert mfs("scale people kind --id id") == expected
    assert mfs("scale - kind --like people --id id", "size,name\n5.5,z\n?,z\n") == "size,name\n2.0,z\n?,z\n"
    assert mfs("scale - 0", "1,5,2024-01-01\n2,5,2024-01-05\n?,5,2024-01-02\n") == "1,0.0,0.0\n2,0.0,1.0\n?,0.0,0.25\n"
    mfs("scale data 2 -o scaled")
    assert read_table("scaled", 2).ignored == {"0": "looks like an id"}


@pytest.mark.parametrize("how", ["--folds 10", "--folds 2", "--test 0.3"])
def test_cvsplit_keeps_rows_and_leaves_the_id_out(mfs, how):
    splits = json.loads(mfs(f"cvsplit data -1 --out a -seed 5 --json {how}"))["splits"]
    assert "Seed: 5" in mfs(f"cvsplit - 2 --out b --seed=5 {how}", Path("data").read_text())
    rows = Counter(Path("data").read_text().splitlines())
    for number in range(splits):
        training, test = (Path(f"a/{side}.{number}").read_text() for side in ("train", "test"))
        assert Counter((training + test).splitlines()) == rows
        assert test == Path(f"b/test.{number}").read_text()
        assert list(read_table(f"a/train.{number}", 2).X) == ["1"]


def test_cvsplit_keeps_what_arff_declares(mfs):
    text = "@relation r\n@attribute x {1,2}\n@attribute k {'a b',c}\n@data\n" + "1,'a b'\n2,c\n?,c\n1,?\n" * 2
    mfs("cvsplit - k --out a --folds 2", text)
    table = read_table("a/train.0", "k")
    assert (table.categorical, sorted(table.y)) == (["x"], ["a b", "c", "c"])


def test_cvsplit_loses_no_file(mfs):
    mfs("cvsplit data 2 --out a --folds 3")
    before = Path("a/train.0").read_text()
    assert "input file" in mfs("cvsplit a/train.0 2 --out a --folds 3", status=1)
    assert "test.2" in mfs("cvsplit data 2 --out a --folds 2", status=1)
    assert Path("a/train.0").read_text() == before


def test_errors(mfs):
    Path("mfs.out").write_text("1\n1\n2\n2\n1\n")
    test = "5,1.0\n5,2.\n5,2\n5,?\n5,3\n"
    result = json.loads(mfs("errors - 1 --json", test))
    assert result["confusion"] == {"1": {"1": 1}, "2": {"1": 1, "2": 1}, "3": {"1": 1}}
    assert (result["error_rate"], result["unlabelled"], result["recall"]) == (0.5, 1, {"1": 1, "2": 0.5, "3": 0})
    assert "Error rate: 50.00% (2 of 4 rows)\nMajority-class error: 50.00%" in mfs("errors - 1", test)
    assert "5 predictions but" in mfs("errors data 2", status=1)
    assert "no labels" in mfs("errors - 1", "5,?\n" * 5, status=1)


@pytest.mark.parametrize("form", ["", "--json"])
def test_errorstat_has_the_exact_mean(mfs, form):
    counts = [(1, 3), (2, 7), (1001, 1203)]
    for number, (wrong, rows) in enumerate(counts):
        Path("mfs.out").write_text("b\n" * wrong + "a\n" * (rows - wrong))
        Path(f"e{number}").write_text(mfs(f"errors - 1 {form}", "0,a\n" * rows))
    result = json.loads(mfs("errorstat e0 e1 e2 --json"))
    rates = [wrong / rows for wrong, rows in counts]
    assert (result["error_rate"], result["spread"]) == (statistics.fmean(rates), pytest.approx(np.std(rates, ddof=1)))
    joined = "".join(Path(f"e{number}").read_text() for number in range(3))
    assert json.loads(mfs("errorstat - --json", joined)) == result
    assert mfs("errorstat e0").startswith("Mean error rate: 33.33% over 1 fold\n")
    assert "not an output" in mfs("errorstat e0 data", status=1)


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("cex absent 0", 1, "absent: No such file"),
        ("cex . 0", 1, "directory"),
        ("cex data 9", 1, "no column 9"),
        ("cex data 0 -o data", 1, "input file"),
        ("cex data", 2, "COL"),
        ("cex data 0 --head", 2, "did you mean --header"),
        ("cvsplit data 2 --out a -se 1", 2, "no flag -se"),
        ("cvsplit data 2 --out a -seed 4294967296", 2, "0 to 4294967295"),
        ("cvsplit data 2 --out a --folds 200", 1, "121 rows"),
        ("cvsplit data 2 --out a --folds 2 --test 0.5", 2, "not both"),
    ],
)
def test_faults_take_one_line(mfs, command, status, words):
    assert words in mfs(command, status=status)

import os
import subprocess
import sys

import pytest

from mfsknn.cli import cex, main
from mfsknn.cli.arguments import Parser, UsageError, columns
from mfsknn.cli.commands import COMMANDS
from mfsknn.cli.text import spreadsheet_safe
from mfsknn.words import printable

PROGRAM = [sys.executable, "-m", "mfsknn"]


def test_help_imports_nothing_heavy():
    script = f"""
import sys
from mfsknn.cli import main
assert not any(main([name, "-h"] if name else ["-h"]) for name in {["", *COMMANDS]})
sys.exit(", ".join({{"numpy", "pandas", "sklearn", "scipy", "numba", "rich"}} & set(sys.modules)) or None)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "errorstat" in done.stdout


def test_flags_are_exact():
    parser = Parser("mfs")
    parser.add_argument("columns", type=columns)
    parser.add_original("-swor", action="store_true")
    parser.add_original("-k", type=int)
    assert vars(parser.parse(["--swor", "-1,2-4,a-b", "--k=3"])) == {
        "columns": [-1, 2, 3, 4, "a-b"],
        "swor": True,
        "k": 3,
    }
    assert parser.parse(["-k", "2", "--", "-sw"]).columns == ["-sw"]
    for flag in ("-sw", "--swo", "-k3", "---swor"):
        with pytest.raises(UsageError, match="no flag"):
            parser.parse(["1", flag])


@pytest.mark.parametrize(
    ("fault", "status"), [(KeyboardInterrupt, 130), (MemoryError, 1), (ValueError("a\n\x1b[0m"), 1)]
)
def test_the_error_boundary(monkeypatch, capsys, fault, status):
    def run(arguments):
        raise fault

    monkeypatch.setattr(cex, "run", run)
    assert main(["cex", "data", "0"]) == status
    assert capsys.readouterr().err.removesuffix("\n").isprintable()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_closed_pipe_and_full_disk():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as closed, open("/dev/full", "w") as full:
        for output, expected in ((closed, (141, "")), (full, (1, "mfs cex: No space left on device\n"))):
            done = subprocess.run(
                [*PROGRAM, "cex", "-", "0"], input="1,a\n", stdout=output, stderr=subprocess.PIPE, text=True
            )
            assert (done.returncode, done.stderr) == expected


def test_text_stays_text():
    assert printable("é\x1b[31m\x9b\u202e") == "é\\x1b[31m\\x9b\\u202e"
    cells = ["=1+1", " @x", "-1.5", "+", "a=b"]
    assert [spreadsheet_safe(cell) for cell in cells] == ["'=1+1", "' @x", "-1.5", "'+", "a=b"]


def test_closed_standard_streams_count_as_empty(run, monkeypatch, capsys):
    for stream in ("stdin", "stdout"):
        monkeypatch.setattr(sys, stream, None)
    assert (main(["max", "test"]), main(["max", "-"])) == (0, 1)
    assert capsys.readouterr().err == "mfs max: standard input is empty\n"
    sys.stdin.close()
    sys.stdout.close()

import io
import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from mfsknn.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


class Program:
    """Runs `mfs` in this process. `err` holds the last command's standard error."""

    def __init__(self, monkeypatch, capsys):
        self.monkeypatch, self.capsys = monkeypatch, capsys

    def __call__(self, command, given="", status=0):
        self.monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given.encode())))
        found = main(shlex.split(command))
        output, message = self.capsys.readouterr()
        self.err = "".join(line for line in message.splitlines(True) if not line.startswith("Compiling"))
        assert found == status, message
        return output

    def json(self, command, given=""):
        return json.loads(self(f"{command} --json", given))

    def refusal(self, command, status=1):
        """The one line that says why."""
        assert self(command, status=status) == ""
        (line,) = self.err.splitlines()
        return line


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The program, in a folder of its own that holds the penguins as `all`, `train` and `test`."""
    monkeypatch.chdir(tmp_path)
    for name, source in (("all", "penguins.csv"), ("train", "penguins-train.csv"), ("test", "penguins-test.csv")):
        shutil.copy(EXAMPLES / source, name)
    return Program(monkeypatch, capsys)


@pytest.fixture
def public(run, data_folder):
    """Makes the public data sets available as data/NAME."""
    Path("data").symlink_to(data_folder.resolve())

"""The ```sh and ```python blocks of these pages run in order, in a folder that holds only examples/.

A page's Python blocks share their names. A block that can't run here, such as an installation, gets another tag.
"""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from matplotlib import pyplot

MANUAL = ["tutorial", "explaining", "command-line", "python", "saved-models", "files", "auto"]
PAGES = ["README.md", *(f"docs/{name}.md" for name in MANUAL), "examples/README.md"]
ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("page", PAGES)
def test_the_code_on_the_page_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    pyplot.switch_backend("agg")
    text, names = (ROOT / page).read_text("utf-8"), {}
    blocks = list(BLOCK.finditer(text))
    assert blocks
    for block in blocks:
        language, code = block.groups()
        if language == "python":
            lines_above = text.count("\n", 0, block.start(2))  # so that a traceback points into the page
            exec(compile("\n" * lines_above + code, ROOT / page, "exec"), names)
        else:
            subprocess.run(["sh", "-ec", code], check=True, stdin=subprocess.DEVNULL)
    pyplot.close("all")

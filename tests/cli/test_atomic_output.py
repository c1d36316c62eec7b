import os
import subprocess
import sys

import pytest

from mfsknn.atomic import atomic_write, check_outputs

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses links, modes and devices")


def test_a_failure_leaves_the_old_file(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")

    def interrupted():
        with atomic_write(path) as file:
            file.write("new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_links_and_permissions(tmp_path):
    target, link, plain = tmp_path / "target", tmp_path / "link", tmp_path / "plain"
    link.symlink_to(target)
    plain.touch()
    for mode in (plain.stat().st_mode, 0o100600, 0o100666):
        if target.exists():
            target.chmod(mode)
        with atomic_write(link, "wb") as file:
            file.write(b"%d" % mode)
        assert (link.is_symlink(), target.read_text(), target.stat().st_mode) == (True, str(mode), mode)


def test_a_pipe_is_written_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reading = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with atomic_write(pipe) as file:
        file.write("text")
    assert (os.read(reading, 9), pipe.is_fifo()) == (b"text", True)
    os.close(reading)


def test_standard_output_that_appends_to_a_file(tmp_path):
    (log := tmp_path / "log").write_text("1")
    script = "from mfsknn.atomic import *\nwith atomic_write('/dev/stdout') as file: file.write('2')\nprint(3)"
    with log.open("a") as output:
        subprocess.run([sys.executable, "-c", script], stdout=output, check=True)
    assert log.read_text() == "123\n"


def test_outputs_are_checked(tmp_path):
    (data := tmp_path / "data").touch()
    (tmp_path / "link").symlink_to(data)
    check_outputs([tmp_path / "new", None, "-", os.devnull, os.devnull], [data, os.devnull])
    for names, words in ((["link"], "input"), (["a", "./a"], "two outputs"), (["no/a"], "folder"), (["."], "folder")):
        with pytest.raises(ValueError, match=words):
            check_outputs([f"{tmp_path}/{name}" for name in names], [data])

import io
import sys
import threading

import pytest
from rich.progress import Progress

from mfsknn import progress

HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_an_interrupt_while_a_bar_appears_leaves_the_terminal_as_it_was(monkeypatch):
    terminal, appearing, add_task = Terminal(), threading.Event(), Progress.add_task

    def announced(*arguments, **keywords):
        assert threading.current_thread() is not threading.main_thread()  # where Ctrl-C would land
        appearing.set()
        return add_task(*arguments, **keywords)

    def interrupted_work():
        with progress.progress_bar("Folds", 10, True) as advance:
            advance(1)
            assert appearing.wait(30)
            raise KeyboardInterrupt

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(progress, "_DELAY", 0)
    monkeypatch.setattr(Progress, "add_task", announced)
    with pytest.raises(KeyboardInterrupt):
        interrupted_work()
    shown = terminal.getvalue()
    assert shown.rindex(SHOW_CURSOR) > shown.rindex("Folds") > shown.rindex(HIDE_CURSOR)
    assert sys.stderr is terminal

"""Progress bars on standard error, for work that lasts."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_DELAY = 0.7  # seconds before a bar appears; quicker work never imports rich

_lock = threading.Lock()
_display: Any = None  # shared, since bars nest and a terminal has room for one live display


def ignore_progress(amount: float) -> None:
    pass


@contextmanager
def progress_bar(label: str, total: float, wanted: bool) -> Iterator[Callable[[float], None]]:
    """Yields a function that any thread may call with the amount just done. Draws on a terminal only."""
    global _display
    if not (wanted and sys.stderr and sys.stderr.isatty()):
        yield ignore_progress
        return
    done, task, is_open = 0.0, None, True

    def show() -> None:
        nonlocal task
        with _lock:
            if is_open:
                task = _started_display().add_task(label, total=total, completed=done)

    def advance(amount: float) -> None:
        nonlocal done
        with _lock:
            done += amount
            if is_open and task is not None:
                _display.update(task, completed=done)

    # Ctrl-C lands in the main thread only, so in a timer's it can't leave a bar half set up and never cleared.
    timer = threading.Timer(_DELAY, show)
    timer.daemon = True
    try:
        timer.start()
        yield advance
    finally:
        timer.cancel()
        with _lock:
            is_open = False
            if task is not None:
                _display.remove_task(task)
                if not _display.tasks:
                    _display.stop()
                    _display = None


def _started_display() -> Any:
    global _display
    if _display is None:
        from rich.console import Console
        from rich.progress import Progress

        _display = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        _display.start()
    return _display

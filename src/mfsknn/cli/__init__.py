"""The programs `mfs` and `cveval`. Nothing heavy is imported until a command has its arguments."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module

from mfsknn import __version__
from mfsknn.cli.arguments import Parser, UsageError
from mfsknn.cli.commands import COMMANDS, DEFAULT, overview
from mfsknn.cli.modes import as_flag
from mfsknn.options import options_spelled
from mfsknn.words import printable

BAD_INPUT, BAD_USAGE, INTERRUPTED, CLOSED_PIPE = 1, 2, 130, 141

# Collecting the objects of pandas and Numba, on import and on the way out, would be a quarter of a small job.
gc.set_threshold(100_000)
atexit.register(gc.freeze)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    name = words.pop(0) if words and words[0] and words[0] in COMMANDS else DEFAULT
    return _guarded(f"mfs {name}".strip(), name, words)


def cveval_main(argv: Sequence[str] | None = None) -> int:
    return _guarded("cveval", "cveval", list(sys.argv[1:] if argv is None else argv))


def _run(program: str, name: str, words: list[str]) -> None:
    command = COMMANDS[name]
    parser = Parser(program, command.summary, overview() if name == DEFAULT else None)
    parser.add_original("-h", "-help", action="help", help="show this text")
    parser.add_argument("--version", action="version", version=f"mfsknn {__version__}", help="show the version")
    module = import_module(f"mfsknn.cli.{command.module}")
    module.add_arguments(parser)
    arguments = parser.parse(words)
    arguments.command, arguments.program, arguments.words = name, program, words
    with options_spelled(as_flag):
        module.run(arguments)


def _guarded(program: str, name: str, words: list[str]) -> int:
    """Run a command. What a user can cause ends in a message and an exit status, never in a traceback."""
    for stream, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, stream) is None:  # The program was started with it closed.
            setattr(sys, stream, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        # What is piped or saved must read back, whatever the locale; a terminal gets what it can show.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        try:
            _run(program, name, words)
        except SystemExit as stop:  # After the help or the version.
            if stop.code:
                raise
        sys.stdout.flush()
        return 0
    except UsageError as error:
        status, message = BAD_USAGE, f"{error} (see {program} -h)"
    except (ValueError, TypeError) as error:
        status, message = BAD_INPUT, str(error)
    except BrokenPipeError:
        status, message = CLOSED_PIPE, ""
    except OSError as error:
        status, message = BAD_INPUT, f"{error.filename}: " * bool(error.filename) + (error.strerror or str(error))
        if name == DEFAULT and isinstance(error, FileNotFoundError) and words[:1] == [error.filename]:
            message += "".join(f"; did you mean mfs {near}?" for near in get_close_matches(words[0], COMMANDS, 1, 0.75))
    except MemoryError:
        status, message = BAD_INPUT, "out of memory; use fewer rows or columns, or a machine with more"
    except KeyboardInterrupt:
        status, message = INTERRUPTED, "interrupted"
    _settle_output()
    if message:
        print(f"{program}: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
    return status


def _settle_output() -> None:
    """Drop what can't be written, or the interpreter would complain of it on leaving."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

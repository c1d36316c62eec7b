"""The argument parser, and the kinds of value that commands share."""

import argparse
import re
from collections.abc import Callable
from typing import Any, NoReturn

from mfsknn.options import SEEDS, fresh_seed

_NEGATIVE = re.compile(r"-\.?\d")


class UsageError(ValueError):
    """The words of the command are wrong, rather than a file."""


class Parser(argparse.ArgumentParser):
    """Matches flags exactly, lets them stand anywhere, and reports a fault in one line."""

    def __init__(self, program: str, description: str | None = None, epilog: str | None = None) -> None:
        super().__init__(
            program,
            description=description,
            epilog=epilog,
            add_help=False,
            allow_abbrev=False,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        self._second_spellings: dict[str, str] = {}
        # argparse knows -1 for a value, but not the list -1,-2.
        self._negative_number_matcher = _NEGATIVE

    @property
    def flags(self) -> set[str]:
        return {*self._option_string_actions, *self._second_spellings}

    def add_original(self, *flags: str, group: Any = None, **options: Any) -> None:
        """Add flags of MFS 1.0, given with one dash, to the parser or one of its groups. They also work with two."""
        (group or self).add_argument(*flags, **options)
        self._second_spellings |= {f"-{flag}": flag for flag in flags}

    def parse(self, words: list[str]) -> argparse.Namespace:
        # Even with allow_abbrev=False, argparse takes -sw for -swor and -k3 for -k 3.
        end = words.index("--") if "--" in words else len(words)
        exact = []
        for word in words[:end]:
            flag, equals, value = word.partition("=")
            if word.startswith("-") and word != "-" and not _NEGATIVE.match(word):
                if flag not in self.flags:
                    self._refuse(flag)
                word = self._second_spellings.get(flag, flag) + equals + value
            exact.append(word)
        return self.parse_args(exact + words[end:]) if end < len(words) else self.parse_intermixed_args(exact)

    def _refuse(self, flag: str) -> NoReturn:
        from difflib import get_close_matches

        close = get_close_matches(flag, sorted(self._option_string_actions), n=1, cutoff=0.7)
        self.error(f"there is no flag {flag}" + (f"; did you mean {close[0]}?" if close else ""))

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def column(word: str) -> int | str:
    """A column's number, or else its name."""
    return int(word) if re.fullmatch(r"-?[0-9]{1,18}", word.strip()) else word.strip()


def columns(word: str) -> list[int | str]:
    """Columns divided by commas, where 3-5 stands for 3,4,5."""
    found: list[int | str] = []
    for part in filter(None, word.split(",")):
        span = re.fullmatch(r"([0-9]{1,6})-([0-9]{1,6})", part)
        found += range(int(span[1]), int(span[2]) + 1) if span and int(span[1]) <= int(span[2]) else [column(part)]
    return found


def whole_number(least: int, most: int | None = None) -> Callable[[str], int]:
    def convert(word: str) -> int:
        if re.fullmatch(r"-?[0-9]{1,18}", word) and least <= int(word) and (most is None or int(word) <= most):
            return int(word)
        limits = f"of at least {least}" if most is None else f"from {least} to {most}"
        if most is None and word.isdecimal() and len(word) > 18:
            limits = "of at most 18 digits"
        raise argparse.ArgumentTypeError(f"needs a whole number {limits}, not {word!r}")

    return convert


def fraction(word: str) -> float:
    if re.fullmatch(r"0?\.[0-9]+", word) and 0 < float(word) < 1:
        return float(word)
    raise argparse.ArgumentTypeError(f"needs a fraction between 0 and 1, such as 0.3, not {word!r}")


def add_seed(parser: Parser) -> None:
    parser.add_original(
        "-seed",
        type=whole_number(0, SEEDS - 1),
        default=fresh_seed(),
        metavar="N",
        help="repeat an earlier run (default: a fresh seed, which is printed)",
    )


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_output(parser: Parser, default: str = "-") -> None:
    where = "standard output" if default == "-" else f"{default}; - is standard output"
    parser.add_argument("-o", "--output", default=default, metavar="FILE", help=f"where to write (default: {where})")

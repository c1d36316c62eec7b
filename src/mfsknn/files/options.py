"""What the user may say about how a file is written, and what is learned about it while reading."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from mfsknn.options import option
from mfsknn.table.spelling import MISSING

DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = (".", ",")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def column_key(name: str) -> str:
    """What two spellings of one column name have in common. `numpy.savetxt` starts a header with "# "."""
    return re.sub(r"^# |[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass
class Options:
    """None means: find out from the file."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | int | None = None
    skip_rows: int | None = None
    missing: Iterable[str] = ()

    def __post_init__(self) -> None:
        self.missing = (self.missing,) if isinstance(self.missing, str) else tuple(map(str, self.missing))
        if self.header is not None and not isinstance(self.header, bool):
            raise TypeError(f"header must be True, False or None, not {self.header!r}")
        if self.separator is not None:
            self.separator = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if not re.fullmatch(r"[\t !#-~]", self.separator):
                raise ValueError(f"the separator must be one ASCII character, 'tab' or 'space', not {self.separator!r}")
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise ValueError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        if self.date_order not in (None, *DATE_ORDERS):
            raise ValueError(f"the date order must be one of {', '.join(DATE_ORDERS)}, not {self.date_order!r}")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise ValueError(f"the number of rows to skip can't be {self.skip_rows}")


class Conventions:
    """One file's decimal mark and date order. Once known they hold for all its columns and chunks."""

    def __init__(self, decimal: str | None, date_order: str | None, missing: Iterable[str]) -> None:
        self.decimal = decimal
        self.date_order = date_order
        self.missing = MISSING.union(missing)
        # What holds if the file itself gives no evidence, such as the training file's conventions.
        self.usual_decimal: str | None = None
        self.usual_date_order: str | None = None

    def settle_date_order(self, pairs: dict[str, tuple[int, int]]) -> str | None:
        """From the first two numbers of dates such as 1/2/03. None while it makes no difference."""
        day_first = sum(first > 12 >= middle for first, middle in pairs.values())
        month_first = sum(middle > 12 >= first for first, middle in pairs.values())
        doubtful = next((text for text, (first, middle) in pairs.items() if first != middle), None)
        if self.date_order is None and (day_first or month_first):
            self.date_order = "dmy" if day_first >= month_first else "mdy"
        elif self.date_order is None and doubtful:
            if self.usual_date_order is None:
                cure = f"say which with {option('date_order', 'dmy')} or {option('date_order', 'mdy')}"
                raise AmbiguousValue(doubtful, f"could have the day or the month first; {cure}")
            self.date_order = self.usual_date_order
        return self.date_order


class AmbiguousValue(ValueError):
    """A value has two readings, and nothing read so far says which is meant."""

    def __init__(self, value: str, problem: str) -> None:
        super().__init__(problem)
        self.value = value

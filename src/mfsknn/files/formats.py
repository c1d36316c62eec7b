"""Opening a file by what it holds, whatever its name."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

from mfsknn.files.delimited import DelimitedGrid
from mfsknn.files.grid import Grid
from mfsknn.files.heading import Expected
from mfsknn.files.options import Options
from mfsknn.files.parquet import ParquetGrid
from mfsknn.files.source import Source, encoding_of, open_bytes, read_start, read_whole, source_name
from mfsknn.files.weka import ARFF_START, ArffGrid
from mfsknn.files.workbook import sheet_as_text

_JSON_START = re.compile(r'\ufeff?[\s\[]*+\{\s*+"[^"]*+"\s*+:')
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def open_grid(source: Source, options: Options, expected: Expected) -> Iterator[Grid]:
    name = source_name(source)
    with open_bytes(source) as stream:
        try:
            yield _grid(name, stream, options, expected)
        except csv.Error as error:
            raise ValueError(f"{name} can't be divided into cells ({error}); a quote may not be closed") from None


def _grid(name: str, stream: IO[bytes], options: Options, expected: Expected) -> Grid:
    start = read_start(stream, 5)
    if start == b"PAR1\x15":
        return ParquetGrid(name, stream, options)
    if start.startswith(_WORKBOOKS):
        text, decimal = sheet_as_text(name, bytes(read_whole(stream, name)), options)
        options = replace(options, separator="\t", decimal=decimal)
        return DelimitedGrid(name, io.BytesIO(text), "utf_8", options, replace(expected, is_workbook=True))
    encoding = encoding_of(stream, name)
    opening = read_start(stream, 1 << 20).decode(encoding, errors="ignore")
    if _JSON_START.match(opening):
        raise ValueError(f"{name} is JSON, which is not read; save the table as CSV")
    if ARFF_START.match(opening):
        return ArffGrid(name, str(read_whole(stream, name), encoding), options)
    return DelimitedGrid(name, stream, encoding, options, expected)

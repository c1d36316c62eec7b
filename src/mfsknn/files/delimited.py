"""Delimited text. pandas' C parser converts the rows; the csv module finds the table and explains faults."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import IO

import numpy as np

from mfsknn.files.grid import Block, Grid, Texts
from mfsknn.files.heading import Expected, Heading, filled_width
from mfsknn.files.numbers import is_number
from mfsknn.files.options import Options
from mfsknn.files.parser import Parser
from mfsknn.files.records import Record, choose_separator, lines_of, records, split, usual_width
from mfsknn.files.source import MAX_LINE, long_line, read_whole
from mfsknn.options import option
from mfsknn.table.spelling import strip
from mfsknn.words import counted, plural, quote

MAX_COLUMNS = 250_000
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _FEWEST_LINES = 1000, 400_000, 25
_CHUNK_CHARACTERS = 32 << 20
_ROW_NAMES = "row.names"
_HOLLOW = "left out: rows whose cells are all empty"
_ROW_COUNT = re.compile(r"\(\d+ rows?( affected)?\)")  # As SQL clients end their output.
_TOTAL = re.compile(r"(grand )?(totals?|sum)( ?:)?", re.IGNORECASE)


class DelimitedGrid(Grid):
    def __init__(self, name: str, stream: IO[bytes], encoding: str, options: Options, expected: Expected) -> None:
        super().__init__(name, options)
        self._stream, self._encoding, self._follows = stream, encoding, expected.trained
        skipped = options.skip_rows or 0
        lines = _take(islice(self._lines(), skipped, None), _SAMPLE_LINES, _SAMPLE_CHARACTERS, _FEWEST_LINES)
        announced = re.fullmatch(r'"?sep=([\t !#-~])"?\s*', lines[0]) if lines else None
        if announced:
            lines[0] = "\n"
        self.separator = (
            options.separator
            or (announced[1] if announced else None)
            or choose_separator(_take(iter(lines), 200, 50_000, 5))
        )
        hollow: list[int] = []
        sample = list(records(lines, self.separator, skipped + 1, hollow))
        if not sample:
            raise ValueError(f"{name} is empty" + (f" after line {skipped}" if skipped else ""))
        self._find_table(sample, options, expected)
        above = max((record.line for record in sample if record.line < self._first_line), default=0)
        self._note_hollow([line for line in hollow if above < line < self._first_line])

    def _lines(self) -> Iterator[str]:
        self._stream.seek(0)
        encoding = "utf_8_sig" if self._encoding == "utf_8" else self._encoding
        text = io.TextIOWrapper(self._stream, encoding, newline="")
        try:
            while line := text.readline(MAX_LINE + 1):
                if len(line) > MAX_LINE:
                    raise long_line(self.name)
                yield line
        finally:
            if not self._stream.closed:
                text.detach()

    def _find_table(self, sample: list[Record], options: Options, expected: Expected) -> None:
        rows = [record.cells for record in sample]
        self.width = usual_width([row for row in rows if len(row) > 1 or len(rows[-1]) == 1])
        if self.width > MAX_COLUMNS:
            raise ValueError(f"{self.name} has {self.width:,} columns; the limit is {MAX_COLUMNS:,}")
        known = {*expected.given_names, *expected.trained_names}
        if rows[0][0] == "#" and len(rows[0]) == self.width + 1 and known & {*rows[0]}:
            del rows[0][0]  # As numpy.savetxt writes a header, with spaces between cells.
        heading = Heading(rows, self.width, expected, self.conventions.missing)
        after_blank = [at for at in range(1, len(sample)) if sample[at].line > sample[at - 1].line + 1]
        header, start = heading.find(options.header, options.skip_rows is None, after_blank)
        body = [row for row in rows[start:] if len(row) == self.width]
        used = max(map(filled_width, body), default=self.width)
        above = 0 if header is None and start == 0 and options.header is None else header
        if above is not None and used == self.width and _lacks_row_names(rows[above], body, expected):
            header, start = above, start or 1
            rows[above].insert(0, _ROW_NAMES)
        if header is not None:
            if len(rows[header]) < used or filled_width(rows[header]) > self.width:
                raise self._ragged(sample[header])
            self.header = (rows[header] + [""] * self.width)[: self.width]
            used = max(used, filled_width(self.header))
        self.spare = self.width - used
        if start == len(sample):
            raise self.no_rows()
        self._first_line = sample[start].line
        if left := [str(record.line) for place, record in enumerate(sample[:start]) if place != header]:
            self.notes.append(f"left out above the data: {plural(len(left), 'line')} {', '.join(left)}")
        self._parser = Parser(body, self.width, self.separator, self.conventions, expected)

    def blocks(self, as_text: Collection[int], rows: int | None) -> Iterator[Block]:
        line = self._first_line
        parts = self._parts(line, rows) if rows else iter([(self._rest(line), 0)])
        part = next(parts, None)
        while part:
            (content, size), part = part, next(parts, None)
            block = self._block(content if part else self._without_total(content), line, as_text)
            block = self._without_headers(block) if self.header and self.width > 1 else block
            if block.rows:
                yield block
            line += size

    def _rest(self, first_line: int) -> memoryview:
        content = read_whole(self._stream, self.name)
        if self._encoding != "utf_8":
            content = memoryview(str(content, self._encoding).encode())
        for start in range(0, len(content) - MAX_LINE, MAX_LINE // 2):
            if not re.search(rb"[\r\n]", content[start : start + MAX_LINE]):
                raise long_line(self.name)
        above = re.match(rb"(?:\xef\xbb\xbf)?(?:[^\r\n]*(?:\r\n|\r|\n)){%d}" % (first_line - 1), content)
        return content[above.end() if above else len(content) :]

    def _parts(self, first_line: int, rows: int) -> Iterator[tuple[memoryview, int]]:
        """Runs of whole records, each with its number of lines. Blank lines at the end join the last run."""
        source = islice(self._lines(), first_line - 1, None)
        held: list[str] = []
        while lines := _take(source, rows, _CHUNK_CHARACTERS):
            if any('"' in line for line in lines):
                self._finish_record(lines, source)
            if held and any(line.strip(f" \t\r\n{self.separator}") for line in lines):
                yield memoryview("".join(held).encode()), len(held)
                held = lines
            else:
                held += ["\n"] * len(lines) if held else lines
        yield memoryview("".join(held).encode()), len(held)

    def _finish_record(self, lines: list[str], source: Iterator[str]) -> None:
        """Add lines until no quoted cell is left open."""
        count = len(lines)

        def more() -> Iterator[str]:
            for line in source:
                lines.append(line)
                yield line

        reader = split(chain(lines[:count], more()), self.separator)
        for _ in reader:
            if reader.line_num >= count:  # type: ignore[attr-defined]
                return

    def _without_total(self, content: memoryview) -> memoryview:
        tail = bytes(content[-(1 << 20) :])
        filled = tail.rstrip(b" \t\r\n" + self.separator.encode())
        start = max(filled.rfind(b"\n"), filled.rfind(b"\r")) + 1
        last = next(records([filled[start:].decode(errors="replace")], self.separator), None)
        word, *others = [cell for cell in last.cells if cell] if last else [""]
        is_total = _TOTAL.fullmatch(word) and others and all(map(is_number, others))
        if not (is_total or (_ROW_COUNT.fullmatch(word) and not others)):
            return content
        # A category of that name would have been met before.
        first_lines = _take(islice(self._lines(), self._first_line - 1, None), _SAMPLE_LINES, _SAMPLE_CHARACTERS)
        above = [record.cells for record in records(first_lines, self.separator)]
        if len(above) < 3 or sum(word in row for row in above) > 1:
            return content
        self._note(f"left out below the data: the row {quote(word)}")
        return content[: len(content) - len(tail) + start]

    def _without_headers(self, block: Block) -> Block:
        """As where files were joined end to end."""
        named = [(name, cells) for name, cells in zip(self.header or [], block.columns, strict=False) if name]
        texts = [(name, cells) for name, cells in named if isinstance(cells, Texts)]
        if not texts or len(texts) < len(named) or not all(name in cells.values for name, cells in texts):
            return block
        repeats = np.logical_and.reduce([cells.among({name})[cells.codes] for name, cells in texts])
        if not repeats.any():
            return block
        self._note("left out: repeats of the header")
        return block.only(~repeats)

    def _note_hollow(self, lines: list[int]) -> None:
        """A spreadsheet's blank row is also pandas' row of missing values, so predictions may not line up."""
        if lines and self._follows and not any(note.startswith(_HOLLOW) for note in self.notes):
            self._note(f"{_HOLLOW}, first at line {lines[0]}; write ? in a cell to keep such a row")

    def _note(self, note: str) -> None:
        """The rows may be read more than once."""
        self.notes += [note] * (note not in self.notes)

    def _block(self, content: memoryview, first_line: int, as_text: Collection[int]) -> Block:
        def numbered(hollow: list[int] | None = None) -> Iterator[Record]:
            return records(lines_of(str(content, "utf_8")), self.separator, first_line, hollow)

        def locate(row: int) -> str:
            return f"line {next(islice(numbered(), row, None)).line}"

        columns = self._parser.parse(content, self.separator, as_text, check=True)
        if columns is None:
            hollow: list[int] = []
            tidy = self._tidy(numbered(hollow))
            self._note_hollow(hollow)
            if not tidy:
                return Block([], 0, locate)
            columns = self._parser.parse(memoryview(tidy), "\t", as_text, check=False)
            if columns is None:
                raise ValueError(f"{self.name} can't be divided into cells from line {first_line} on")
        block = Block(columns, len(columns[0].codes if isinstance(columns[0], Texts) else columns[0]), locate)
        self._check_quotes(block)
        return block

    def _tidy(self, rows: Iterator[Record]) -> bytes:
        """The same records, all of one width and fully quoted; a ragged one is refused."""
        tidy = io.StringIO()
        writer = csv.writer(tidy, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_ALL)
        for record in rows:
            cells = record.cells
            if len(cells) != self.width:
                if len(cells) < self.width - self.spare or filled_width(cells) > self.width:
                    raise self._ragged(record)
                cells = (cells + [""] * self.spare)[: self.width]
            if "\0" in "".join(cells):
                raise ValueError(
                    f"{self.name}, line {record.line}: a cell holds a NUL byte; save the file as UTF-8 text"
                )
            writer.writerow(cells)
        return tidy.getvalue().encode()

    def _check_quotes(self, block: Block) -> None:
        """Two stray quotes in one column join the rows between them into one, which has the right width."""
        for column, cells in enumerate(block.columns):
            if isinstance(cells, Texts) and "\n" in "".join(cells.values):
                joined = np.array(["\n" in value and self._holds_rows(block, column, value) for value in cells.values])
                if joined.any():
                    row, _ = cells.first(joined)
                    raise self.fault(block, row, column, "a quote opens here and takes in the next row; close it")

    def _holds_rows(self, block: Block, column: int, value: str) -> bool:
        first, *_, last = (line.split(self.separator) for line in value.split("\n"))
        if (len(first), len(last)) != (self.width - column, column + 1):
            return False
        others = [*enumerate(last[:-1]), *enumerate(first[1:], column + 1)]
        fitting = (
            strip(cell) in cells.values if isinstance(cells := block.columns[at], Texts) else is_number(strip(cell))
            for at, cell in others
        )
        return 2 * sum(fitting) > len(others)

    def _ragged(self, record: Record) -> ValueError:
        if any("\n" in cell or "\r" in cell for cell in record.cells):
            cure = "a quote on this line may not be closed"
        elif len(record.cells) > self.width:
            cure = f"put quotes around a value that holds {self.separator!r}, or give another {option('separator')}"
        else:
            cure = f"write ? for a missing value, or remove the line ({option('skip_rows')}, if it is above the table)"
        found = f"{counted(len(record.cells), 'cell')} ({quote(self.separator.join(record.cells))})"
        return ValueError(f"{self.name}, line {record.line}: {found} where other rows have {self.width}; {cure}")


def _lacks_row_names(header: list[str], body: list[list[str]], expected: Expected) -> bool:
    """R's write.table starts each row with a name or number of its own, and the header with no cell for them."""
    if not body or len(header) != len(body[0]) - 1 or any(is_number(cell) or cell in body[0] for cell in header):
        return False
    names = [row[0] for row in body]
    are_names = len(set(names)) == len(names) > 1 and all(name.isdecimal() or not is_number(name) for name in names)
    return are_names or _ROW_NAMES in expected.trained_names


def _take(lines: Iterator[str], most: int, characters: int, fewest: int = 1) -> list[str]:
    """Up to `most` lines that hold anything, or fewer if they are long."""
    taken = []
    filled = 0
    for line in lines:
        taken.append(line)
        characters -= len(line)
        filled += not line.isspace()
        if filled >= most or (characters < 0 and (filled >= fewest or characters < -4 * MAX_LINE)):
            break
    return taken

"""ARFF, whose header declares the kinds of column."""

import re
from collections.abc import Collection, Iterator

import arff
import numpy as np

from mfsknn.files.grid import Block, Grid, Texts
from mfsknn.files.options import Options
from mfsknn.table.spelling import strip

MAX_CELLS = 200_000_000  # Sparse rows are filled out, so a small file can ask for any amount of memory.
ARFF_START = re.compile(r"\ufeff?(?:\s*+%[^\r\n]*+)*+\s*+@relation\b", re.IGNORECASE)
_SIMPLE_TYPE = re.compile(
    r"""(\s*@attribute\s+(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{]+)\s+)(numeric|real|integer|date)\b.*""",
    re.IGNORECASE,
)


class ArffGrid(Grid):
    def __init__(self, name: str, text: str, options: Options) -> None:
        super().__init__(name, options)
        self.conventions.decimal = "."
        lines = [line.strip() for line in re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))]
        data = next((at + 1 for at, line in enumerate(lines) if line.lower().startswith("@data")), len(lines))
        self._declarations = [line for line in lines[:data] if line.startswith("@")]
        self._lines = [at for at, line in enumerate(lines[data:], data + 1) if line and not line.startswith("%")]
        attributes = [at for at, line in enumerate(lines[:data]) if line.lower().startswith("@attribute")]
        if len(self._lines) * len(attributes) > MAX_CELLS:
            shape = f"{len(self._lines):,} rows of {len(attributes):,} attributes"
            raise ValueError(f"{name} has {shape}; the limit for ARFF is {MAX_CELLS:,} cells, zeros included")
        for at in range(data):
            lines[at] = lines[at].replace("\t", " ")
        # liac-arff has no dates and cuts the fraction off an "integer", so it is asked for the values as text.
        for column, at in enumerate(attributes):
            if match := _SIMPLE_TYPE.fullmatch(lines[at]):
                lines[at] = match[1] + "string"
                if match[2].lower() != "date":
                    self.declared_numeric.add(column)
        try:
            table = arff.loads("\n".join(lines))
        except arff.ArffException as error:
            # Some of the library's messages fail to format when the line holds a percent sign.
            cause = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
            raise ValueError(f"{name}, line {error.line}: not valid ARFF ({cause}); mend that line") from None
        except (ValueError, IndexError) as error:
            raise ValueError(f"{name} is not valid ARFF ({error})") from None
        self.header = [strip(attribute) for attribute, _ in table["attributes"]]
        self.width = len(self.header)
        self.declared_categorical = {at for at, (_, kind) in enumerate(table["attributes"]) if isinstance(kind, list)}
        self._rows = table["data"]

    def blocks(self, as_text: Collection[int], rows: int | None) -> Iterator[Block]:
        size = rows or max(len(self._rows), 1)
        for start in range(0, len(self._rows), size):
            yield self._block(start, start + size)

    def _block(self, start: int, end: int) -> Block:
        rows = [["?" if cell is None else str(cell) for cell in row] for row in self._rows[start:end]]
        return Block(
            [Texts.of(cells) for cells in zip(*rows, strict=True)],
            len(rows),
            lambda row: f"line {self._lines[start + row]}",
        )

    def lines(self, cells: np.ndarray) -> Iterator[str]:
        yield from (line + "\n" for line in self._declarations)
        yield from (",".join(arff.encode_string(cell or "?") for cell in row) + "\n" for row in cells)

"""Parquet, through the optional pyarrow."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from mfsknn.files.grid import Block, Cells, Grid, Texts
from mfsknn.files.options import Options
from mfsknn.files.source import check_size
from mfsknn.table.spelling import strip


class ParquetGrid(Grid):
    def __init__(self, name: str, stream: IO[bytes], options: Options) -> None:
        super().__init__(name, options)
        try:
            import pyarrow.parquet
        except ImportError:
            raise ValueError(f"{name} is a Parquet file; to read it, pip install 'mfsknn[parquet]'") from None
        self._arrow = pyarrow
        self.conventions.usual_decimal = "."
        with self._explained():
            self._file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            schema = self._file.schema_arrow
        # pandas stores a nameless index, such as the row numbers left after a shuffle, as a column.
        self._columns = [at for at, title in enumerate(schema.names) if not title.startswith("__index_level_")]
        self.header = [strip(schema.names[at]) for at in self._columns]
        self.width = len(self.header)
        types = [schema.types[at] for at in self._columns]
        self.declared_categorical = {at for at, kind in enumerate(types) if pyarrow.types.is_dictionary(kind)}

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (self._arrow.ArrowException, OSError) as error:
            raise ValueError(f"{self.name} is not a readable Parquet table: {error}") from None

    def blocks(self, as_text: Collection[int], rows: int | None) -> Iterator[Block]:
        start = 0
        if not rows:  # A long run of one value takes no room in the file.
            check_size(8 * self._file.metadata.num_rows * self.width, self.name)
        with self._explained():
            for batch in self._file.iter_batches(rows) if rows else [self._file.read()]:
                if batch.num_rows:
                    yield self._block(batch, start, as_text)
                start += batch.num_rows

    def _block(self, batch: Any, start: int, as_text: Collection[int]) -> Block:
        columns = [self._cells(batch.column(at), column in as_text) for column, at in enumerate(self._columns)]
        return Block(columns, batch.num_rows, lambda row: f"row {start + row + 1}")

    def _cells(self, column: Any, as_text: bool) -> Cells:
        types, kind = self._arrow.types, column.type
        if not as_text and (types.is_timestamp(kind) or types.is_date(kind)):
            return column.to_numpy(zero_copy_only=False).astype("datetime64[us]")
        if types.is_duration(kind):
            seconds = column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
            return Texts.of(seconds.astype(str)) if as_text else seconds
        if not as_text and (types.is_integer(kind) or types.is_float64(kind)):
            return column.to_numpy(zero_copy_only=False).astype(np.float64)
        if types.is_nested(kind):
            return Texts.of([None if cell is None else str(cell) for cell in column.to_pylist()])
        text = column.cast("string")
        if not as_text and (types.is_floating(kind) or types.is_decimal(kind)):
            # By way of its digits, so that a float32 0.1 is the 0.1 of a CSV file.
            return text.cast("float64").to_numpy(zero_copy_only=False)
        texts = Texts.of(text.dictionary_encode().to_pandas())
        if types.is_boolean(kind):
            return texts.renamed([value.capitalize() for value in texts.values])
        return (
            texts.renamed(["" if value == "nan" else value for value in texts.values])
            if types.is_floating(kind)
            else texts
        )

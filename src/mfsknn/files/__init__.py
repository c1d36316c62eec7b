"""Tables from files as people save them. docs/files.md states the rules."""

from mfsknn.files.labels import match_labels
from mfsknn.files.layout import Feature, Layout
from mfsknn.files.reader import read_chunks, read_table
from mfsknn.files.table import Table

__all__ = ["Feature", "Layout", "Table", "match_labels", "read_chunks", "read_table"]

"""A saved model, and how to read files for it."""

import os
from argparse import Namespace
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, Any

from mfsknn.cli.arguments import Parser, UsageError, column
from mfsknn.cli.predicting import chunks_of
from mfsknn.cli.reading import add_file_flags, file_keywords
from mfsknn.words import counted

if TYPE_CHECKING:
    from mfsknn.files import Layout, Table
    from mfsknn.models.model import Model


def add_model(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from mfs fit, or from save in Python")


def add_following_flags(parser: Parser) -> None:
    group = parser.add_argument_group("columns (by default, those of the training file)")
    group.add_argument("--class", metavar="COL", type=column, dest="class_column", help="holds the labels")
    group.add_argument("--id", metavar="COL", type=column, dest="id_column", help="names the rows")
    add_file_flags(parser)


def check_model_path(path: str) -> None:
    """A model is replaced whole, under a lock beside it, which no stream allows."""
    if path in ("-", "") or (os.path.exists(path) and not os.path.isfile(path)):
        raise UsageError(f"a model must be a file, which {path!r} is not")


def load(path: str, options: dict[str, Any]) -> "Model":
    from mfsknn.storage import load_model

    model = load_model(path)
    model.run_with(**options)
    return model


def model_line(path: str, model: "Model") -> str:
    return f"{path}: {counted(model.space.count, 'training row')}; {model.mode.description}"


def following_keywords(arguments: Namespace, model: "Model") -> dict[str, Any]:
    """For `read_table` or `read_chunks` on a file of rows to classify or to add."""
    columns = {"class_column": arguments.class_column, "id_column": arguments.id_column}
    return file_keywords(arguments) | columns | {"like": _layout_of(arguments.model, model)}


def chunks_for(arguments: Namespace, model: "Model") -> Generator["Table", None, None]:
    from mfsknn.cli.spelling import respelled

    with closing(chunks_of(arguments.test, len(model.classes), **following_keywords(arguments, model))) as chunks:
        for chunk in chunks:
            yield respelled(chunk, model)


def _layout_of(path: str, model: "Model") -> "Layout":
    from mfsknn.files import Layout

    schema = model.schema
    if model.layout is not None:
        layout = Layout.from_dict(model.layout)
        if len(layout.features) != schema.width:
            raise ValueError(f"{path} is damaged: its columns differ from its training file's. Fit it again.")
        return layout
    # Fitted in Python. Categories that were numbers there must match 1.0 and 01 in a file.
    kinds = ["date" if position in schema.dates else "numeric" for position in range(schema.width)]
    for position, vocabulary in schema.categories.items():
        kinds[position] = "coded" if vocabulary.is_coded else "categorical"
    return Layout.of_features(schema.names or schema.width, kinds, schema.clocks)

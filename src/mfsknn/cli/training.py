"""From a training file and flags to a model."""

import sys
from argparse import Namespace
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mfsknn.cli.arguments import Parser, add_seed
from mfsknn.cli.choices import candidate_lines
from mfsknn.cli.modes import add_mode_flags, mode_of, settings_keywords
from mfsknn.cli.reading import add_column_flags, add_file_flags, training_keywords
from mfsknn.cli.text import say

if TYPE_CHECKING:
    from mfsknn.files import Table
    from mfsknn.models.model import Model


def add_training_flags(parser: Parser) -> None:
    add_seed(parser)
    parser.set_defaults(seed=None)  # The model draws one if its mode needs it.
    parser.add_original("-p", action="store_true", dest="show_tuning", help="each candidate's score, on standard error")
    add_mode_flags(parser)
    add_column_flags(parser)
    add_file_flags(parser)


def read_training(arguments: Namespace) -> "Table":
    from mfsknn.files import read_table

    return read_table(arguments.data, arguments.class_column, **training_keywords(arguments))


def train(arguments: Namespace, table: "Table", **more_settings: Any) -> "Model":
    from mfsknn.models.settings import Settings
    from mfsknn.models.training import train_model
    from mfsknn.table.clocks import FORMS

    settings = Settings(**settings_keywords(arguments), **more_settings)
    model = train_model(mode_of(arguments), settings, table.X, table.y, groups=table.groups, names=table.ids)
    clocks = {place: feature.unit for place, feature in enumerate(table.layout.features) if feature.unit in FORMS}
    model.layout, model.schema = table.layout.to_dict(), replace(model.schema, clocks=clocks)
    if arguments.show_tuning:
        say(candidate_lines(model), sys.stderr)
    return model

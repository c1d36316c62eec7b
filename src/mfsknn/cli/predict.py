"""mfs predict: classify a file with a saved model."""

from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from mfsknn.cli.arguments import Parser, UsageError, fraction
from mfsknn.cli.choices import model_lines, model_record
from mfsknn.cli.outputs import check_files, conclude
from mfsknn.cli.predicting import add_prediction_flags, classified
from mfsknn.cli.running import add_run_flags, running
from mfsknn.cli.saved import add_following_flags, add_model, check_model_path, chunks_for, load
from mfsknn.words import counted

if TYPE_CHECKING:
    from mfsknn.models.model import Model


def add_arguments(parser: Parser) -> None:
    add_model(parser)
    parser.add_argument("test", metavar="TEST", help="the table to classify; - is standard input")
    add_prediction_flags(parser)
    parser.add_argument("--confidence", type=fraction, metavar="P", help="stop a row's vote once this sure of it")
    add_run_flags(parser)
    add_following_flags(parser)


def run(arguments: Namespace) -> None:
    outputs = [arguments.output, arguments.proba]
    check_model_path(arguments.model)
    check_files(arguments, outputs, [arguments.model, arguments.test])
    with running(arguments) as options:
        model = load(arguments.model, options)
        if arguments.confidence is not None:
            _stop_at(arguments.confidence, model)
        with closing(chunks_for(arguments, model)) as chunks, classified(arguments, model, chunks) as tally:
            record = {"model": arguments.model} | model_record(model) | tally.record()
            lines = [f"{arguments.model}: {counted(model.space.count, 'training row')}", *model_lines(model)]
    conclude(arguments, outputs, record, lines + tally.lines(arguments.output) + tally.error_lines())


def _stop_at(confidence: float, model: "Model") -> None:
    from mfsknn.models.ensemble import MFS, Ensemble

    mode, voter = model.mode, model.fit.voter
    if not (isinstance(mode, MFS) and isinstance(voter, Ensemble)):
        raise UsageError(f"--confidence is for -mfs and has no effect on this model, fitted with -{mode.name}")
    model.mode = replace(mode, confidence=confidence)
    model.fit = replace(model.fit, voter=replace(voter, confidence=confidence))

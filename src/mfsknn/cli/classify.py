"""mfs TRAIN TEST CLASS: the main job."""

from argparse import Namespace
from contextlib import closing
from itertools import chain

from mfsknn.cli.arguments import Parser, column
from mfsknn.cli.choices import model_lines, model_record
from mfsknn.cli.modes import checked_mode
from mfsknn.cli.outputs import check_files, conclude
from mfsknn.cli.predicting import add_prediction_flags, chunks_of, classified
from mfsknn.cli.reading import describe, file_keywords
from mfsknn.cli.reporting import account_of, add_report, write_report
from mfsknn.cli.running import add_run_flags, running
from mfsknn.cli.training import add_training_flags, read_training, train


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s TRAIN TEST CLASS [options]\n       %(prog)s COMMAND ..."
    parser.add_argument("data", metavar="TRAIN", help="the table to learn from")
    parser.add_argument("test", metavar="TEST", help="the table to classify, with or without the class column")
    parser.add_argument("class_column", metavar="CLASS", type=column, help="its name, or number from 0; -1 is last")
    add_prediction_flags(parser)
    add_report(parser)
    add_run_flags(parser)
    add_training_flags(parser)


def run(arguments: Namespace) -> None:
    checked_mode(arguments)
    outputs = [arguments.output, arguments.proba, arguments.report]
    check_files(arguments, outputs, [arguments.data, arguments.test])
    with running(arguments) as options:
        table = read_training(arguments)
        assert table.y is not None
        chunks = chunks_of(arguments.test, len(set(table.y)), like=table.layout, **file_keywords(arguments))
        with closing(chunks):
            first = next(chunks)  # A test file that doesn't fit is refused before any tuning.
            model = train(arguments, table, **options)
            with classified(arguments, model, chain([first], chunks)) as tally:
                chosen, notes = model_lines(model), tally.lines(arguments.output)
                if arguments.report:
                    from mfsknn.reports import model_report

                    account = account_of(arguments, table, model.seed, chosen, notes)
                    confusion = tally.confusion if tally.has_error_rate else None
                    write_report(arguments.report, model_report(account, model, confusion))
    record = {"train": table.summary()} | model_record(model) | tally.record()
    conclude(arguments, outputs, record, [*describe(table), *chosen, *notes, *tally.error_lines()])

"""mfs fit: train a model and save it."""

from argparse import Namespace

from mfsknn.cli.arguments import Parser, whole_number
from mfsknn.cli.choices import model_lines, model_record
from mfsknn.cli.modes import checked_mode
from mfsknn.cli.outputs import check_files, conclude
from mfsknn.cli.reading import add_data, describe
from mfsknn.cli.running import add_run_flags, running
from mfsknn.cli.saved import check_model_path
from mfsknn.cli.training import add_training_flags, read_training, train
from mfsknn.words import counted


def add_arguments(parser: Parser) -> None:
    add_data(parser, "TRAIN", with_class=True)
    parser.add_argument("--model", required=True, metavar="FILE", help="where to save it; it holds the training rows")
    parser.add_argument(
        "--window", type=whole_number(1), metavar="N", help="keep only the newest N rows, now and later"
    )
    add_run_flags(parser)
    add_training_flags(parser)


def run(arguments: Namespace) -> None:
    checked_mode(arguments)
    check_model_path(arguments.model)
    check_files(arguments, [arguments.model], [arguments.data])
    from mfsknn.storage import locked, save_model

    with running(arguments) as options:
        table = read_training(arguments)
        model = train(arguments, table, window=arguments.window, **options)
        with locked(arguments.model):  # Or an update under way would put the old model back.
            save_model(model, arguments.model)
    record = {"train": table.summary()} | model_record(model) | {"model": arguments.model, "rows": model.space.count}
    saved = f"Saved {arguments.model}, which holds {counted(model.space.count, 'training row')}"
    conclude(arguments, [arguments.model], record, [*describe(table), *model_lines(model), saved])

"""cveval: one mode's cross-validated error."""

import sys
from argparse import Namespace
from collections import Counter
from typing import TYPE_CHECKING, Any

from mfsknn.cli.arguments import Parser, add_seed
from mfsknn.cli.choices import choice_words, mode_record, parameter_name
from mfsknn.cli.folds import add_fold_flags, folds_of, split_lines
from mfsknn.cli.modes import add_mode_flags, checked_mode, mode_of, settings_keywords
from mfsknn.cli.outputs import check_files, conclude
from mfsknn.cli.reading import add_column_flags, add_data, add_file_flags, describe
from mfsknn.cli.reporting import account_of, add_report, write_report
from mfsknn.cli.results import estimate_lines, recall_lines
from mfsknn.cli.running import add_run_flags, running
from mfsknn.cli.text import say
from mfsknn.cli.training import read_training
from mfsknn.words import listed, percent

if TYPE_CHECKING:
    from mfsknn.evaluation.crossvalidation import Evaluation


def add_evaluation_flags(parser: Parser) -> None:
    add_data(parser, with_class=True)
    add_fold_flags(parser)
    add_seed(parser)
    add_report(parser)
    add_run_flags(parser)


def add_arguments(parser: Parser) -> None:
    add_evaluation_flags(parser)
    parser.add_original("-p", action="store_true", dest="show_folds", help="each fold's result, on standard error")
    add_mode_flags(parser)
    add_column_flags(parser)
    add_file_flags(parser)


def run(arguments: Namespace) -> None:
    checked_mode(arguments)
    check_files(arguments, [arguments.report], [arguments.data])
    from mfsknn.evaluation.crossvalidation import cross_validate
    from mfsknn.models.settings import Settings

    with running(arguments) as options:
        mode, settings = mode_of(arguments), Settings(**settings_keywords(arguments), **options)
        table = read_training(arguments)
        splits = folds_of(table, arguments)
        evaluation = cross_validate(mode, settings, table.X, table.y, splits, table.groups)
    if arguments.show_folds:
        say(_fold_lines(evaluation), sys.stderr)
    chosen = [f"Mode: {mode.description}", *split_lines(arguments, len(splits))]
    chosen += _choice_lines([fold.chosen for fold in evaluation.folds])
    if arguments.report:
        from mfsknn.reports import evaluation_report

        write_report(
            arguments.report, evaluation_report(account_of(arguments, table, arguments.seed, chosen), evaluation)
        )
    record = {"data": table.summary()} | mode_record(mode) | {"seed": arguments.seed} | evaluation.summary()
    conclude(arguments, [arguments.report], record, describe(table) + chosen, _result_lines(evaluation))


def _fold_lines(evaluation: "Evaluation") -> list[str]:
    return [
        f"fold {number}: {fold.confusion.errors:,} of {fold.confusion.rows:,} wrong; {choice_words(fold.chosen)}"
        for number, fold in enumerate(evaluation.folds)
    ]


def _choice_lines(choices: list[dict[str, Any]]) -> list[str]:
    """How often each value was in force, which shows whether a choice is stable."""
    lines = []
    for name in choices[0]:
        values = (chosen[name] if isinstance(chosen[name], list) else [chosen[name]] for chosen in choices)
        counts = Counter(str(value) for several in values for value in several)
        shown = [value + f" (in {count})" * (count < len(choices)) for value, count in counts.most_common()]
        lines.append(f"  {parameter_name(name)}: {listed(shown)}")
    return ["Parameters over the splits:", *lines]


def _result_lines(evaluation: "Evaluation") -> list[str]:
    lines = [] if evaluation.members is None else [f"Members consulted: {evaluation.members:.1f} a row on average"]
    lines += [
        *estimate_lines(evaluation.error),
        f"Majority-class error: {percent(evaluation.majority_error)}",
        f"Balanced accuracy: {percent(evaluation.confusion.balanced_accuracy)}",
        "AUC: " + ("none, as no test set has two classes" if evaluation.auc is None else f"{evaluation.auc:.4f}"),
    ]
    return lines + recall_lines(evaluation.confusion)

"""mfs compare: the modes side by side."""

from argparse import ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from mfsknn.cli.arguments import Parser
from mfsknn.cli.cveval import add_evaluation_flags
from mfsknn.cli.folds import folds_of, split_lines
from mfsknn.cli.modes import add_settings_flags, check_settings, settings_keywords
from mfsknn.cli.outputs import check_files, conclude
from mfsknn.cli.reading import add_column_flags, add_file_flags, describe
from mfsknn.cli.reporting import account_of, write_report
from mfsknn.cli.running import running
from mfsknn.cli.text import aligned
from mfsknn.cli.training import read_training
from mfsknn.words import listed

if TYPE_CHECKING:
    from mfsknn.evaluation.comparison import Comparison

# The flags that give each contender in the other commands.
FLAGS = {
    "majority": None,
    "1nn": "-knn",
    "knn": "-knn -kcv",
    "fss": "-fss",
    "bss": "-bss",
    "mfs": "-mfs",
    "mfs-swor": "-mfs -swor",
    "auto": "-auto",
}
_CLEAR = 0.05


def _modes(word: str) -> list[str]:
    names = [name.strip().lower() for name in word.split(",")]
    if unknown := [name for name in names if name not in FLAGS]:
        raise ArgumentTypeError(f"there is no mode {unknown[0]!r}; choose from {', '.join(FLAGS)}")
    return names


def add_arguments(parser: Parser) -> None:
    add_evaluation_flags(parser)
    parser.add_argument("--modes", type=_modes, action="extend", metavar="LIST", help=f"some of {','.join(FLAGS)}")
    add_settings_flags(parser)
    add_column_flags(parser)
    add_file_flags(parser)


def run(arguments: Namespace) -> None:
    names = set(arguments.modes or FLAGS)
    is_tuned = bool(names - {"majority", "1nn", "auto"}) or arguments.metric == "auto"
    check_settings(arguments, {flags.split()[0][1:] for name in names if (flags := FLAGS[name])}, is_tuned)
    check_files(arguments, [arguments.report], [arguments.data])
    from mfsknn.evaluation.comparison import compare

    with running(arguments) as options:
        table = read_training(arguments)
        splits, keywords = folds_of(table, arguments), settings_keywords(arguments) | options
        modes = arguments.modes and ["majority", *arguments.modes]  # It stands beside every error rate.
        comparison = compare(table.X, table.y, splits, modes=modes, groups=table.groups, **keywords)
    method, verdict = split_lines(arguments, len(splits)), _verdict_lines(comparison, arguments)
    if arguments.report:
        from mfsknn.reports import comparison_report

        account = account_of(arguments, table, arguments.seed, method, verdict)
        write_report(arguments.report, comparison_report(account, comparison))
    record = {"data": table.summary(), "seed": arguments.seed} | comparison.summary()
    result = [*aligned(comparison.table()), "", *verdict]
    conclude(arguments, [arguments.report], record, [*describe(table), *method, ""], result)


def _verdict_lines(comparison: "Comparison", arguments: Namespace) -> list[str]:
    best = comparison.best
    flags = FLAGS[best] and f"{FLAGS[best]}{' --metric auto' * (best == 'knn' and arguments.metric is None)}"
    lines = [f"Lowest error: {best}" + (f" (use it with {flags})" if flags else "; no mode beats the commonest class")]
    p_values = {name: p_value for name in comparison.evaluations if (p_value := comparison.p_value(name)) is not None}
    if close := [name for name, p_value in p_values.items() if p_value >= _CLEAR]:
        lines.append(f"Not clearly worse (p of {_CLEAR} or more in a corrected paired t-test): {listed(close)}")
    if len(comparison.evaluations[best].folds) == 1:
        lines.append("One split gives no interval and no test; use --folds, or add --repeats.")
    for name, hours in comparison.left_out.items():
        lines.append(f"Left out: {name}, which could take {hours:,.0f} hours of one core; name it in --modes to run it")
    return lines

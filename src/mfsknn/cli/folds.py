"""The flags that divide a table into folds, alike for every command."""

from argparse import Namespace
from typing import TYPE_CHECKING

from mfsknn.cli.arguments import Parser, UsageError, fraction, whole_number
from mfsknn.words import counted

if TYPE_CHECKING:
    from mfsknn.files import Table
    from mfsknn.tuning.folds import Split


def add_fold_flags(parser: Parser) -> None:
    parser.add_argument("--folds", type=whole_number(2), metavar="N", help="number of folds (default: 10)")
    parser.add_argument("--repeats", type=whole_number(1), default=1, metavar="N", help="rounds of folds (default: 1)")
    parser.add_argument("--test", type=fraction, metavar="SHARE", dest="test_share", help="one split, such as 0.3")


def folds_of(table: "Table", arguments: Namespace) -> list["Split"]:
    import pandas as pd

    from mfsknn.tuning.folds import make_folds

    if arguments.folds and arguments.test_share:
        raise UsageError("give --folds or --test, not both")
    return make_folds(
        pd.factorize(table.y)[0],
        seed=arguments.seed,
        folds=arguments.folds or 10,
        repeats=arguments.repeats,
        test_share=arguments.test_share,
        groups=None if table.groups is None else pd.factorize(table.groups)[0],
        times=table.times,
    )


def split_lines(arguments: Namespace, splits: int) -> list[str]:
    how = "stratified" if arguments.time_column is None else "each testing on rows later than its training rows"
    parts = [counted(splits, "hold-out set" if arguments.test_share else "fold"), how]
    parts += [f"in {arguments.repeats} rounds"] * (arguments.repeats > 1 and not arguments.test_share)
    parts += ["groups kept whole"] * (arguments.group_column is not None)
    return [f"Splits: {', '.join(parts)}; scaling and tuning repeated in each", f"Seed: {arguments.seed}"]

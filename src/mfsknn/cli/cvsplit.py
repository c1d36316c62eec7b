"""mfs cvsplit: folds as files."""

import re
from argparse import Namespace
from pathlib import Path

from mfsknn.atomic import atomic_write, check_outputs
from mfsknn.cli.arguments import Parser, add_json, add_seed
from mfsknn.cli.folds import add_fold_flags, folds_of
from mfsknn.cli.reading import add_column_flags, add_data, add_file_flags, describe, training_keywords
from mfsknn.cli.text import say, say_json
from mfsknn.words import counted, listed


def add_arguments(parser: Parser) -> None:
    add_data(parser, with_class=True)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder to write to")
    add_fold_flags(parser)
    add_seed(parser)
    add_json(parser)
    add_column_flags(parser)
    add_file_flags(parser)


def run(arguments: Namespace) -> None:
    from mfsknn.files.reader import open_file, split_keywords, table_of
    from mfsknn.table.spelling import MISSING

    options, roles = split_keywords(class_column=arguments.class_column, **training_keywords(arguments))
    with open_file(arguments.data, options, roles) as grid:
        table = table_of(grid, roles)
        cells = grid.cells()
    labels = cells[:, grid.find(arguments.class_column)]
    cells = cells[[label not in MISSING for label in labels]]
    splits = folds_of(table, arguments)
    files = {
        arguments.out / f"{side}.{number}": rows
        for number, split in enumerate(splits)
        for side, rows in zip(("train", "test"), split, strict=True)
    }
    if arguments.out.is_file():
        raise ValueError(f"{arguments.out} is a file; --out names the folder for the folds")
    arguments.out.mkdir(parents=True, exist_ok=True)
    check_outputs(files, [arguments.data])
    # A loop over train.* would mix them with the new folds, and they are not ours to delete.
    stale = sorted(
        path.name for path in set(arguments.out.iterdir()) - set(files) if re.fullmatch(r"(train|test)\.\d+", path.name)
    )
    if stale:
        raise ValueError(f"{arguments.out} holds folds of another split ({listed(stale, 4)}); remove them first")
    for path, rows in files.items():
        with atomic_write(path) as file:
            file.writelines(grid.lines(cells[rows]))
    if arguments.json:
        sizes = {str(path): len(rows) for path, rows in files.items()}
        say_json({"data": table.summary(), "seed": arguments.seed, "splits": len(splits), "files": sizes})
    else:
        written = f"Wrote {counted(len(splits), 'pair')} of files, from train.0 and test.0, to {arguments.out}"
        say([*describe(table), written, f"Seed: {arguments.seed}"])

"""The table of commands.

A command's module has `add_arguments(parser)` and `run(arguments)`, where `arguments.command` is its name. It imports
NumPy, pandas and the like inside `run`, so that help is instant.
"""

from typing import NamedTuple


class Command(NamedTuple):
    module: str
    summary: str


# The name of the command that runs when the first word names no other: mfs TRAIN TEST CLASS.
DEFAULT = ""

COMMANDS = {
    "cvsplit": Command("cvsplit", "write stratified folds as train.0, test.0, ..."),
    "errors": Command("errors", "error rate and confusion matrix of saved predictions"),
    "errorstat": Command("errorstat", "mean, spread and interval over saved outputs of errors"),
    "scale": Command("scale", "scale numeric columns to [0, 1]"),
    "cex": Command("cex", "print one column"),
    "min": Command("extremes", "print each column's smallest value"),
    "max": Command("extremes", "print each column's largest value"),
    "trash": Command("trash", "overwrite columns with ?"),
}


def overview() -> str:
    lines = [f"  {name:<11}{command.summary}" for name, command in COMMANDS.items() if name != DEFAULT]
    return "\n".join(["commands (mfs COMMAND -h says more):", *lines])

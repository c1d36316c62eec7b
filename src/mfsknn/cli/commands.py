"""The table of commands.

A command's module has `add_arguments(parser)` and `run(arguments)`, where `arguments.command` is its name, and
`arguments.program` and `arguments.words` are what was typed. It imports NumPy, pandas and the like inside `run`, so
that help is instant.
"""

from typing import NamedTuple


class Command(NamedTuple):
    module: str
    summary: str


# The name of the command that runs when the first word names no other: mfs TRAIN TEST CLASS.
DEFAULT = ""

COMMANDS = {
    DEFAULT: Command("classify", "Learn from TRAIN, classify TEST, and write the predictions to mfs.out."),
    "cveval": Command("cveval", "cross-validated error of one mode"),
    "compare": Command("compare", "every mode on the same folds, in one table"),
    "fit": Command("fit", "train a model and save it"),
    "predict": Command("predict", "classify a file with a saved model"),
    "update": Command("update", "add rows to a saved model, or remove some"),
    "explain": Command("explain", "the training rows behind one prediction"),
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

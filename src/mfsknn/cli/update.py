"""mfs update: add rows to a saved model, or remove some."""

import os
import re
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from mfsknn.cli.arguments import Parser, UsageError
from mfsknn.cli.outputs import check_files, conclude
from mfsknn.cli.reading import file_keywords
from mfsknn.cli.running import add_run_flags, running
from mfsknn.cli.saved import add_following_flags, add_model, check_model_path, following_keywords, load
from mfsknn.words import counted, listed

if TYPE_CHECKING:
    import numpy as np

    from mfsknn.models.model import Model


def add_arguments(parser: Parser) -> None:
    add_model(parser)
    parser.add_argument("--add", action="append", default=[], metavar="FILE", help="labelled rows to add")
    parser.add_argument(
        "--remove",
        action="append",
        default=[],
        metavar="IDS",
        help="rows to remove first, such as 3,10-19; by name if the model was fitted with --id",
    )
    add_run_flags(parser, with_cluster=False)
    add_following_flags(parser)


def run(arguments: Namespace) -> None:
    if not arguments.add and not arguments.remove:
        raise UsageError("give --add FILE, --remove IDS or both")
    if not arguments.add and (arguments.class_column is not None or any(file_keywords(arguments).values())):
        raise UsageError("flags that say how to read a file have no effect without --add")
    check_model_path(arguments.model)
    check_files(arguments, [arguments.model], arguments.add)
    from mfsknn.models.updating import remove_rows
    from mfsknn.storage import locked, save_model

    os.stat(arguments.model)  # A mistyped name should leave no lock file.
    with running(arguments) as options, locked(arguments.model):
        model = load(arguments.model, options)
        if arguments.id_column is not None and model.names is None:
            raise ValueError(f"the rows of {arguments.model} go by number; to name them, fit it again with --id")
        before, classes = model.space.count, set(model.classes.tolist())
        remove_rows(model, _ids_of(model, arguments.remove))
        removed = before - model.space.count
        additions = [_add(model, path, arguments) for path in arguments.add]
        save_model(model, arguments.model)

    added = sum(addition["rows"] for addition in additions)
    expired = before - removed + added - model.space.count
    new_classes = [str(label) for label in model.classes.tolist() if label not in classes]
    lines = [f"Removed {counted(removed, 'row')}"] * bool(arguments.remove)
    for addition in additions:
        numbers = " as ids {first_id} to {last_id}".format(**addition) * (model.names is None)
        lines.append(f"Added {counted(addition['rows'], 'row')} from {addition['file']}{numbers}")
        lines += [f"  left out: {counted(addition['unlabelled'], 'row')} with no label"] * (addition["unlabelled"] > 0)
        lines += [f"  note: {note}" for note in addition["notes"]]
    lines += [f"New classes: {listed(new_classes)}"] * bool(new_classes)
    lines += [f"Dropped from the window: {counted(expired, 'row')}"] * (expired > 0)
    lines.append(f"Saved {arguments.model}, which holds {counted(model.space.count, 'training row')}")
    record = {"model": arguments.model, "rows": model.space.count, "removed": removed, "added": added}
    conclude(arguments, [], record | {"files": additions, "expired": expired, "new_classes": new_classes}, lines)


def _ids_of(model: "Model", words: list[str]) -> list[int]:
    """A name stands for every row that bears it. A row without one goes by its number."""
    names = [None] * model.space.count if model.names is None else model.names.tolist()
    named: dict[str, list[int]] = {}
    numbered: dict[str, list[int]] = {}
    for number, name in zip(model.ids.tolist(), names, strict=True):
        (numbered if name is None else named).setdefault(str(number) if name is None else name, []).append(number)
    known = numbered | named
    ids = []
    for word in words:
        for part in [word] if word in known else map(str.strip, word.split(",")):
            span = None if part in known else re.fullmatch(r"([0-9]{1,18})-([0-9]{1,18})", part)
            for name in map(str, range(int(span[1]), int(span[2]) + 1) or [part]) if span else [part]:
                if name not in known:
                    kind = "named" if named else "with id"
                    raise ValueError(f"the model has no row {kind} {name!r}; nothing was changed")
                ids += known[name]
    return ids


def _add(model: "Model", path: str, arguments: Namespace) -> dict[str, Any]:
    import pandas as pd

    from mfsknn.cli.spelling import respelled
    from mfsknn.files import read_table
    from mfsknn.models.updating import add_rows

    table = respelled(read_table(path, **following_keywords(arguments, model)), model)
    if table.y is None:
        raise ValueError(f"{table.name} has no labels, so it can't be added; if it has some, name them with --class")
    if table.ids is None and model.names is not None:
        raise ValueError(f"{table.name} lacks the column that names the model's rows; add it, or give it with --id")
    labelled = pd.notna(table.y)
    labels = _as_classes(table.y[labelled], model.classes, table.name)
    ids = add_rows(model, table.X[labelled], labels, names=None if table.ids is None else table.ids[labelled])
    facts = {"file": table.name, "rows": len(ids), "unlabelled": table.unlabelled, "notes": table.notes}
    return facts | {"first_id": int(ids[0]), "last_id": int(ids[-1])}


def _as_classes(texts: "np.ndarray", classes: "np.ndarray", source: str) -> "np.ndarray":
    """A file's labels as the model spells them. Those of a model fitted in Python may be numbers or booleans."""
    import numpy as np

    from mfsknn.files import match_labels
    from mfsknn.table.spelling import canonical_code

    known = {str(label): label for label in classes.tolist()}
    matched, unknown = match_labels(texts, known)
    kind = type(classes.tolist()[0])
    for text in unknown:
        if "\n" in text or "\r" in text:
            raise ValueError(f"{source}: the label {text!r} holds a line break; remove it")
        if kind is not str and not (kind in (int, float) and re.fullmatch(r"-?[0-9]{1,15}", canonical_code(text))):
            raise ValueError(f"{source}: the label {text!r} is not of the model's kind ({listed(list(known), 5)})")
        known[text] = text if kind is str else kind(canonical_code(text))
    return np.array([known[text] for text in matched], object if classes.dtype == object else None)

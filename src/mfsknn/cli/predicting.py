"""Classifying a test file a chunk at a time, into the output files and a tally."""

import csv
import sys
from argparse import Namespace
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, TYPE_CHECKING, Any

from mfsknn.atomic import atomic_write
from mfsknn.cli.arguments import Parser, add_output
from mfsknn.cli.tally import Tally
from mfsknn.cli.text import say, spreadsheet_safe, write_values
from mfsknn.words import counted, percent, printable

if TYPE_CHECKING:
    from mfsknn.files import Table
    from mfsknn.models.answers import Answers
    from mfsknn.models.model import Model

_CHUNK_CELLS = 4_000_000


def add_prediction_flags(parser: Parser) -> None:
    add_output(parser, "mfs.out")
    parser.add_argument("--proba", metavar="FILE", help="write each class's probability as CSV")
    parser.add_original("-tprint", action="store_true", dest="show_votes", help="each row's votes, on standard error")


def chunks_of(path: str, classes: int, **keywords: Any) -> Generator["Table", None, None]:
    """Large ones, because a member's tree is built anew for each once the trees outgrow their budget."""
    from mfsknn.files import read_chunks

    yield from read_chunks(path, rows=max(1, _CHUNK_CELLS // (len(keywords["like"].names) + classes)), **keywords)


@contextmanager
def classified(arguments: Namespace, model: "Model", chunks: Iterable["Table"]) -> Iterator[Tally]:
    """The output files take their places when the block ends, so a failure inside it leaves none."""
    from mfsknn.cli.spelling import near_misses
    from mfsknn.files import match_labels
    from mfsknn.models.answers import answer

    classes = [str(label) for label in model.classes.tolist()]
    tally = Tally(classes[model.space.class_counts.argmax()])
    with ExitStack() as stack:
        output = stack.enter_context(atomic_write(arguments.output))
        proba = stack.enter_context(atomic_write(arguments.proba)) if arguments.proba else None
        for chunk in chunks:
            answers = answer(model, chunk.X, bool(proba or arguments.show_votes))
            labels = list(map(str, answers.labels.tolist()))
            write_values(output, ["\n".join(labels) + "\n"])
            if proba:
                _write_probabilities(proba, classes, labels, answers, chunk, with_header=tally.rows == 0)
            if arguments.show_votes:
                say(_vote_lines(classes, labels, answers, tally.rows), sys.stderr)
            if chunk.y is not None:
                truth, unknown = match_labels(chunk.y, classes)
                tally.confusion.add(truth, labels)
                tally.unknown.update(unknown)
            if answers.members is not None:
                tally.members.update(answers.members.tolist())
            tally.name, tally.header = chunk.name, chunk.header
            tally.near_misses |= near_misses(chunk, model)
            tally.notes = [*chunk.notes, *tally.near_misses.values()]
            tally.may_hold_labels = chunk.layout.class_column is None and bool(chunk.ignored)
            tally.rows += chunk.rows
        output.flush()  # A full disk must show before the other file takes its place.
        yield tally


def _write_probabilities(
    file: IO[str], classes: list[str], labels: list[str], answers: "Answers", chunk: "Table", with_header: bool
) -> None:
    def safe(text: str) -> str:
        return spreadsheet_safe(printable(text) if on_terminal else text)

    assert answers.probabilities is not None
    on_terminal = file.isatty()
    spellings = {label: safe(label) for label in classes}
    columns: list[tuple[str, Iterable[Any]]] = [("prediction", map(spellings.get, labels))]
    if chunk.ids is not None:
        columns.insert(0, ("id", (safe(name or "") for name in chunk.ids)))
    # Fifteen digits hide rounding noise, and keep the nudge that shows the winner of a tied vote.
    for label, shares in zip(classes, answers.probabilities.T, strict=True):
        columns.append((spellings[label], map("{:.15g}".format, shares.tolist())))
    if answers.members is not None:
        columns.append(("members", answers.members.tolist()))
    names, cells = zip(*columns, strict=True)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerows([names] * with_header)
    writer.writerows(zip(*cells, strict=True))


def _vote_lines(classes: list[str], labels: list[str], answers: "Answers", first_row: int) -> Iterator[str]:
    assert answers.probabilities is not None
    for row, shares in enumerate(answers.probabilities):
        votes = [
            f"{classes[code]} {percent(shares[code])}" for code in (-shares).argsort(kind="stable") if shares[code]
        ]
        members = "" if answers.members is None else f"; {counted(int(answers.members[row]), 'member')}"
        yield f"row {first_row + row}: {labels[row]} ({', '.join(votes)}{members})"

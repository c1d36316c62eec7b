"""mfs explain: the training rows behind one prediction."""

from argparse import Namespace
from contextlib import closing
from typing import TYPE_CHECKING, Any

from mfsknn.cli.arguments import Parser, UsageError, whole_number
from mfsknn.cli.outputs import conclude
from mfsknn.cli.running import add_run_flags, running
from mfsknn.cli.saved import add_following_flags, add_model, check_model_path, chunks_for, load, model_line
from mfsknn.cli.text import aligned
from mfsknn.words import counted, listed, percent

if TYPE_CHECKING:
    import pandas as pd

    from mfsknn.files import Table
    from mfsknn.models.explanation import Explanation
    from mfsknn.models.model import Model

_WIDEST_CELL = 24


def add_arguments(parser: Parser) -> None:
    add_model(parser)
    parser.add_argument("test", metavar="TEST", help="the table that holds the row; - is standard input")
    which = parser.add_argument_group("which row (default: the first)")
    which.add_argument("--row", type=whole_number(0), metavar="N", help="by number from 0, not counting a header")
    which.add_argument("--name", help="by its value in the --id column")
    parser.add_argument("--top", type=whole_number(1), metavar="N", help="rows to show (default: 5; with --json, all)")
    add_run_flags(parser, with_cluster=False)
    add_following_flags(parser)


def run(arguments: Namespace) -> None:
    check_model_path(arguments.model)
    if arguments.row is not None and arguments.name is not None:
        raise UsageError("give --row or --name, not both")
    from mfsknn.models.explanation import explain

    with running(arguments) as options:
        model = load(arguments.model, options)
        chunk, place, number = _find_row(arguments, model)
        explanation = explain(model, chunk.X.iloc[[place]])
    vote = {str(label): float(share) for label, share in explanation.vote().items()}
    record = {
        "row": number,
        "name": None if chunk.ids is None else chunk.ids[place],
        "label": None if chunk.y is None else chunk.y[place],
        "prediction": str(explanation.predictions[0]),
        "probabilities": vote,
        "values": _plain(explanation.queries)[0],
        "neighbours": _neighbours(explanation, arguments.top),
    }
    title = f"Row {number}" + (f" ({record['name']})" if record["name"] else "") + f" of {chunk.name}"
    lines = [
        f"{title}: predicted {record['prediction']}" + (f", labelled {record['label']}" if record["label"] else ""),
        f"Vote: {listed([f'{label} {percent(share)}' for label, share in vote.items()])}",
        "",
        *_table_lines(record, arguments.top or 5, model),
    ]
    others = explanation.voters()["share"].iloc[arguments.top or 5 :]
    if len(others):
        lines += ["", f"Not shown: {counted(len(others), 'row')} with {percent(others.sum())} of the vote; see --top"]
    conclude(arguments, [], record, [model_line(arguments.model, model)], lines)


def _find_row(arguments: Namespace, model: "Model") -> tuple["Table", int, int]:
    """The chunk that holds the row, its place there, and its number in the file."""
    start, name = 0, arguments.name
    with closing(chunks_for(arguments, model)) as chunks:
        for chunk in chunks:
            if name is None:
                place = (arguments.row or 0) - start
            elif chunk.ids is None:
                raise ValueError(f"the rows of {chunk.name} have no names; give their column with --id, or use --row")
            else:
                place = [*chunk.ids, name].index(name)
            if place < chunk.rows:
                return chunk, place, start + place
            start += chunk.rows
    fault = f"named {name!r}" if name is not None else f"{arguments.row}: its {start:,} are numbered from 0"
    raise ValueError(f"{chunk.name} has no row {fault}")


def _plain(frame: "pd.DataFrame") -> list[dict[str, Any]]:
    """Rows as plain values for `json.dumps`, with None for a missing one."""
    import pandas as pd

    def plain(cell: Any) -> Any:
        if isinstance(cell, pd.Timestamp):
            return cell.isoformat().removesuffix("T00:00:00")
        return None if pd.isna(cell) else cell

    return [{name: plain(cell) for name, cell in row.items()} for row in frame.to_dict("records")]


def _neighbours(explanation: "Explanation", top: int | None) -> list[dict[str, Any]]:
    voters = explanation.voters().iloc[:top]
    rows = zip(_plain(voters.reset_index()), _plain(explanation.values.loc[voters.index]), strict=True)
    return [voter | {"label": str(voter["label"]), "values": values} for voter, values in rows]


def _table_lines(record: dict[str, Any], top: int, model: "Model") -> list[str]:
    """A line for each column, since tables are wider than terminals."""

    def cell(value: Any) -> str:
        text = "?" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)
        return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 3] + "..."

    voters = record["neighbours"][:top]
    rows = [
        ["training row", "(this row)", *(cell(voter.get("name") or voter["id"]) for voter in voters)],
        ["share of the vote", "", *(percent(voter["share"]) for voter in voters)],
        ["label", cell(record["label"]), *(cell(voter["label"]) for voter in voters)],
    ]
    names = list(record["values"])
    for column in model.fit.chosen.get("columns", range(len(names))):  # A selection looks at no others.
        name = names[column]
        rows.append([name, *(cell(row["values"][name]) for row in [record, *voters])])
    return aligned(rows)

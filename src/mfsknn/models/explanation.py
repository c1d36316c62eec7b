"""The training rows behind each prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mfsknn.arrays import Array
from mfsknn.models.model import Model

MOST_SHARES = 20_000_000  # pairs of a query and a row that votes on it; ties can give a query thousands
_PRINTED_QUERIES, _PRINTED_ROWS, _PRINTED_CLASSES = 3, 5, 5


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Why each query got its prediction. Queries are numbered from 0; later changes to the model change nothing here.

    Attributes
    ----------
    predictions : by query, its predicted label.
    probabilities : a row for each query, a column for each class.
    neighbours : `query`, `id`, `name` (if the rows have names), `label` and `share` for each training row that votes
        on a query, the largest share first. A query's shares add up, by label, to its probabilities.
    queries : the queries' original values.
    values : the original values of the rows in `neighbours`, indexed by id.
    """

    predictions: Array
    probabilities: pd.DataFrame
    neighbours: pd.DataFrame
    queries: pd.DataFrame
    values: pd.DataFrame

    def __len__(self) -> int:
        return len(self.predictions)

    def _place(self, query: int) -> int:
        if not -len(self) <= query < len(self):
            raise ValueError(f"There is no query {query}: {len(self):,} were explained, numbered from 0.")
        return query % len(self)

    def vote(self, query: int = 0) -> "pd.Series[float]":
        """One query's probabilities above 0, the predicted class first."""
        shares = self.probabilities.iloc[self._place(query)]
        return shares[shares > 0].sort_values(ascending=False, kind="stable")

    def voters(self, query: int = 0) -> pd.DataFrame:
        """One query's part of `neighbours`, indexed by id."""
        start, stop = self.neighbours["query"].searchsorted(self._place(query) + np.arange(2))
        return self.neighbours.iloc[start:stop].drop(columns="query").set_index("id")

    def table(self, query: int = 0, top: int | None = None) -> pd.DataFrame:
        """The query with its predicted label and, below it, its `top` voters (by default all), with their values."""
        voters = self.voters(query).iloc[:top]
        heads = pd.DataFrame({"label": self.predictions[[query]]})
        heads = pd.concat([heads, voters], ignore_index=True)[voters.columns]
        values = pd.concat([self.queries.iloc[[query]], self.values.loc[voters.index]], ignore_index=True)
        return pd.concat([heads, values], axis=1).set_axis(pd.Index(["query", *voters.index], name="id"))

    def _describe(self, query: int) -> str:
        vote, voters = self.vote(query), self.voters(query)
        others = voters["share"].iloc[_PRINTED_ROWS:]
        shares = [f"{_as_text(label)} {share:.1%}" for label, share in vote.iloc[:_PRINTED_CLASSES].items()]
        table = self.table(query, _PRINTED_ROWS).astype(object).map(_as_text)
        table.iloc[:, voters.columns.get_loc("share")] = [
            "",
            *map("{:.1%}".format, voters["share"].head(_PRINTED_ROWS)),
        ]
        lines = [
            f"Query {query}: {', '.join(shares + ['...'] * (len(vote) > _PRINTED_CLASSES))}",
            table.to_string(max_cols=12, max_colwidth=24, index_names=False),
        ]
        return "\n".join(lines + [f"and {len(others):,} more, with {others.sum():.1%} of the vote"] * (len(others) > 0))

    def __repr__(self) -> str:
        parts = [self._describe(query) for query in range(min(len(self), _PRINTED_QUERIES))]
        if len(self) > _PRINTED_QUERIES:
            parts.append(f"... {len(self):,} queries in all; see table(query)")
        return "\n\n".join(parts) or "No queries"


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell if cell.isprintable() else repr(cell)
    return "" if pd.isna(cell) else f"{cell:.10g}" if isinstance(cell, float) else str(cell)


def explain(model: Model, table: Any) -> Explanation:
    """Each row's vote, and the training rows that cast it."""
    poll, voter, values = model.poll(), model.fit.voter, model.encode(table)
    by_id = np.argsort(model.ids)
    weights = poll.weights[poll.space.labels]
    probabilities = np.empty((len(values), len(model.classes)))
    parts, found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))], 0
    for block, queries in poll.blocks(values, None, poll.space.count):
        probabilities[block] = voter.probabilities(poll, queries)
        credits = (voter.credits(poll, queries) * weights)[:, by_id]
        numbers, places = np.nonzero(credits)
        shares = credits[numbers, places] / credits.sum(axis=1)[numbers]
        order = np.lexsort((-shares, numbers))  # stable, so of equal shares the oldest row comes first
        parts.append((numbers[order] + block.start, by_id[places[order]], shares[order]))
        found += len(order)
        if found > MOST_SHARES:
            raise ValueError(
                f"The first {block.start + len(queries):,} rows already have over {MOST_SHARES:,} voters between them. "
                "Explain fewer rows at a time."
            )
    numbers, rows, shares = map(np.concatenate, zip(*parts, strict=True))
    names = {} if model.names is None else {"name": model.names[rows]}
    labels = model.classes[poll.space.labels[rows]]
    cited = by_id[np.isin(by_id, rows)]
    # A schema that has met the queries can spell the categories that training never saw.
    schema, values = model.schema.extended(table, poll.space.scaling.blank)
    return Explanation(
        predictions=model.classes[probabilities.argmax(axis=1)],
        probabilities=pd.DataFrame(probabilities, columns=model.classes).rename_axis("query"),
        neighbours=pd.DataFrame({"query": numbers, "id": model.ids[rows], **names, "label": labels, "share": shares}),
        queries=schema.decode(values).rename_axis("query"),
        values=model.schema.decode(poll.space.values[cited]).set_axis(pd.Index(model.ids[cited], name="id")),
    )

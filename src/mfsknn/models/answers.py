"""A model's answers for some rows, from one vote."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.ensemble import Ensemble
from mfsknn.models.model import Model
from mfsknn.search import Queries
from mfsknn.tuning.poll import Poll


@dataclass(frozen=True)
class Answers:
    labels: Array
    probabilities: Array | None = None
    members: Array | None = None  # how many each row consulted, if the model stops at a confidence


@dataclass(frozen=True)
class _Counting:
    """A panel of one ensemble, whose answer has one more column: the members consulted."""

    ensemble: Ensemble

    def searches(self, asked: Array) -> int:
        return self.ensemble.searches

    def probabilities(self, poll: Poll, queries: Queries, asked: Array) -> Array:
        votes, consulted = self.ensemble.vote(poll, queries)
        return np.column_stack([poll.decide(votes[None])[0], consulted])[None]


def answer(model: Model, table: Any, with_probabilities: bool) -> Answers:
    """Labels alone come sooner, since a vote may then stop once its leader can't be caught."""
    voter = model.fit.voter
    if isinstance(voter, Ensemble) and voter.confidence is not None:
        blocks = model.poll().ask(_Counting(voter), np.zeros(1, np.int64), model.encode(table), None, "Predicting")
        rows = np.empty((len(table), len(model.classes) + 1))
        for block, answers in blocks:
            rows[block] = answers[0]
        probabilities, members = rows[:, :-1], rows[:, -1].astype(np.int64)
    elif with_probabilities:
        probabilities, members = model.predict_proba(table), None
    else:
        return Answers(model.predict(table))
    return Answers(model.classes[probabilities.argmax(axis=1)], probabilities, members)

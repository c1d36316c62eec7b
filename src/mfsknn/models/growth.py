"""How an ensemble's score grows with its members."""

from typing import Any, NamedTuple

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.ensemble import Ensemble
from mfsknn.models.left_out import LeftOut
from mfsknn.models.model import Model
from mfsknn.search import Members
from mfsknn.tuning.scoring import SCORINGS, Scorer

_WORK = 1e11  # differences of two cells that the searches may take
_MOST_ASKED, _FEWEST_ASKED = 2000, 200
_POINTS = 40


class Growth(NamedTuple):
    members: Array
    scores: Array  # by the model's own scoring, of its first so many members
    rows: int  # left out to judge them


def scores_by_members(model: Model, groups: Any = None) -> Growth:
    """With `groups`, one for each row in order of id, a row's whole group is left out."""
    voter, rows = model.fit.voter, model.space.count
    if not isinstance(voter, Ensemble):
        raise ValueError("The score against the number of members is measured for MFS only.")
    asked = int(np.clip(_WORK / (voter.subsets.size * max(rows, 1)), _FEWEST_ASKED, _MOST_ASKED))
    sample = LeftOut.sample(model, groups, asked, rows)
    poll, scorer = sample.poll, Scorer(SCORINGS[model.settings.scoring], sample.poll.weights)
    # Closer together at first, where the score changes most.
    ends = np.unique(np.ceil(voter.searches * (np.arange(_POINTS + 1) / _POINTS) ** 2).astype(np.int64).clip(1))
    evidence = []
    for block, queries in sample.blocks(len(ends) * len(poll.weights)):
        votes = np.zeros((len(ends), len(queries), len(poll.weights)), np.int64)
        for batch, subsets in enumerate(np.split(voter.subsets, ends[:-1])):
            poll.engine.add_votes(poll.space, queries, Members(subsets), voter.metric, votes[batch : batch + 1])
        evidence.append(scorer.evidence(poll.decide(votes.cumsum(axis=0)), sample.labels[block]))
    return Growth(ends, scorer.scores(np.concatenate(evidence, axis=1), sample.labels), len(sample.labels))

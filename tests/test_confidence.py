"""Consulting only as many members as a row needs."""

import numpy as np
import pytest
from scipy.stats import betabinom
from tables import make_table

from mfsknn import MFSClassifier
from mfsknn.models.stopping import keep_undecided
from mfsknn.search import VOTE


def goes_on(votes, weights, left, risk):
    ballots, chosen = np.array([votes], np.int64) * VOTE, np.zeros(1, np.uint32)
    return keep_undecided(ballots, chosen, np.array(weights, float), sum(votes) + left, left, risk) == 1


@pytest.mark.parametrize("weights", [(1, 1), (1, 0.7), (0.8, 1)])
@pytest.mark.parametrize(("lead", "rival", "left"), [(7, 0, 93), (6, 1, 93), (9, 5, 86), (20, 7, 73), (30, 20, 50)])
def test_the_chance_of_being_caught_is_beta_binomial(lead, rival, left, weights):
    won = np.arange(left + 1)
    caught = (rival + won) * weights[1] >= (lead + left - won) * weights[0] - 1e-9
    chance = betabinom.pmf(won[caught], left, rival + 1, lead + 1).sum()
    assert goes_on([lead, rival], weights, left, chance * (1 - 1e-6))
    assert not goes_on([lead, rival], weights, left, chance * (1 + 1e-6))


@pytest.mark.parametrize("prior", [None, "balanced"])
def test_a_row_gets_the_same_answer_in_any_batch(prior):
    table = make_table(3, 300, 120, 7, kinds=("smooth", "grid", "gappy"))
    model = MFSClassifier(60, 3, confidence=0.95, class_prior=prior, random_state=0).fit(table.train, table.labels)
    for ask in (model.predict, model.predict_proba, model.members_consulted):
        batches = [ask(batch) for batch in np.split(table.test[::-1], [*range(1, 20), 90])]
        np.testing.assert_array_equal(np.concatenate(batches)[::-1], ask(table.test))
    assert len(set(model.members_consulted(table.test))) > 3


def test_a_row_gets_the_vote_of_the_first_members_that_it_consulted():
    table = make_table(3, 300, 120, 7, kinds=("smooth", "grid", "gappy"))

    def fitted(members, confidence=None):
        return MFSClassifier(members, 3, confidence=confidence, random_state=0).fit(table.train, table.labels)

    consulted, shares = fitted(60, 0.95).members_consulted(table.test), fitted(60, 0.95).predict_proba(table.test)
    for count in set(consulted.tolist()):
        np.testing.assert_allclose(
            shares[consulted == count], fitted(count).predict_proba(table.test[consulted == count])
        )
    np.testing.assert_array_equal(fitted(60, 1).predict(table.test), fitted(60).predict(table.test))
